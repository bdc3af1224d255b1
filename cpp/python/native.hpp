#pragma once

// Python types that hold their C++ value inline. An instance of a py::class_ keeps its value in a
// second heap block and is entered in a global map, which costs over 100 ns to create and a further
// cache miss for each argument of a launch. These types still take pybind11 functions as methods.

#include <pybind11/pybind11.h>
#include <structmember.h>

#include <array>
#include <cstddef>
#include <new>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "errors.hpp"
#include "gil.hpp"

namespace culite::python {

namespace py = pybind11;

/// Specialized by CULITE_NATIVE for each type that Python holds this way.
template <class T>
struct NativeName;

template <class T>
concept NativeType = requires { NativeName<T>::qualified; };

/// What else a parameter of type T takes. Specialize it beside the type's declaration.
template <class T>
struct ImplicitFrom {
  static std::optional<T> convert(py::handle /*object*/) { return std::nullopt; }
};

template <class T>
struct Native {
  PyObject header;
  alignas(T) std::array<std::byte, sizeof(T)> storage;
  PyObject* weak_references;

  static inline PyTypeObject* type = nullptr;

  /// `object` must be of `type`, which cannot be subclassed.
  static T& value(PyObject* object) noexcept {
    return *std::launder(reinterpret_cast<T*>(reinterpret_cast<Native*>(object)->storage.data()));
  }

  /// Returns a new reference. Throws std::bad_alloc.
  template <class... Args>
  static PyObject* make(Args&&... args) {
    T made(std::forward<Args>(args)...);
    Native* self = std::exchange(spare, nullptr);
    if (self != nullptr) {
      Py_SET_REFCNT(&self->header, 1);
    } else {
      self = PyObject_New(Native, type);
      if (self == nullptr) throw std::bad_alloc();
    }
    self->weak_references = nullptr;
    new (self->storage.data()) T(std::move(made));
    return &self->header;
  }

  static void destroy(PyObject* object) {
    auto* self = reinterpret_cast<Native*>(object);
    if (self->weak_references != nullptr) PyObject_ClearWeakRefs(object);
    value(object).~T();
    if (keeps_spare && spare == nullptr) {
      spare = self;
    } else {
      PyObject_Free(self);
      Py_DECREF(type);
    }
  }

 private:
#if defined(Py_GIL_DISABLED) || defined(Py_REF_DEBUG)
  static constexpr bool keeps_spare = false;
#else
  static constexpr bool keeps_spare = true;
#endif
  /// The last instance, emptied, for the next result to use again. Guarded by the GIL.
  static inline Native* spare = nullptr;
};

/// Defines the Python type for T, in the manner of py::class_. End with finish().
template <NativeType T>
class NativeClass {
 public:
  /// `fast` lists the methods that bypass pybind11; it must be static and end with an empty entry.
  /// A T whose first member is `vectorcall` is callable through it.
  NativeClass(py::module_& scope, const char* doc, PyMethodDef* fast = nullptr,
              std::vector<PyType_Slot> slots = {}) {
    static std::array<PyMemberDef, 3> members{
        {{"__weaklistoffset__", T_PYSSIZET, offsetof(Native<T>, weak_references), READONLY, nullptr}}};
    unsigned flags = Py_TPFLAGS_DEFAULT;
    if constexpr (requires { &T::vectorcall; }) {
      members[1] = {"__vectorcalloffset__", T_PYSSIZET, offsetof(Native<T>, storage), READONLY, nullptr};
      slots.push_back({Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)});
      flags |= Py_TPFLAGS_HAVE_VECTORCALL;
    }
    if (fast != nullptr) slots.push_back({Py_tp_methods, fast});
    slots.insert(slots.end(), {{Py_tp_doc, const_cast<char*>(doc)},
                               {Py_tp_new, reinterpret_cast<void*>(construct)},
                               {Py_tp_dealloc, reinterpret_cast<void*>(Native<T>::destroy)},
                               {Py_tp_members, members.data()},
                               {0, nullptr}});
    PyType_Spec spec{NativeName<T>::qualified, sizeof(Native<T>), 0, flags, slots.data()};
    type_ = PyType_FromSpec(&spec);
    if (!type_) throw py::error_already_set();
    Native<T>::type = reinterpret_cast<PyTypeObject*>(type_.ptr());
    scope.attr(type_.attr("__name__")) = type_;
  }

  /// `function` returns the T that calling the type gives.
  template <class Function, class... Extra>
  NativeClass& init(Function&& function, const Extra&... extra) {
    factory = py::cpp_function(std::forward<Function>(function), py::name(NativeName<T>::qualified), extra...)
                  .release();
    return *this;
  }

  template <class Function, class... Extra>
  NativeClass& def(const char* name, Function&& function, const Extra&... extra) {
    type_.attr(name) = py::cpp_function(py::method_adaptor<T>(std::forward<Function>(function)),
                                        py::name(name), py::is_method(type_), extra...);
    return *this;
  }

  template <class Function, class... Extra>
  NativeClass& def_static(const char* name, Function&& function, const Extra&... extra) {
    type_.attr(name) =
        py::staticmethod(py::cpp_function(std::forward<Function>(function), py::name(name), extra...));
    return *this;
  }

  template <class Getter>
  NativeClass& property(const char* name, Getter&& getter, const char* doc = "") {
    const py::cpp_function read(py::method_adaptor<T>(std::forward<Getter>(getter)), py::is_method(type_));
    type_.attr(name) =
        py::handle(reinterpret_cast<PyObject*>(&PyProperty_Type))(read, py::none(), py::none(), doc);
    return *this;
  }

  /// Adds `close`, `closed` and the `with` statement.
  NativeClass& closable() {
    static std::array<PyMethodDef, 3> methods{{
        {"close", close, METH_NOARGS,
         "Let go of the resource. It is released, and a failure raised, unless other objects still need it."},
        {"__exit__", close, METH_VARARGS, nullptr},
        {"__enter__", [](PyObject* self, PyObject* /*unused*/) { return Py_NewRef(self); }, METH_NOARGS,
         nullptr},
    }};
    for (PyMethodDef& method : methods) {
      type_.attr(method.ml_name) =
          py::reinterpret_steal<py::object>(PyDescr_NewMethod(Native<T>::type, &method));
    }
    return property("closed", [](const T& self) { return !self; });
  }

  /// Adds `==` and `hash` by `key(value)`, an integer.
  template <class Key>
  NativeClass& identified_by(Key key) {
    def("__hash__", key);
    return def("__eq__", [key](const T& a, const T& b) { return key(a) == key(b); }, py::is_operator());
  }

  /// Freezes the type, which lets the interpreter specialize calls of it.
  void finish() { Native<T>::type->tp_flags |= Py_TPFLAGS_IMMUTABLETYPE; }

 private:
  static PyObject* construct(PyTypeObject* type, PyObject* args, PyObject* keywords) {
    if (factory) return PyObject_Call(factory.ptr(), args, keywords);
    return PyErr_Format(PyExc_TypeError,
                        "%s objects come from other culite objects, and are not made directly",
                        type->tp_name);
  }

  static PyObject* close(PyObject* self, PyObject* /*unused*/) {
    return guarded([self] {
      // Emptied while the GIL is held; the release gives the GIL up.
      T taken = std::move(Native<T>::value(self));
      taken.close();
      Py_RETURN_NONE;
    });
  }

  static inline py::handle factory;
  py::handle type_;
};

/// For a function whose body may block. Its arguments are converted first, with the GIL held.
using Blocking = py::call_guard<WithoutGil>;

/// A raw handle as Python sees it.
inline std::uintptr_t as_integer(const void* handle) { return reinterpret_cast<std::uintptr_t>(handle); }

}  // namespace culite::python

template <culite::python::NativeType T>
class pybind11::detail::type_caster<T> {
  using Native = culite::python::Native<T>;
  static constexpr bool copied = std::is_copy_constructible_v<T> && requires(T object) { object.close(); };

 public:
  static constexpr auto name = const_name(culite::python::NativeName<T>::qualified);

  /// A function works on a copy, so that another thread may close the object while the GIL is released.
  bool load(handle source, bool convert) {
    if (Py_TYPE(source.ptr()) == Native::type) {
      value_ = &Native::value(source.ptr());
      if constexpr (copied) value_ = &copy_.emplace(*value_);
    } else if constexpr (copied) {
      if (auto converted = convert ? culite::python::ImplicitFrom<T>::convert(source) : std::nullopt) {
        value_ = &copy_.emplace(std::move(*converted));
      }
    }
    return value_ != nullptr;
  }

  static handle cast(T value, return_value_policy /*policy*/, handle /*parent*/) {
    return Native::make(std::move(value));
  }

  template <class U>
  using cast_op_type = pybind11::detail::cast_op_type<U>;
  explicit operator T*() { return value_; }
  explicit operator T&() { return *value_; }

 private:
  std::conditional_t<copied, std::optional<T>, std::nullptr_t> copy_{};
  T* value_ = nullptr;
};

#define CULITE_NATIVE(Type, name)                             \
  template <>                                                 \
  struct NativeName<Type> {                                   \
    static constexpr const char qualified[] = "culite." name; \
  }
