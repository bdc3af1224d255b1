#include "culite/parameter.hpp"

#include <array>
#include <charconv>

#include "culite/error.hpp"
#include "culite/kernel.hpp"

namespace culite {
namespace {

std::string argument(const Signature& signature, std::size_t index) {
  return signature.name + ": argument " + std::to_string(index + 1) + " is ";
}

}  // namespace

bool accepts(const Parameter& parameter, const Parameter& given) {
  if (given.size != parameter.size) return false;
  if (parameter.kind == ParameterKind::unknown || given.kind == parameter.kind) return true;
  // CUdeviceptr is an unsigned integer, on either side.
  const auto is_address = [](const Parameter& type) {
    return type.size == 8 &&
           (type.kind == ParameterKind::pointer || type.kind == ParameterKind::unsigned_integer);
  };
  if (is_address(parameter) && is_address(given)) return true;
  return parameter.kind == ParameterKind::integer && given.kind != ParameterKind::floating &&
         given.kind != ParameterKind::aggregate;
}

std::string Parameter::describe() const {
  const std::string bits = std::to_string(size * 8) + "-bit ";
  switch (kind) {
    case ParameterKind::integer: return bits + (size == 8 ? "integer or pointer" : "integer");
    case ParameterKind::signed_integer: return bits + "signed integer";
    case ParameterKind::unsigned_integer: return bits + "unsigned integer";
    case ParameterKind::boolean: return "bool";
    case ParameterKind::floating: return bits + "float";
    case ParameterKind::pointer: return "pointer";
    case ParameterKind::aggregate: return std::to_string(size) + "-byte struct";
    case ParameterKind::unknown: break;
  }
  return std::to_string(size) + "-byte";
}

void Signature::refuse(std::size_t index, const std::string& what) const {
  throw ArgumentError(argument(*this, index) + what + ", which its " + parameters[index].describe() +
                      " parameter does not take");
}

void Signature::refuse_range(std::size_t index, const std::string& value) const {
  throw ArgumentRangeError(argument(*this, index) + value + ", which does not fit its " +
                           parameters[index].describe() + " parameter");
}

void Signature::refuse_count(std::size_t given) const {
  throw ArgumentError(name + " takes " + std::to_string(parameters.size()) +
                      (parameters.size() == 1 ? " argument, not " : " arguments, not ") +
                      std::to_string(given));
}

void Signature::refuse_closed(std::size_t index) const {
  throw ClosedError(argument(*this, index) + "a closed buffer");
}

namespace detail {

std::string describe_number(double value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

void check_declaration(const Signature& signature, std::span<const Parameter> declared, bool same_offsets) {
  if (declared.size() != signature.parameters.size()) signature.refuse_count(declared.size());
  for (std::size_t i = 0; i < declared.size(); ++i) {
    const Parameter& actual = signature.parameters[i];
    if (!accepts(actual, declared[i])) signature.refuse(i, "declared as " + declared[i].describe());
    if (same_offsets && declared[i].offset != actual.offset) {
      throw ArgumentError(argument(signature, i) + "at offset " + std::to_string(declared[i].offset) +
                          " as declared, but at " + std::to_string(actual.offset) +
                          " in the kernel: give its type the same alignment on both sides");
    }
  }
}

}  // namespace detail
}  // namespace culite
