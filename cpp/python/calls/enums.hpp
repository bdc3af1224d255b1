#pragma once

#include <pybind11/pybind11.h>

#include "culite/buffer.hpp"
#include "culite/image.hpp"
#include "interpreter/lazy.hpp"

namespace culite::python {

/// Converts to and from the class `Name` of culite.enums, which is imported at first use.
template <class Enum, detail::Literal Name>
class EnumCaster {
 public:
  static constexpr auto name = pybind11::detail::const_name(Name.text);

  bool load(pybind11::handle source, bool /*convert*/) {
    if (!pybind11::type::handle_of(source).is(type())) return false;
    value_ = static_cast<Enum>(source.attr("value").cast<int>());
    return true;
  }

  static pybind11::handle cast(Enum value, pybind11::return_value_policy /*policy*/,
                               pybind11::handle /*parent*/) {
    return type()(static_cast<int>(value)).release();
  }

  template <class>
  using cast_op_type = Enum;
  explicit operator Enum() const { return value_; }

 private:
  static pybind11::handle type() {
    static constinit Lazy known;
    return known.get([] { return pybind11::getattr(pybind11::module_::import("culite.enums"), Name.text); });
  }

  Enum value_{};
};

}  // namespace culite::python

template <>
class pybind11::detail::type_caster<culite::MemoryKind>
    : public culite::python::EnumCaster<culite::MemoryKind, "MemoryKind"> {};

template <>
class pybind11::detail::type_caster<culite::ImageFormat>
    : public culite::python::EnumCaster<culite::ImageFormat, "ImageFormat"> {};

template <>
class pybind11::detail::type_caster<culite::Until>
    : public culite::python::EnumCaster<culite::Until, "Until"> {};
