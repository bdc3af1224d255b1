#include "paths/culite/launches.hpp"
#include "paths/culite/path.hpp"

namespace launchbench {

void add_culite_launch(Path& path) { culite_launches::add_to(path, false); }

}  // namespace launchbench
