#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "culite/context_scope.hpp"
#include "culite/detail/code.hpp"
#include "culite/detail/submission.hpp"
#include "culite/launch_config.hpp"
#include "culite/parameter.hpp"

namespace culite {

namespace detail {

/// The `extra` of a launch. The driver takes one packed buffer faster than an array of pointers.
class PackedArguments {
 public:
  PackedArguments(const void* arguments, std::size_t bytes)
      : bytes_(bytes),
        extra_{CU_LAUNCH_PARAM_BUFFER_POINTER, const_cast<void*>(arguments), CU_LAUNCH_PARAM_BUFFER_SIZE,
               &bytes_, CU_LAUNCH_PARAM_END} {}
  PackedArguments(const PackedArguments&) = delete;
  PackedArguments& operator=(const PackedArguments&) = delete;

  void** extra() { return bytes_ == 0 ? nullptr : extra_.data(); }

 private:
  std::size_t bytes_;
  std::array<void*, 5> extra_;
};

inline Order order_of(const LaunchConfig& config) noexcept {
  return Call{nullptr, config.stream, Work::queued, config.ordered}.order();
}

}  // namespace detail

struct Occupancy {
  int block_size = 0;
  /// The smallest grid that fills the device with such blocks.
  int min_grid_size = 0;
};

struct FunctionView {
  static constexpr const char* noun = "kernel";
  CUfunction raw;
  CUcontext context;
  const Signature* signature;
  detail::Code* code;
  /// 0 unless its launches are replayed.
  detail::ReplayId replay;
  [[nodiscard]] bool empty() const noexcept { return raw == nullptr; }
};

/// A kernel whose parameter types are known only at run time; Kernel<...> is the typed form.
/// Keeps its module alive. Members throw DriverError.
class Function : public Handle<FunctionView> {
 public:
  Function() = default;
  /// `owner` must keep `function` valid.
  Function(CUfunction function, CUcontext context, Signature signature, Owner owner);

  /// Wraps another library's kernel, a CUfunction or a CUkernel, with its parameter types as declared_as()
  /// takes them. `lender` must keep its code loaded. It belongs to `context`, else to the current one, else
  /// to device 0's.
  static Function borrow(void* handle, std::string_view types, Owner lender = nullptr,
                         const Context& context = {});

  [[nodiscard]] CUfunction get() const { return view().raw; }
  [[nodiscard]] const Signature& signature() const { return *view().signature; }
  [[nodiscard]] const std::string& name() const { return signature().name; }

  /// The same kernel with its parameter types spelled out in C, as in "float, const float*, unsigned".
  /// Any name that is not a built-in or <cstdint> type stands for a struct. Throws ArgumentError
  /// where they contradict what is known.
  [[nodiscard]] Function declared_as(std::string_view types) const;

  /// The same kernel, launched by updating a graph of one node and launching that, wherever that is right
  /// and likely to be faster. It follows the same rules and gives the same values. Profilers show a graph.
  [[nodiscard]] Function replayed() const;

  [[nodiscard]] int attribute(CUfunction_attribute attribute) const {
    int value = 0;
    detail::ByHandle{view().context}.about([this] { return name(); }, driver::cuFuncGetAttribute, &value,
                                           attribute, get());
    return value;
  }
  void set_attribute(CUfunction_attribute attribute, int value) const;

  /// How many blocks fit one multiprocessor at once.
  [[nodiscard]] int max_active_blocks(int block_size, std::size_t shared_memory = 0) const;
  /// How many of the configuration's clusters fit the device at once.
  [[nodiscard]] int max_active_clusters(const LaunchConfig& config) const;
  /// The block size of highest occupancy, up to `limit` if that is not 0.
  [[nodiscard]] Occupancy suggest_block_size(std::size_t shared_memory = 0, int limit = 0) const;

  /// Launches with `bytes` of arguments laid out as signature() says. Checks nothing about them, so the
  /// memory that they point to is neither ordered nor kept.
  [[gnu::always_inline]] void launch_packed(const LaunchConfig& config, const void* arguments,
                                            std::size_t bytes) const {
    launch_using(
        config, config.stream.get(), arguments, bytes, [](detail::CallKey /*key*/) { return true; },
        [] { return std::vector<Owner>(); });
  }

  /// The same by the rules of ordering and lifetime, for the memory that `owners` keep.
  void launch_packed(const LaunchConfig& config, const void* arguments, std::size_t bytes,
                     std::vector<Owner> owners) const;

  /// For language bindings, which check a launch's memory while they pack it. This launches on `stream` and
  /// returns true, unless that may be capturing or the module's variables are not settled for `key`.
  [[nodiscard, gnu::always_inline]] bool launch_if_settled(const LaunchConfig& config, CUstream stream,
                                                           detail::CallKey key, const void* arguments,
                                                           std::size_t bytes) const {
    const FunctionView& function = view();
    if (detail::any_variables.load(std::memory_order_relaxed)) [[unlikely]] {
      const detail::Usage* const variables = function.code->variables.active;
      if (variables != nullptr && !variables->settled(key)) return false;
    }
    if (detail::may_be_captured(stream)) [[unlikely]] {
      return false;
    }
    detail::PackedArguments packed{arguments, bytes};
    if (function.replay != 0) [[unlikely]] {
      launch_replayed(config, stream, packed.extra());
      return true;
    }
    CUresult status = CUDA_SUCCESS;
    // The driver takes the context from any stream but a default one.
    if (!detail::is_default_stream(stream) && !config.extended()) [[likely]] {
      status = launch_plainly(function.raw, config, stream, packed.extra());
    } else {
      status = try_launch(config, stream, packed.extra());
    }
    if (status != CUDA_SUCCESS) [[unlikely]] {
      launch_again(status, config, stream, packed.extra());
    }
    return true;
  }

  /// Notes a launch for which detail::unsettlings changed between its check and its end.
  void note_late(detail::Queue queue, detail::Order order, std::vector<Owner> owners) const;

  /// Throws ArgumentError unless this kernel can address the memory of argument `index`.
  void check_reach(std::size_t index, const Owner& memory) const;

  /// Raises the kernel's limit on dynamic shared memory to `bytes`, if the device allows that.
  /// Launches call it by themselves.
  void allow_shared_memory(std::size_t bytes) const;

 protected:
  /// `settled(key)` tells whether all of the launch's memory is, and `owners()` gives what keeps it.
  /// `stream` is the configuration's, or the one that the rules choose where it has none.
  template <class Settled, class Owners>
  [[gnu::always_inline]] void launch_using(const LaunchConfig& config, CUstream stream, const void* arguments,
                                           std::size_t bytes, const Settled& settled,
                                           const Owners& owners) const {
    const detail::Queue queue{stream, view().context};
    const detail::Order order = detail::order_of(config);
    const detail::CallKey key = detail::key_of(queue, order);
    const std::uint64_t unsettlings = detail::unsettlings.load(std::memory_order_acquire);
    const bool launched = settled(key) && launch_if_settled(config, queue.stream, key, arguments, bytes);
    if (!launched || unsettlings != detail::unsettlings.load(std::memory_order_acquire)) [[unlikely]] {
      std::vector<Owner> all = owners();
      launched ? note_late(queue, order, std::move(all))
               : launch_packed(config, arguments, bytes, std::move(all));
    }
  }

 private:
  friend class BoundLaunch;
  friend class Module;
  using Handle::Handle;

  [[gnu::always_inline]] static CUresult launch_plainly(CUfunction function, const LaunchConfig& config,
                                                        CUstream stream, void** extra) {
    return driver::cuLaunchKernel.unchecked(function, config.grid.x, config.grid.y, config.grid.z,
                                            config.block.x, config.block.y, config.block.z,
                                            config.shared_memory, stream, nullptr, extra);
  }
  /// Through a graph where that is faster, and else plainly. `stream` must not be capturing.
  void launch_replayed(const LaunchConfig& config, CUstream stream, void** extra) const;
  /// With attributes, or on a default stream.
  CUresult try_launch(const LaunchConfig& config, CUstream stream, void** extra) const;
  /// After a failure that the kernel's context, or more shared memory, may mend. Throws any other.
  [[gnu::cold]] void launch_again(CUresult status, const LaunchConfig& config, CUstream stream,
                                  void** extra) const;
};

}  // namespace culite
