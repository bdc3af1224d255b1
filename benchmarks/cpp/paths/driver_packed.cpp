// The baseline of the paths that pass one packed buffer, so that the better call does not make them look
// free.
#include "paths/driver/launcher.hpp"
#include "support/path.hpp"

namespace launchbench {

LAUNCHBENCH_PATH(path) {
  path.summary = "`cuLaunchKernel` with one `extra` buffer, into which two or more arguments are copied";
  path.lacks = {"latency.*", "graph.*", "threads.*"};
  path.packs_arguments = true;
  path.order = 10;
  path.colour = {0xa9adb2, 0x8998a9};
  path.marker = 's';
  for_each_launch_case([&path]<class Launch>(Launch launch) {
    path.add(launch.name, [launch](CUstream stream) { return driver_launch<PackedBuffer>(launch, stream); });
  });
}

}  // namespace launchbench
