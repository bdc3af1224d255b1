#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace null_driver {

struct ParameterSlot {
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
};

/// What the null driver needs of a cubin or of PTX.
struct ImageContents {
  std::map<std::string, std::vector<ParameterSlot>> kernels;
  /// The bytes of shared memory that kernels declare. Read from cubins only.
  std::map<std::string, int> static_shared_memory;
  /// With their initial values. Read from cubins only.
  std::map<std::string, std::vector<std::byte>> globals;
};

/// Like the real driver, this is told no size and so must trust the image's own offsets.
ImageContents read_image(const void* image);

}  // namespace null_driver
