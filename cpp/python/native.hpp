#pragma once

// Python types that hold their C++ value inline. An instance of a py::class_ keeps its value in a
// second heap block and is entered in a global map, which costs over 100 ns to create and a further
// cache miss for each argument of a launch.

#include <pybind11/pybind11.h>

#include <array>
#include <cstddef>
#include <new>
#include <optional>
#include <utility>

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
concept SharedHandle = std::is_copy_constructible_v<T> && requires(T object) { object.close(); };

template <class T>
struct Uses {};

/// The copy that calls work on, which closing leaves alone while there are any. One copy serves
/// them all, as counting under the GIL is cheaper than a copy's atomic count.
template <SharedHandle T>
struct Uses<T> {
  std::size_t count = 0;
  T copy;
};

template <class T>
struct Native {
  static_assert(alignof(T) <= 16, "Python aligns objects no further");

  PyObject header;
  alignas(T) std::array<std::byte, sizeof(T)> storage;
  PyObject* weak_references;
  alignas(Uses<T>) std::array<std::byte, sizeof(Uses<T>)> use_storage;

  static inline PyTypeObject* type = nullptr;

  /// `object` must be of `type`, which cannot be subclassed.
  static T& value(PyObject* object) noexcept {
    return *std::launder(reinterpret_cast<T*>(reinterpret_cast<Native*>(object)->storage.data()));
  }

  Uses<T>& uses() noexcept { return *std::launder(reinterpret_cast<Uses<T>*>(use_storage.data())); }

  /// Empties the object while the GIL is held, and then releases, which gives the GIL up.
  static void close(PyObject* object) {
    if (!value(object)) return;
    T taken = std::move(value(object));
    if constexpr (SharedHandle<T>) {
      if (auto& calls = reinterpret_cast<Native*>(object)->uses(); calls.count == 0) calls.copy = {};
    }
    taken.close();
  }

  /// Returns a new reference. Throws std::bad_alloc.
  static PyObject* make(T&& made) {
    Native* self = std::exchange(spare, nullptr);
    if (self != nullptr) {
      Py_SET_REFCNT(&self->header, 1);
    } else {
      self = PyObject_New(Native, type);
      if (self == nullptr) throw std::bad_alloc();
    }
    self->weak_references = nullptr;
    new (self->use_storage.data()) Uses<T>;
    new (self->storage.data()) T(std::move(made));
    return &self->header;
  }

  static void destroy(PyObject* object) {
    auto* self = reinterpret_cast<Native*>(object);
    if (self->weak_references != nullptr) PyObject_ClearWeakRefs(object);
    self->uses().~Uses();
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

/// An object's value for the length of a call, even if another thread closes the object meanwhile.
/// Needs the GIL to begin and end.
template <class T>
class InUse {
 public:
  InUse() = default;
  InUse(const InUse&) = delete;
  InUse& operator=(const InUse&) = delete;
  ~InUse() {
    if constexpr (SharedHandle<T>) {
      if (held_ != nullptr && --held_->uses().count == 0 && !Native<T>::value(&held_->header)) [[unlikely]] {
        release();
      }
    }
  }

  /// `object` must outlive this.
  [[gnu::always_inline]] T& hold(PyObject* object) {
    T& value = Native<T>::value(object);
    if constexpr (SharedHandle<T>) {
      if (!value) [[unlikely]] {
        return value;
      }
      held_ = reinterpret_cast<Native<T>*>(object);
      if (!held_->uses().copy) [[unlikely]] {
        held_->uses().copy = value;
      }
      ++held_->uses().count;
      return held_->uses().copy;
    }
    return value;
  }

 private:
  /// Emptied while the GIL is held; the release gives the GIL up.
  [[gnu::noinline]] void release() noexcept { const T last = std::move(held_->uses().copy); }

  Native<T>* held_ = nullptr;
};

/// A raw handle as Python sees it.
inline std::uintptr_t as_integer(const void* handle) { return reinterpret_cast<std::uintptr_t>(handle); }

}  // namespace culite::python

template <culite::python::NativeType T>
class pybind11::detail::type_caster<T> {
  using Native = culite::python::Native<T>;
  static constexpr bool converts = culite::python::SharedHandle<T>;

 public:
  static constexpr auto name = const_name(culite::python::NativeName<T>::qualified);

  bool load(handle source, bool convert) {
    if (Py_TYPE(source.ptr()) == Native::type) {
      value_ = &use_.hold(source.ptr());
    } else if constexpr (converts) {
      if (auto converted = convert ? culite::python::ImplicitFrom<T>::convert(source) : std::nullopt) {
        value_ = &converted_.emplace(std::move(*converted));
      }
    }
    return value_ != nullptr;
  }

  static handle cast(T&& value, return_value_policy /*policy*/, handle /*parent*/) {
    return Native::make(std::move(value));
  }
  static handle cast(const T& value, return_value_policy /*policy*/, handle /*parent*/) {
    return Native::make(T(value));
  }

  template <class U>
  using cast_op_type = pybind11::detail::cast_op_type<U>;
  explicit operator T*() { return value_; }
  explicit operator T&() { return *value_; }

 private:
  culite::python::InUse<T> use_;
  std::conditional_t<converts, std::optional<T>, std::nullptr_t> converted_{};
  T* value_ = nullptr;
};

#define CULITE_NATIVE(Type, name)                             \
  template <>                                                 \
  struct NativeName<Type> {                                   \
    static constexpr const char qualified[] = "culite." name; \
  }
