#include "paths/culite/path.hpp"

namespace launchbench {

LAUNCHBENCH_PATH(path) {
  path.summary =
      "a typed `Kernel`, and `bind` when pre-packed; own buffers in the `_buffers`, `everyday` and `pattern` "
      "cases";
  path.needs = {Need::culite};
  path.packs_arguments = true;
  path.order = 30;
  path.colour = {0x005dbc, 0x3e88f5};
  path.marker = 'o';
  path.startup = start_culite;
  path.startup_steps = {"cu_init", "context", "library_discovery", "compile", "first_launch"};
  path.cache_variable = "CULITE_CACHE_DIR";
  add_culite_ctx_device(path);
  add_culite_launch(path);
  add_culite_resources(path);
  add_culite_code(path);
}

}  // namespace launchbench
