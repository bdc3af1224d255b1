#pragma once

#include <string>

namespace culite {

/// Compiled device code in host memory. A plain value that needs no driver.
struct Image {
  /// A cubin, a fatbin or PTX text.
  std::string code;
  /// The PTX that `code` was made from, if known. It gives the kernels' parameter types.
  std::string ptx;
  /// The compiler's warnings.
  std::string log;
};

}  // namespace culite
