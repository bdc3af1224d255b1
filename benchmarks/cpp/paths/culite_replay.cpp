#include "paths/culite/launches.hpp"
#include "support/registry.hpp"

namespace launchbench {

LAUNCHBENCH_PATH(path) {
  path.summary = "as `culite`, with a kernel from `replayed()`";
  path.needs = {Need::culite};
  path.lacks = {"stream.*", "graph.*"};
  path.replays = true;
  path.order = 50;
  path.colour = {0x005dbc, 0x3e88f5};
  path.marker = '>';
  culite_launches::add_to(path, true);
  // For the round trip.
  path.add(synchronize_case, [](CUstream raw) {
    return repeat([stream = culite::Stream::borrow(raw)] { stream.synchronize(); });
  });
}

}  // namespace launchbench
