#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "culite/bound_launch.hpp"
#include "culite/detail/argument.hpp"

namespace culite {

namespace detail {

/// Throws ArgumentError unless `declared` can be the parameters of `signature`. With
/// `same_offsets`, their places must agree too.
void check_declaration(const Signature& signature, std::span<const Parameter> declared, bool same_offsets);

// Packs are expanded in braces throughout, not folded: clang refuses to fold more than 256 terms.
constexpr bool all_of(std::initializer_list<bool> values) {
  return std::find(values.begin(), values.end(), false) == values.end();
}

/// The parameters as a C struct would lay them out.
template <class... Params>
constexpr std::array<Parameter, sizeof...(Params)> natural_layout() {
  [[maybe_unused]] std::size_t end = 0;
  [[maybe_unused]] const auto place = [&end](std::size_t size, std::size_t alignment, ParameterKind kind) {
    const std::size_t offset = (end + alignment - 1) / alignment * alignment;
    end = offset + size;
    return Parameter{static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(size), kind};
  };
  return {place(sizeof(Params), alignof(Params), kind_of<Params>())...};
}

/// Left alone, gcc loads every argument before it stores one, and so copies a long list twice.
template <std::size_t Offset>
[[gnu::always_inline]] inline void split_stores() {
  if constexpr (Offset != 0 && Offset % 128 == 0) asm volatile("" ::: "memory");
}

template <class Given>
[[gnu::always_inline]] inline void collect_owner(std::vector<Owner>& owners, const Given& given) {
  if constexpr (std::same_as<Given, Buffer> || std::same_as<Given, TensorMap>)
    owners.push_back(given.owner());
}

/// What keeps the memory behind a launch's arguments valid.
template <class... Given>
[[gnu::always_inline]] inline std::vector<Owner> owners_of(const Given&... arguments) {
  std::vector<Owner> owners;
  (void)std::initializer_list<int>{(collect_owner(owners, arguments), 0)...};
  return owners;
}

}  // namespace detail

/// A kernel with the parameters `Params`, which are checked against the compiled code once, here.
/// A pointer parameter takes a Buffer or a device pointer, and a CUtensorMap a TensorMap. Keeps its module
/// alive. Throws ArgumentError for a declaration or value that does not fit, and DriverError.
template <class... Params>
class Kernel : public Function {
  static_assert(detail::all_of({std::is_trivially_copyable_v<Params>...}),
                "kernel parameters are copied as bytes");

 public:
  /// Whether it can be launched with arguments of these types.
  template <class... Given>
  static constexpr bool takes = [] {
    if constexpr (sizeof...(Given) == sizeof...(Params)) {
      return detail::all_of({detail::ArgumentFor<Given, Params>...});
    } else {
      return false;
    }
  }();

  Kernel() = default;
  explicit Kernel(Function function) : Function(std::move(function)) {
    detail::check_declaration(signature(), layout, natural);
  }

  /// Launches. Allocates nothing, and does not wait.
  template <class... Given>
    requires takes<Given...>
  [[gnu::always_inline]] void operator()(const LaunchConfig& config, const Given&... arguments) const {
    if constexpr (sizeof...(Params) == 1 && natural &&
                  (std::same_as<std::tuple<Given...>, std::tuple<Params...>>)) {
      // It is its own packed form, and may be a large struct.
      launch_packed(config, std::addressof(arguments)..., natural_bytes);
    } else {
      alignas(64) std::array<std::byte, capacity> packed;
      pack(packed.data(), std::index_sequence_for<Params...>{}, arguments...);
      if (detail::any_capture()) [[unlikely]] {
        detail::keep_if_captured(view().context, config.stream.get(), detail::owners_of(arguments...));
      }
      launch_packed(config, packed.data(), bytes());
    }
  }

  /// Checks and packs the arguments now, for launching later.
  template <class... Given>
    requires takes<Given...>
  [[nodiscard]] BoundLaunch bind(const LaunchConfig& config, const Given&... arguments) const {
    std::vector<std::byte> packed(bytes());
    pack(packed.data(), std::index_sequence_for<Params...>{}, arguments...);
    return {*this, config, std::move(packed), detail::owners_of(arguments...)};
  }

 private:
  friend class ExecutableGraph;

  static constexpr auto layout = detail::natural_layout<Params...>();
  static constexpr std::size_t natural_bytes = layout.empty() ? 0 : layout.back().offset + layout.back().size;
  static constexpr std::size_t alignment = std::max({std::size_t{1}, alignof(Params)...});
  // The device aligns parameters by their address, and its parameter block starts on a 16-byte
  // boundary only. So the places of wider-aligned types (tensor maps) are the driver's to tell.
  static constexpr bool natural = alignment <= 16;
  static constexpr std::size_t capacity = natural ? natural_bytes : natural_bytes + 2 * alignment;

  [[nodiscard]] std::size_t bytes() const { return natural ? natural_bytes : signature().bytes(); }

  // `__restrict` lets the compiler move neighbouring arguments together, in vector registers.
  template <std::size_t... Index, class... Given>
  [[gnu::always_inline]] void pack([[maybe_unused]] std::byte* __restrict packed,
                                   std::index_sequence<Index...> /*indices*/,
                                   const Given&... arguments) const {
    [[maybe_unused]] const Signature& actual = signature();
    [[maybe_unused]] const Parameter* places = natural ? layout.data() : actual.parameters.data();
    (void)std::initializer_list<int>{
        (detail::split_stores<layout[Index].offset>(),
         detail::store_argument<Params>(packed + places[Index].offset, arguments, actual, Index), 0)...};
  }
};

}  // namespace culite
