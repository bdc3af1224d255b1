#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace culite {

enum class ImageFormat : std::uint8_t {
  cubin,
  ptx,
  /// For link-time optimization. It can be linked, but not loaded.
  lto_ir,
};

/// Compiled device code in host memory. A plain value that needs no driver.
struct Image {
  /// A cubin, a fatbin, PTX text or LTO-IR.
  std::string code;
  /// The PTX that `code` was made from, if known. It gives the kernels' parameter types.
  std::string ptx;
  /// The compiler's warnings.
  std::string log;
  /// The symbol of each name expression.
  std::map<std::string, std::string> names;
};

}  // namespace culite
