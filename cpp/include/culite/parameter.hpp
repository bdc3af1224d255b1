#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace culite {

/// As much as is known of a kernel parameter's type.
enum class ParameterKind : std::uint8_t {
  unknown,  ///< Only the size.
  integer,  ///< From PTX, which gives no sign. One of 8 bytes may be a pointer.
  signed_integer,
  unsigned_integer,
  boolean,
  floating,
  pointer,
  aggregate,  ///< A struct, passed as its bytes.
};

struct Parameter {
  /// In the packed argument buffer, as the driver reports it.
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
  ParameterKind kind = ParameterKind::unknown;

  /// For messages: "32-bit integer".
  [[nodiscard]] std::string describe() const;
  bool operator==(const Parameter&) const = default;
};

/// Whether a value of type `given` can be passed, unconverted, for `parameter`.
bool accepts(const Parameter& parameter, const Parameter& given);

/// A kernel's name and parameters.
struct Signature {
  std::string name;
  std::vector<Parameter> parameters;

  /// The size of the packed argument buffer.
  [[nodiscard]] std::size_t bytes() const noexcept {
    return parameters.empty() ? 0 : std::size_t{parameters.back().offset} + parameters.back().size;
  }

  /// These throw the errors of a launch's arguments. `index` counts from 0, and messages from 1.
  [[noreturn, gnu::cold]] void refuse(std::size_t index, const std::string& what) const;
  [[noreturn, gnu::cold]] void refuse_range(std::size_t index, const std::string& value) const;
  [[noreturn, gnu::cold]] void refuse_count(std::size_t given) const;
  [[noreturn, gnu::cold]] void refuse_closed(std::size_t index) const;
};

}  // namespace culite
