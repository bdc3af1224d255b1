// Kernels and launching. A launch enters through vectorcall: pybind11's own dispatch would cost
// several times everything else here.
#include "launcher.hpp"

namespace culite::python {
namespace {

using namespace py::literals;

constexpr std::size_t small_capacity = 512;
constexpr std::size_t largest_capacity = 32768 + 64;

template <std::size_t Capacity>
[[gnu::always_inline]] inline void launch_within(const Launcher& launcher,
                                                 std::span<PyObject* const> arguments) {
  alignas(64) std::array<std::byte, Capacity> packed;
  launcher.packer.pack(arguments, packed.data());
  launcher.stream.check_open();
  const WithoutGil unlocked;
  launcher.function.launch_packed(launcher.config, packed.data(), launcher.packer.bytes());
}

/// Apart, so that only a large launch pays for probing a large stack frame.
[[gnu::noinline]] void launch_large(const Launcher& launcher, std::span<PyObject* const> arguments) {
  launch_within<largest_capacity>(launcher, arguments);
}

bool has_keywords(PyObject* keywords) { return keywords != nullptr && PyTuple_GET_SIZE(keywords) != 0; }

PyObject* launch(PyObject* self, PyObject* const* args, std::size_t flags, PyObject* keywords) {
  return guarded([&] {
    const Launcher& launcher = Native<Launcher>::value(self);
    if (has_keywords(keywords)) [[unlikely]] {
      throw ArgumentError(launcher.function.name() + " takes its arguments by position");
    }
    const std::span arguments{args, static_cast<std::size_t>(PyVectorcall_NARGS(flags))};
    if (launcher.packer.capacity() <= small_capacity) [[likely]] {
      launch_within<small_capacity>(launcher, arguments);
    } else {
      launch_large(launcher, arguments);
    }
    Py_RETURN_NONE;
  });
}

PyObject* launch_bound(PyObject* self, PyObject* const* /*args*/, std::size_t flags, PyObject* keywords) {
  return guarded([&] {
    if (PyVectorcall_NARGS(flags) != 0 || has_keywords(keywords)) [[unlikely]] {
      throw ArgumentError("a bound launch has its arguments already");
    }
    const BoundLauncher& bound = Native<BoundLauncher>::value(self);
    bound.stream.check_open();
    {
      const WithoutGil unlocked;
      bound.launch();
    }
    Py_RETURN_NONE;
  });
}

Dim3 to_dim3(const py::object& size, const char* what) {
  const py::tuple extents =
      py::isinstance<py::sequence>(size) ? py::tuple(size) : py::tuple(py::make_tuple(size));
  std::array<Py_ssize_t, 3> values{1, 1, 1};
  bool valid = !extents.empty() && extents.size() <= values.size();
  for (std::size_t i = 0; valid && i < extents.size(); ++i) {
    valid = PyIndex_Check(extents[i].ptr()) != 0;
    if (valid) values.at(i) = PyNumber_AsSsize_t(extents[i].ptr(), nullptr);
  }
  if (PyErr_Occurred() != nullptr) throw py::error_already_set();
  if (!valid)
    throw ArgumentError(what + (" must be one to three integers, not " + std::string(py::repr(size))));
  return {values[0], values[1], values[2]};
}

Launcher configure(const Function& function, const py::object& grid, const py::object& block,
                   const py::object& stream_like, unsigned shared_memory) {
  LaunchStream stream;
  if (!stream_like.is_none()) {
    stream.stream = to_stream(stream_like);
    if (Py_TYPE(stream_like.ptr()) == Native<Stream>::type) stream.object = stream_like;
  }
  const LaunchConfig config{to_dim3(grid, "grid"), to_dim3(block, "block"),
                            stream_like.is_none() ? StreamRef() : StreamRef(stream.stream), shared_memory};
  return {launch, function, config, std::move(stream), ArgumentPacker(function.signature())};
}

/// What keeps the memory behind a launch's arguments valid, even if a buffer is closed.
std::vector<Owner> owners_of(std::span<PyObject* const> arguments) {
  std::vector<Owner> owners;
  for (PyObject* argument : arguments) {
    if (Py_TYPE(argument) == Native<Buffer>::type) {
      owners.push_back(Native<Buffer>::value(argument).owner());
    } else if (!PyLong_Check(argument) && !PyFloat_Check(argument)) {
      owners.push_back(keep(argument));
    }
  }
  return owners;
}

BoundLauncher bind(const Launcher& launcher, const py::args& args) {
  const std::span arguments{PySequence_Fast_ITEMS(args.ptr()), args.size()};
  std::vector<std::byte> packed(launcher.packer.capacity());
  launcher.packer.pack(arguments, packed.data());
  packed.resize(launcher.packer.bytes());
  return {launch_bound,
          {launcher.function, launcher.config, std::move(packed), owners_of(arguments)},
          launcher.stream};
}

}  // namespace

void bind_kernel(py::module_& scope) {
  NativeClass<Function>(scope, "A kernel. It keeps its module alive.")
      .property("name", &Function::name)
      .property("handle", [](const Function& self) { return as_integer(self.get()); })
      .def("configure", configure, "grid"_a, "block"_a, "stream"_a = py::none(), py::kw_only(),
           "shared_memory"_a = 0,
           "Return a callable that launches this kernel. No stream means the legacy default stream.")
      .closable()
      .finish();

  NativeClass<Launcher>(scope,
                        "A kernel with its grid, block and stream. Call it with the kernel's arguments.")
      .def("bind", bind, "Check and pack the arguments now, and return a callable that launches with them.")
      .finish();

  NativeClass<BoundLauncher>(scope, "A launch with its arguments, which it keeps alive. Call it to launch.")
      .finish();
}

}  // namespace culite::python
