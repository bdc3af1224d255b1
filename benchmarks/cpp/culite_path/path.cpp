#include "culite_path/path.hpp"

void lb_add_culite() {
  launchbench::add_culite_ctx_device();
  launchbench::add_culite_launch();
  launchbench::add_culite_resources();
  launchbench::add_culite_code();
  launchbench::startups()["culite"] = launchbench::start_culite;
}
