// Launching from Python. The quick way serves a launch that has nothing to order: its buffers are settled,
// and its arrays belong to one library, on whose current stream it runs. Any other goes to the core's
// Submission.
#include "launch/launcher.hpp"

#include "arrays/exported_memory.hpp"

namespace culite::python {
namespace {

using Arguments = std::span<PyObject* const>;

[[gnu::noinline]] void launch_in_full(const Launcher& launcher, Arguments arguments, std::byte* packed) {
  const LaunchPlan& plan = launcher.plan();
  std::vector<Owner> owners = plan.packer.pack_and_keep(arguments, packed);
  const WithoutGil unlocked;
  plan.function.launch_packed(launcher.config, packed, plan.packer.bytes(), std::move(owners));
}

[[gnu::noinline, gnu::cold]] void note_late(const Launcher& launcher, Arguments arguments, std::byte* packed,
                                            detail::Queue queue) {
  std::vector<Owner> owners;
  try {
    owners = launcher.plan().packer.pack_and_keep(arguments, packed);
  } catch (const ClosedError&) {
    // Another thread has closed one of them since the launch.
    for (PyObject* argument : arguments) {
      if (Py_TYPE(argument) == Native<Buffer>::type)
        owners.push_back(Buffer(Native<Buffer>::snapshot(argument)).owner());
    }
  }
  const WithoutGil unlocked;
  launcher.plan().function.note_late(queue, detail::order_of(launcher.config), std::move(owners));
}

/// For arrays that may lie in culite's own memory.
[[gnu::noinline]] bool aliases_are_settled(Arguments arguments, const ArrayLibrary& library,
                                           detail::Queue queue, detail::Order order) {
  const detail::CallKey key =
      detail::key_of(queue, order == detail::Order::implicit ? detail::Order::aliased : order);
  for (PyObject* argument : arguments) {
    Glance array{};
    if (array_type(Py_TYPE(argument)).library != &library || !library.glance(argument, false, array))
      continue;
    for (const Owner& own : exported_at(array.address)) {
      if (!detail::usage_of(own)->settled(key)) return false;
    }
  }
  return true;
}

/// Moves a launch with no stream to its arrays' one. False where it has to be ordered with that.
[[gnu::always_inline]] inline bool follow_library(const Launcher& launcher, Arguments arguments,
                                                  std::byte* packed, Seen& seen, detail::Queue& queue) {
  const LaunchPlan& plan = launcher.plan();
  if (seen.device != plan.device()) return false;
  const detail::Order order = detail::order_of(launcher.config);
  const detail::Queue current{seen.library->current_stream(seen.device), queue.context};
  if (current != queue) {
    if (launcher.config.stream.is_named()) return false;
    queue = current;
    seen.key = detail::key_of(queue, order);
    if (seen.any_buffer) {
      seen.settled = true;
      if (!plan.packer.pack_quickly(arguments, packed, seen)) return false;
    }
  }
  return !seen.any_alias || aliases_are_settled(arguments, *seen.library, queue, order);
}

/// Whether a launch with no stream belongs in the capture of a library other than `but`.
[[gnu::always_inline]] inline bool is_wanted_in_capture(const LaunchPlan& plan, const ArrayLibrary* but) {
  // torch's tensors decide by themselves: to ask CuPy as well would add a third to their launch.
  if (but != nullptr && !but->needs_gil) return false;
  return any_array_library() && plan.device() >= 0 && capturing_library(plan.device(), but) != nullptr;
}

/// For a launch with arrays, or with no stream. False where it has something to order.
[[gnu::noinline, gnu::hot]] bool choose_stream(const Launcher& launcher, Arguments arguments,
                                               std::byte* packed, Seen& seen, detail::Queue& queue) {
  return (seen.library == nullptr || follow_library(launcher, arguments, packed, seen, queue)) &&
         (launcher.config.stream.is_named() || !is_wanted_in_capture(launcher.plan(), seen.library));
}

/// `ready` are the packed arguments already, or else null.
[[gnu::always_inline]] inline void launch_with(const Launcher& launcher, Arguments arguments,
                                               std::byte* packed, const void* ready) {
  const LaunchPlan& plan = launcher.plan();
  const LaunchConfig& config = launcher.config;
  const LaunchInFlight in_flight{arguments};
  detail::Queue queue{config.stream.get(), plan.function.view_or_empty().context};
  const std::uint64_t unsettlings = detail::unsettlings.load(std::memory_order_acquire);
  Seen seen{detail::key_of(queue, detail::order_of(config))};
  bool launched = ready != nullptr || plan.packer.pack_quickly(arguments, packed, seen);
  // Unlikely only so that a launch with buffers on a stream runs straight through.
  if (seen.library != nullptr || !config.stream.is_named()) [[unlikely]] {
    launched = launched && choose_stream(launcher, arguments, packed, seen, queue);
  }
  launched = launched && seen.settled;
  if (launched) [[likely]] {
    const WithoutGilInTurn unlocked;
    launched = plan.function.launch_if_settled(config, queue.stream, seen.key,
                                               ready == nullptr ? packed : ready, plan.packer.bytes());
  }
  if (!launched) [[unlikely]] {
    launch_in_full(launcher, arguments, packed);
  } else if (unsettlings != detail::unsettlings.load(std::memory_order_acquire)) [[unlikely]] {
    note_late(launcher, arguments, packed, queue);
  }
}

/// Apart, so that a small launch has a small frame.
[[gnu::noinline]] void launch_large(const Launcher& launcher, Arguments arguments) {
  const ArgumentPacker& packer = launcher.plan().packer;
  std::optional<StructBytes> lone;
  if (packer.lone_struct() && arguments.size() == 1) lone.emplace(arguments[0], packer.bytes());
  launch_with(launcher, arguments, static_cast<std::byte*>(__builtin_alloca(packer.capacity())),
              lone ? lone->data() : nullptr);
}

bool has_keywords(PyObject* keywords) { return keywords != nullptr && PyTuple_GET_SIZE(keywords) != 0; }

[[noreturn, gnu::cold, gnu::noinline]] void refuse_keywords(const Launcher& launcher) {
  throw ArgumentError(launcher.plan().function.name() + " takes its arguments by position");
}

[[gnu::noinline]] void launch_bound_in_full(const BoundLaunch& launch) {
  const WithoutGil unlocked;
  launch.function().launch_packed(launch.config(), launch.arguments().data(), launch.arguments().size(),
                                  {launch.memory().begin(), launch.memory().end()});
}

}  // namespace

[[gnu::hot]] PyObject* call_launcher(PyObject* self, PyObject* const* args, std::size_t flags,
                                     PyObject* keywords) {
  return guarded([&]() __attribute__((always_inline)) {
    const Launcher& launcher = Native<Launcher>::value(self);
    if (has_keywords(keywords)) [[unlikely]] {
      refuse_keywords(launcher);
    }
    const Arguments arguments{args, static_cast<std::size_t>(PyVectorcall_NARGS(flags))};
    launcher.stream.check_open();
    if (std::array<std::byte, 256> packed; launcher.plan().packer.capacity() <= packed.size()) [[likely]] {
      launch_with(launcher, arguments, packed.data(), nullptr);
    } else {
      launch_large(launcher, arguments);
    }
    Py_RETURN_NONE;
  });
}

[[gnu::hot]] PyObject* call_bound(PyObject* self, PyObject* const* /*args*/, std::size_t flags,
                                  PyObject* keywords) {
  return guarded([&]() __attribute__((always_inline)) {
    if (PyVectorcall_NARGS(flags) != 0 || has_keywords(keywords)) [[unlikely]] {
      throw ArgumentError("a bound launch has its arguments already");
    }
    const BoundLauncher& bound = Native<BoundLauncher>::value(self);
    bound.stream.check_open();
    if (!bound.launch.config().stream.is_named() &&
        is_wanted_in_capture(Native<LaunchPlan>::value(bound.plan_object.ptr()), nullptr)) [[unlikely]] {
      launch_bound_in_full(bound.launch);
    } else {
      const WithoutGilInTurn unlocked;
      bound.launch();
    }
    Py_RETURN_NONE;
  });
}

}  // namespace culite::python
