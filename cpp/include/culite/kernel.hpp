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
  [[maybe_unused]] const auto place = [&end](std::size_t size, std::size_t alignment, ParameterKind kind,
                                             Element element) {
    const std::size_t offset = (end + alignment - 1) / alignment * alignment;
    end = offset + size;
    return Parameter{static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(size), kind, element};
  };
  return {place(sizeof(Params), alignof(Params), kind_of<Params>(), element_of<Params>())...};
}

/// Left alone, gcc loads every argument before it stores one, and so copies a long list twice.
template <std::size_t Offset>
[[gnu::always_inline]] inline void split_stores() {
  if constexpr (Offset != 0 && Offset % 128 == 0) asm volatile("" ::: "memory");
}

template <class Given>
concept HasMemory = std::same_as<Given, Buffer> || std::same_as<Given, TensorMap>;

/// Null for an argument with no memory. After packing, which refuses a closed buffer.
template <class Given>
[[gnu::always_inline]] inline const Usage* usage_in(const Given& given) {
  if constexpr (std::same_as<Given, Buffer>) {
    return given.view_or_empty().usage;
  } else if constexpr (std::same_as<Given, TensorMap>) {
    return given.usage();
  } else {
    return nullptr;
  }
}

/// Zero where the argument is settled in the usual way. With no branch, a long list costs two loads a buffer.
template <class Given>
[[gnu::always_inline]] inline CallKey doubt_about(const Given& given, CallKey key) {
  const Usage* const usage = usage_in(given);
  return std::same_as<Given, Buffer> || usage != nullptr ? usage->first_key() ^ key : 0;
}

template <class Given>
[[gnu::always_inline]] inline const Owner* owner_of(const Given& given) {
  if constexpr (HasMemory<Given>) {
    return &given.owner();
  } else {
    return nullptr;
  }
}

/// Copies the owners that are not null, having checked that `function` can reach their memory.
std::vector<Owner> reachable_memory(const Function& function, std::initializer_list<const Owner*> arguments);

/// What keeps the memory behind a launch's arguments valid.
template <class... Given>
[[gnu::always_inline]] inline std::vector<Owner> owners_of([[maybe_unused]] const Function& function,
                                                           const Given&... arguments) {
  if constexpr (all_of({!HasMemory<Given>...})) {
    return {};
  } else {
    return reachable_memory(function, {owner_of(arguments)...});
  }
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

  /// As Function::replayed.
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): the same, but it keeps the types
  [[nodiscard]] Kernel replayed() const {
    Kernel same;
    static_cast<Function&>(same) = Function::replayed();
    return same;
  }

  /// Launches, and does not wait. It allocates nothing once its buffers have been used on its stream.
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
      if constexpr (detail::all_of({!detail::HasMemory<Given>...})) {
        launch_packed(config, packed.data(), bytes());
      } else {
        const auto settled = [&](detail::CallKey key) __attribute__((always_inline)) {
          detail::CallKey doubt = 0;
          (void)std::initializer_list<int>{(doubt |= detail::doubt_about(arguments, key), 0)...};
          if (doubt == 0) [[likely]] {
            return true;
          }
          // Or the compiler keeps every usage on the stack for this.
          asm volatile("" ::: "memory");
          return detail::all_settled(std::array{detail::usage_in(arguments)...}, key);
        };
        launch_using(config, config.stream.get(), packed.data(), bytes(), settled,
                     [&]() __attribute__((always_inline)) { return detail::owners_of(*this, arguments...); });
      }
    }
  }

  /// Checks and packs the arguments now, for launching later.
  template <class... Given>
    requires takes<Given...>
  [[nodiscard]] BoundLaunch bind(const LaunchConfig& config, const Given&... arguments) const {
    std::vector<std::byte> packed(bytes());
    pack(packed.data(), std::index_sequence_for<Params...>{}, arguments...);
    return {*this, config, std::move(packed), detail::owners_of(*this, arguments...)};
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
