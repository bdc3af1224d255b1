#include "culite_path/path.hpp"

void lb_add_path() {
  launchbench::add_culite_ctx_device();
  launchbench::add_culite_launch();
}
