// Kernels, and making their launchers.
#include "calls/integer.hpp"
#include "launch/launcher.hpp"

namespace culite::python {
namespace {

using namespace py::literals;

[[gnu::noinline]] Dim3 to_any_dim3(const py::object& size, const char* what) {
  const py::tuple extents =
      py::isinstance<py::sequence>(size) ? py::tuple(size) : py::tuple(py::make_tuple(size));
  std::array<Py_ssize_t, 3> values{1, 1, 1};
  bool valid = !extents.empty() && extents.size() <= values.size();
  for (std::size_t i = 0; valid && i < extents.size(); ++i) {
    valid = PyIndex_Check(extents[i].ptr()) != 0;
    if (valid) values.at(i) = PyNumber_AsSsize_t(extents[i].ptr(), nullptr);
    valid = valid && std::in_range<unsigned>(values.at(i));
  }
  if (PyErr_Occurred() != nullptr) throw py::error_already_set();
  if (!valid)
    throw ArgumentError(what + (" must be one to three 32-bit counts, not " + std::string(py::repr(size))));
  return {values[0], values[1], values[2]};
}

[[gnu::always_inline]] inline bool read_count(PyObject* number, unsigned& count) {
  long long value = 0;
  if (!PyLong_CheckExact(number) || !read_digits(number, value) || !std::in_range<unsigned>(value))
    return false;
  count = static_cast<unsigned>(value);
  return true;
}

[[gnu::always_inline]] inline Dim3 to_dim3(PyObject* size, const char* what) {
  Dim3 read;
  if (read_count(size, read.x)) return read;
  const Py_ssize_t rank = PyTuple_CheckExact(size) ? PyTuple_GET_SIZE(size) : 0;
  if (rank >= 1 && rank <= 3 && read_count(PyTuple_GET_ITEM(size, 0), read.x) &&
      (rank < 2 || read_count(PyTuple_GET_ITEM(size, 1), read.y)) &&
      (rank < 3 || read_count(PyTuple_GET_ITEM(size, 2), read.z))) {
    return read;
  }
  return to_any_dim3(py::reinterpret_borrow<py::object>(size), what);
}

/// A kernel keeps one launcher that has only a grid and a block, and through it the plan. Needs NoClosing.
[[gnu::always_inline]] inline py::object& kept_launcher(PyObject* kernel) {
  return reinterpret_cast<Native<Function>*>(kernel)->uses().derived;
}

/// Returns the one before, whose end may run the callback of a weak reference.
[[gnu::noinline]] py::object keep_new_launcher(PyObject* kernel) {
  py::object& kept = kept_launcher(kernel);
  py::object plan = kept ? Native<Launcher>::value(kept.ptr()).plan_object
                         : checked(to_python(LaunchPlan(Native<Function>::value(kernel))));
  return std::exchange(kept, checked(to_python(Launcher{call_launcher, std::move(plan)})));
}

[[gnu::always_inline]] inline py::object plan_of(PyObject* kernel) {
  const NoClosing<Function> lock{kernel};
  if (!kept_launcher(kernel)) [[unlikely]] {
    keep_new_launcher(kernel);
  }
  return Native<Launcher>::value(kept_launcher(kernel).ptr()).plan_object;
}

/// Changes the kept launcher if nothing else can see it, as `zip` does with its tuple. Needs a real GIL.
[[gnu::always_inline]] inline PyObject* reuse_launcher(PyObject* kernel, Dim3 grid, Dim3 block) {
  const py::object& kept = kept_launcher(kernel);
  py::object replaced;
  if (!kept || Py_REFCNT(kept.ptr()) != 1 ||
      reinterpret_cast<Native<Launcher>*>(kept.ptr())->weak_references != nullptr) [[unlikely]] {
    replaced = keep_new_launcher(kernel);
  }
  LaunchConfig& config = Native<Launcher>::value(kept.ptr()).config;
  config.grid = grid;
  config.block = block;
  return kept.inc_ref().ptr();
}

[[gnu::noinline]] void set_stream(Launcher& launcher, py::handle stream) {
  launcher.stream.stream = to_stream(stream, launcher.plan().function);
  if (Py_TYPE(stream.ptr()) == Native<Stream>::type)
    launcher.stream.object = py::reinterpret_borrow<py::object>(stream);
  launcher.config.stream = launcher.stream.stream;
}

/// The kernel as the Python object that it is.
struct KernelObject {
  explicit KernelObject(PyObject* object) : value(object) {}
  py::handle value;
};

Launcher configure(py::handle kernel, const py::object& grid, const py::object& block,
                   const py::object& stream, unsigned shared_memory, const py::object& cluster,
                   bool cooperative, bool programmatic, std::optional<int> priority, bool ordered) {
  Launcher launcher{call_launcher,
                    plan_of(kernel.ptr()),
                    {to_dim3(grid.ptr(), "grid"),
                     to_dim3(block.ptr(), "block"),
                     {},
                     shared_memory,
                     cluster.is_none() ? std::nullopt : std::optional(to_dim3(cluster.ptr(), "cluster")),
                     cooperative,
                     programmatic,
                     priority,
                     ordered}};
  if (!stream.is_none()) set_stream(launcher, stream);
  return launcher;
}

void add_stream_and_shared_memory(Launcher& launcher, PyObject* key) {
  // numba's users write 0 for no stream.
  PyObject* const stream = PyTuple_GET_ITEM(key, 2);
  if (unsigned zero = 0; stream != Py_None && (!read_count(stream, zero) || zero != 0))
    set_stream(launcher, stream);
  if (PyTuple_GET_SIZE(key) < 4) return;
  PyObject* const bytes = PyTuple_GET_ITEM(key, 3);
  const Py_ssize_t count = PyIndex_Check(bytes) == 0 ? -1 : PyNumber_AsSsize_t(bytes, nullptr);
  if (PyErr_Occurred() != nullptr) throw py::error_already_set();
  if (!std::in_range<unsigned>(count))
    throw ArgumentError("the shared memory must be a count of bytes, not " + std::string(py::repr(bytes)));
  launcher.config.shared_memory = static_cast<unsigned>(count);
}

[[gnu::noinline]] PyObject* make_launcher(PyObject* kernel, PyObject* key, Dim3 grid, Dim3 block) {
  Launcher launcher{call_launcher, plan_of(kernel), {grid, block}};
  if (PyTuple_GET_SIZE(key) > 2) add_stream_and_shared_memory(launcher, key);
  return Native<Launcher>::make(std::move(launcher));
}

[[gnu::hot]] PyObject* subscript(PyObject* kernel, PyObject* key) {
  return guarded([&]() __attribute__((always_inline)) {
    const Py_ssize_t count = PyTuple_Check(key) ? PyTuple_GET_SIZE(key) : 1;
    if (count < 2 || count > 4) [[unlikely]] {
      throw ArgumentError(
          "a kernel takes [grid, block], [grid, block, stream] or [grid, block, stream, shared_memory]");
    }
    const Dim3 grid = to_dim3(PyTuple_GET_ITEM(key, 0), "grid");
    const Dim3 block = to_dim3(PyTuple_GET_ITEM(key, 1), "block");
    // A launcher with a stream is not kept, as it would keep the stream.
    return has_gil && count == 2 ? reuse_launcher(kernel, grid, block)
                                 : make_launcher(kernel, key, grid, block);
  });
}

BoundLauncher bind(const Launcher& launcher, std::span<PyObject* const> arguments) {
  const LaunchPlan& plan = launcher.plan();
  std::vector<std::byte> packed(plan.packer.capacity());
  std::vector<Owner> owners = plan.packer.pack_and_keep(arguments, packed.data());
  packed.resize(plan.packer.bytes());
  return {call_bound,
          {plan.function, launcher.config, std::move(packed), std::move(owners)},
          launcher.plan_object,
          launcher.stream};
}

PyObject* bind_arguments(PyObject* self, PyObject* const* args, Py_ssize_t count) {
  return guarded([&] {
    return to_python(bind(Native<Launcher>::value(self), {args, static_cast<std::size_t>(count)}));
  });
}

Function borrow_kernel(std::uintptr_t handle, const std::string& signature, const py::object& lender,
                       const std::optional<Context>& context) {
  Owner owner = keep(lender);
  const WithoutGil unlocked;
  return Function::borrow(reinterpret_cast<void*>(handle), signature, std::move(owner),
                          context.value_or(Context{}));
}

std::vector<std::string> describe_parameters(const Function& function) {
  std::vector<std::string> described;
  for (const Parameter& parameter : function.signature().parameters)
    described.push_back(parameter.describe());
  return described;
}

}  // namespace

void bind_kernel(py::module_& scope) {
  NativeClass<Occupancy>(scope, "A block size, and the smallest grid that fills the device with it.")
      .property("block_size", &Occupancy::block_size)
      .property("min_grid_size", &Occupancy::min_grid_size)
      .finish();

  NativeClass<LaunchPlan>(scope, "What a kernel's launchers share.").finish();

  NativeClass<Function>(scope, "A kernel. It keeps its module alive. kernel[grid, block](...) launches it.",
                        nullptr, {{Py_mp_subscript, reinterpret_cast<void*>(subscript)}})
      .def_static<"borrow">(borrow_kernel, "handle"_a, "signature"_a, "lender"_a = py::none(),
                            "context"_a = py::none(),
                            "Wrap another library's CUfunction or CUkernel. `lender` is kept alive with it.")
      .def<"replayed">(&Function::replayed,
                       "The same kernel, launched through a graph of one node wherever that is faster.")
      .property("name", &Function::name)
      .property("handle", [](const Function& self) { return as_integer(self.get()); })
      .def<"configure", KernelObject>(configure, "grid"_a, "block"_a, "stream"_a = py::none(), py::kw_only(),
                                      "shared_memory"_a = 0, "cluster"_a = py::none(),
                                      "cooperative"_a = false, "programmatic"_a = false,
                                      "priority"_a = py::none(), "ordered"_a = true,
                                      "Return a callable that launches this kernel. No stream means the "
                                      "current one of its arrays' library.")
      .property("parameters", describe_parameters, "What is known of each parameter's type.")
      .def<"attribute">(
          [](const Function& self, unsigned which) {
            return self.attribute(static_cast<CUfunction_attribute>(which));
          },
          "attribute"_a, Brief(), "The value of a culite.driver.CUfunction_attribute.")
      .def<"set_attribute">(
          [](const Function& self, unsigned which, int value) {
            self.set_attribute(static_cast<CUfunction_attribute>(which), value);
          },
          "attribute"_a, "value"_a, Blocking())
      .def<"max_active_blocks">(&Function::max_active_blocks, "block_size"_a, "shared_memory"_a = 0,
                                Blocking(), "How many blocks fit one multiprocessor at once.")
      .def<"suggest_block_size">(&Function::suggest_block_size, "shared_memory"_a = 0, "limit"_a = 0,
                                 Blocking(), "The block size of highest occupancy.")
      .closable()
      .finish();

  static std::array<PyMethodDef, 2> written{{
      {"bind", fastcall(bind_arguments), METH_FASTCALL,
       "Check and pack the arguments now, and return a callable that launches with them."},
  }};
  NativeClass<Launcher>(
      scope, "A kernel with its grid, block and stream. Call it with the kernel's arguments.", written.data())
      .def<"max_active_clusters">(
          [](const Launcher& self) { return self.plan().function.max_active_clusters(self.config); },
          Blocking(), "How many of this configuration's clusters fit the device at once.")
      .finish();

  NativeClass<BoundLauncher>(scope, "A launch with its arguments, which it keeps alive. Call it to launch.")
      .finish();
}

}  // namespace culite::python
