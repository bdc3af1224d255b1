#include "types.hpp"

namespace culite::python {
namespace {

void* release_gil_if_held() noexcept {
  return Py_IsInitialized() != 0 && PyGILState_Check() != 0 ? PyEval_SaveThread() : nullptr;
}

void restore_gil(void* thread) noexcept { restore_thread(static_cast<PyThreadState*>(thread)); }

void drop_reference(PyObject* object) {
  if (Py_IsInitialized() == 0) return;
  const PyGILState_STATE gil = PyGILState_Ensure();
  Py_DECREF(object);
  PyGILState_Release(gil);
}

}  // namespace

Owner keep(py::handle object) { return {object.inc_ref().ptr(), drop_reference}; }

PYBIND11_MODULE(_core, scope) {
  detail::set_blocking_hooks({release_gil_if_held, restore_gil});
  register_errors();
  bind_device(scope);
  bind_stream(scope);
  bind_buffer(scope);
  bind_module(scope);
  bind_kernel(scope);
  scope.def("add_package_directory", [](const py::bytes& path) { add_package_directory(std::string(path)); });
  // culite.driver fills itself when it is imported, which keeps `import culite` quick.
  scope.def("bind_driver", bind_driver);
}

}  // namespace culite::python
