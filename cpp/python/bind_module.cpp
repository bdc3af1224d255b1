// Compiling and loading.
#include "types.hpp"

namespace culite::python {

using namespace py::literals;

void bind_module(py::module_& scope) {
  py::class_<Image>(scope, "Image", "Compiled device code: a cubin, a fatbin or PTX.", py::module_local())
      .def(py::init([](std::string code, std::string ptx) { return Image{std::move(code), std::move(ptx)}; }),
           "code"_a, "ptx"_a = "")
      .def_property_readonly("code", [](const Image& self) { return py::bytes(self.code); })
      .def_readonly("ptx", &Image::ptx, "The PTX that `code` was made from, which gives the parameter types.")
      .def_readonly("log", &Image::log, "The compiler's warnings.");

  NativeClass<Module>(scope, "Device code loaded into one context.")
      .init([](const Context& context, const Image& image) { return Module(context, image); }, "context"_a,
            "image"_a, Blocking())
      .property("handle", [](const Module& self) { return as_integer(self.get()); })
      .def("kernel", &Module::function, "name"_a, Blocking(), "Find a kernel by its name in the image.")
      .closable()
      .finish();

  scope.def(
      "compile",
      [](const std::string& source, const Context& context, std::string name, std::string architecture,
         std::vector<std::string> options) {
        return compile(source, context, {std::move(name), std::move(architecture), std::move(options)});
      },
      "source"_a, "device"_a, py::kw_only(), "name"_a = "kernel.cu", "architecture"_a = "",
      "options"_a = py::tuple(), Blocking(), "Compile CUDA C++ for a device or context, and load it there.");
  scope.def(
      "compile_image",
      [](const std::string& source, std::string name, std::string architecture,
         std::vector<std::string> options) {
        return compile_image(source, {std::move(name), std::move(architecture), std::move(options)});
      },
      "source"_a, py::kw_only(), "name"_a = "kernel.cu", "architecture"_a, "options"_a = py::tuple(),
      Blocking(), "Compile CUDA C++ without a GPU.");
}

}  // namespace culite::python
