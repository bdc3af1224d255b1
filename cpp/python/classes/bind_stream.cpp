// Streams, events and green contexts.
#include "arrays/operands.hpp"
#include "calls/types.hpp"

namespace culite::python {
namespace {

using namespace py::literals;

Stream borrow_handle(std::uintptr_t handle, py::handle lender, const Context& context) {
  Owner owner = keep(lender);
  const WithoutGil unlocked;
  return Stream::borrow(reinterpret_cast<CUstream>(handle), std::move(owner), context);
}

Stream borrow(const py::object& stream, const std::optional<Context>& context) {
  const Context home = context.value_or(Context{});
  return py::isinstance<py::int_>(stream) ? borrow_handle(stream.cast<std::uintptr_t>(), stream, home)
                                          : to_stream(stream, home);
}

void wait(const Stream& self, const py::object& what) {
  if (Py_TYPE(what.ptr()) == Native<Event>::type) {
    return without_gil([&self, event = Native<Event>::snapshot(what.ptr())] { self.wait(event); });
  }
  without_gil([&self, other = to_stream(what, self)] { self.wait(other); });
}

void add_callback(const Stream& self, const py::function& function) {
  without_gil([&self, callback = to_callback(function)] { self.add_callback(callback); });
}

/// A value in a stream is an integer, so an array must be one of integers.
Buffer to_word(const py::object& word, bool written) {
  const GpuOperand operand{word, "the word", written};
  const auto size = static_cast<std::uint8_t>(operand.buffer().size());
  if (size == operand.buffer().size() && (size == 4 || size == 8))
    operand.require({ParameterKind::integer, size}, "a value in a stream is one integer");
  return operand.buffer();
}

void write_value(const Stream& self, const py::object& word, std::uint64_t value) {
  without_gil([&, buffer = to_word(word, true)] { self.write_value(buffer, value); });
}

void wait_value(const Stream& self, const py::object& word, std::uint64_t value, std::optional<Until> until) {
  without_gil([&, buffer = to_word(word, false)] {
    self.wait_value(buffer, value, until.value_or(Until::at_least));
  });
}

void copy_batch(const Stream& self, const std::vector<std::pair<py::object, py::object>>& pairs) {
  std::vector<Copy> copies;
  copies.reserve(pairs.size());
  for (const auto& [destination, source] : pairs) copies.push_back(gpu_copy(destination, source));
  without_gil([&] { self.copy_batch(copies); });
}

Graph capture(const Stream& self, const py::function& submit) {
  const WithoutGil unlocked;
  return self.capture([&] {
    std::optional<py::error_already_set> failure;
    restore_thread(unlocked.thread());
    if (!py::reinterpret_steal<py::object>(call_or_park(submit.ptr()))) failure.emplace();
    PyEval_SaveThread();
    if (failure) throw *std::move(failure);
  });
}

}  // namespace

Stream borrow_stream(py::handle object, CUcontext context) {
  py::object answer = py::getattr(object, "__cuda_stream__", py::none());
  if (answer.is_none()) {
    throw ArgumentError(std::string("a stream must be a culite.Stream or have __cuda_stream__, which ") +
                        Py_TYPE(object.ptr())->tp_name + " has not; Stream.borrow wraps a raw handle");
  }
  // It was an attribute in the protocol's first draft.
  if (!py::isinstance<py::tuple>(answer)) answer = answer();
  const auto [version, handle] = answer.cast<std::pair<int, std::uintptr_t>>();
  if (version != 0)
    throw ArgumentError("version " + std::to_string(version) + " of __cuda_stream__ is not known");
  return borrow_handle(handle, object, Context::borrow(context));
}

void bind_stream(py::module_& scope) {
  NativeClass<Stream>(scope, "A queue of work on one context.")
      .def_static<"borrow">(
          borrow, "stream"_a, "context"_a = py::none(),
          "Wrap another library's stream: a handle, or an object with __cuda_stream__, which is kept alive.")
      .def<"__cuda_stream__">([](const Stream& self) { return std::pair{0, as_integer(self.get())}; })
      .property("handle", [](const Stream& self) { return as_integer(self.get()); })
      .property("context", &Stream::context)
      .def<"synchronize">([](const Stream& self) { self.synchronize(); }, Blocking(),
                          "Wait for all work submitted so far.")
      .def<"done">([](const Stream& self) { return self.done(); }, Brief(),
                   "Whether all work submitted so far has finished.")
      .def<"wait">(wait, "event"_a,
                   "Make later work wait for an event, or for what another stream has so far.")
      .def<"write_value">(write_value, "word"_a, "value"_a,
                          "Queue a store to 4 or 8 bytes of device or pinned memory.")
      .def<"wait_value">(wait_value, "word"_a, "value"_a, "until"_a = py::none(),
                         "Make later work wait for a value in such a word: by default, for at least `value`.")
      .def<"copy_batch">(copy_batch, "copies"_a,
                         "Queue (destination, source) pairs, which are copied in any order.")
      .property("priority", &Stream::priority)
      .def<"add_callback">(
          add_callback, "function"_a,
          "Call `function` on a thread of the driver once the work before it is done. It must not use CUDA.")
      .def<"allocate">(&Stream::allocate, "size"_a, Blocking(),
                       "Allocate, and later free, in this stream's order.")
      .def<"capture">(capture, "submit"_a, "Return the graph of the work that `submit()` gives this stream.")
      .def<"capturing">(&Stream::capturing, Brief())
      .closable()
      .finish();

  NativeClass<GreenContext>(scope,
                            "Some of a device's multiprocessors, on which its streams run their kernels.")
      .def_static<"split">(
          &GreenContext::split, "device"_a, "multiprocessors"_a, "count"_a = 1, py::kw_only(),
          "with_rest"_a = false, Blocking(),
          "Make `count` of at least that size. `with_rest` adds one that has all the others.")
      .property("handle", [](const GreenContext& self) { return as_integer(self.get()); })
      .property("multiprocessors", &GreenContext::multiprocessors)
      .def<"stream">(&GreenContext::stream, py::kw_only(), "priority"_a = 0, Blocking())
      .closable()
      .finish();

  NativeClass<Event>(scope, "A point in a stream's work.")
      .property("handle", [](const Event& self) { return as_integer(self.get()); })
      .def<"record">([](const Event& self, const Stream& stream) { self.record(stream); }, "stream"_a,
                     Blocking(), "Mark the work submitted to the stream so far.")
      .def<"synchronize">([](const Event& self) { self.synchronize(); }, Blocking(),
                          "Wait for the marked work.")
      .def<"done">([](const Event& self) { return self.done(); }, Brief(),
                   "Whether the marked work has finished.")
      .def<"milliseconds_since">(&Event::milliseconds_since, "start"_a, Blocking(),
                                 "The time between two finished events, both made with timing=True.")
      .def<"ipc_handle">(
          [](const Event& self) { return to_bytes(without_gil([&] { return self.ipc_handle(); })); },
          "Bytes for Event.open_ipc in another process. Needs interprocess=True.")
      .def_static<"open_ipc">(
          [](const Context& context, const std::string& handle) {
            return Event::open_ipc(context, from_bytes<CUipcEventHandle>(handle));
          },
          "context"_a, "handle"_a, Blocking())
      .closable()
      .finish();
}

}  // namespace culite::python
