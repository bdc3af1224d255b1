#pragma once

#include <string>
#include <vector>

#include "culite/image.hpp"

namespace culite {

struct LinkOptions {
  /// Such as "sm_90".
  std::string architecture;
  /// Further nvJitLink options, such as "-O3".
  std::vector<std::string> options;
};

/// Links relocatable cubins, PTX and LTO-IR into one cubin, with nvJitLink; needs no GPU.
/// Throws CompileError with the log, or LibraryError.
Image link(const std::vector<Image>& inputs, const LinkOptions& options);

}  // namespace culite
