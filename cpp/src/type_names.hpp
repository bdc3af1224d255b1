#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "culite/parameter.hpp"

namespace culite::detail {

/// Reads a C parameter list such as "float, const int*". A type that is not built in, and not of
/// <cstdint>, comes back as unknown and with size 0.
std::vector<Parameter> read_type_list(std::string_view types);

/// What the symbol of a C++ function or variable says.
struct Demangled {
  /// With namespaces and template arguments, without the return type.
  std::string name;
  std::string parameters;
};

/// Empty for an extern "C" name.
std::optional<Demangled> demangle(const std::string& symbol);

}  // namespace culite::detail
