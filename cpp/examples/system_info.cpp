// Lists the devices.
#include <culite/culite.hpp>
#include <iostream>

#include "report.hpp"

namespace {

bool run() {
  bool sensible = culite::Device::count() > 0;
  for (int ordinal = 0; ordinal < culite::Device::count(); ++ordinal) {
    const culite::Device device{ordinal};
    const culite::DeviceProperties properties = device.properties();
    const std::size_t free = device.context().free_memory();
    std::cout << ordinal << ": " << device.name() << ", " << device.architecture() << ", "
              << properties.multiprocessors << " multiprocessors, " << (free >> 20U) << " MiB free\n";
    sensible = sensible && properties.warp_size == 32 && free <= device.total_memory();
  }
  return sensible;
}

}  // namespace

int main() { return report(run); }
