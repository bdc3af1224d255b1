#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "culite/parameter.hpp"

namespace culite::detail {

struct PtxParameter {
  std::uint32_t size = 0;
  std::uint32_t alignment = 1;
  ParameterKind kind = ParameterKind::unknown;
};

using PtxKernels = std::map<std::string, std::vector<PtxParameter>, std::less<>>;

/// Whether `code` is PTX text rather than a binary image.
bool is_ptx(std::string_view code);

/// The parameters of every `.entry` in PTX text. Text that is not PTX gives none.
PtxKernels read_ptx_kernels(std::string_view ptx);

}  // namespace culite::detail
