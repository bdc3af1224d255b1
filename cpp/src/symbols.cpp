#include "symbols.hpp"

#include <algorithm>

#include "culite/error.hpp"
#include "signatures.hpp"
#include "type_names.hpp"

namespace culite::detail {
namespace {

// Each of these takes over what it is told, unless it is of another kernel.

void merge(Signature& signature, const std::vector<PtxParameter>& described) {
  std::vector<Parameter>& parameters = signature.parameters;
  const auto fits = [](const Parameter& a, const PtxParameter& b) { return b.size == 0 || a.size == b.size; };
  if (!std::equal(parameters.begin(), parameters.end(), described.begin(), described.end(), fits)) return;
  for (std::size_t i = 0; i < parameters.size(); ++i) parameters[i].kind = described[i].kind;
}

void merge(Signature& signature, std::string_view types) {
  const std::vector<Parameter> described = read_type_list(types, Author::compiler);
  std::vector<Parameter>& parameters = signature.parameters;
  const auto fits = [](const Parameter& a, const Parameter& b) { return b.size == 0 || a.size == b.size; };
  if (!std::equal(parameters.begin(), parameters.end(), described.begin(), described.end(), fits)) return;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const Parameter& type = described[i];
    if (type.kind != ParameterKind::unknown) parameters[i].kind = type.kind;
    parameters[i].element = type.element;
    parameters[i].to_const = type.to_const;
  }
  signature.types = split_type_list(types);
}

}  // namespace

std::string readable(const std::string& symbol) {
  const auto demangled = demangle(symbol);
  return demangled ? demangled->name : symbol;
}

Symbols::Symbols(const Image& image)
    : ptx_(is_ptx(image.code) ? image.code : image.ptx), expressions_(image.names) {}

const PtxKernels& Symbols::kernels() const {
  const std::scoped_lock lock{mutex_};
  if (!ptx_.empty()) {
    kernels_ = read_ptx_kernels(ptx_);
    signatures_ = read_signatures(ptx_);
    std::string().swap(ptx_);
  }
  return kernels_;
}

std::string Symbols::symbol_of(const std::string& name) const {
  if (const auto found = expressions_.find(name); found != expressions_.end()) return found->second;
  if (kernels().contains(name)) return name;
  std::string match;
  for (const auto& [symbol, parameters] : kernels()) {
    if (readable(symbol) != name) continue;
    if (!match.empty())
      throw ArgumentError(
          std::string(name).append(" is overloaded: ask for ").append(match).append(" or ").append(symbol));
    match = symbol;
  }
  return match.empty() ? name : match;
}

void Symbols::add_kinds(const std::string& symbol, Signature& signature) const {
  if (const auto found = kernels().find(symbol); found != kernels().end()) merge(signature, found->second);
  // The types know more than PTX: signs, bools, and what pointers point to.
  if (const auto noted = signatures_.find(symbol); noted != signatures_.end()) {
    merge(signature, noted->second);
  } else if (const auto demangled = demangle(symbol)) {
    merge(signature, demangled->parameters);
  }
}

std::string Symbols::describe_missing(const std::string& name) const {
  std::string known;
  for (const auto& [symbol, parameters] : kernels())
    known.append(known.empty() ? "" : ", ").append(readable(symbol));
  return "no kernel \"" + name + "\"" + (known.empty() ? "" : " among " + known);
}

}  // namespace culite::detail
