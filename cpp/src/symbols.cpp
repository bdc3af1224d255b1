#include "symbols.hpp"

#include <algorithm>

#include "culite/error.hpp"
#include "type_names.hpp"

namespace culite::detail {
namespace {

/// Takes over the kinds of `described`, unless it is of another kernel. Size 0 matches any.
template <class Described>
void merge_kinds(std::vector<Parameter>& parameters, const std::vector<Described>& described) {
  if (!std::equal(parameters.begin(), parameters.end(), described.begin(), described.end(),
                  [](const Parameter& a, const Described& b) { return b.size == 0 || a.size == b.size; })) {
    return;
  }
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (described[i].kind != ParameterKind::unknown) parameters[i].kind = described[i].kind;
  }
}

std::string readable(const std::string& symbol) {
  const auto demangled = demangle(symbol);
  return demangled ? demangled->name : symbol;
}

}  // namespace

Symbols::Symbols(const Image& image)
    : ptx_(is_ptx(image.code) ? image.code : image.ptx), expressions_(image.names) {}

const PtxKernels& Symbols::kernels() const {
  const std::scoped_lock lock{mutex_};
  if (!ptx_.empty()) {
    kernels_ = read_ptx_kernels(ptx_);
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
  if (const auto found = kernels().find(symbol); found != kernels().end())
    merge_kinds(signature.parameters, found->second);
  // A mangled name knows more than PTX: signs, bools and pointers.
  if (const auto demangled = demangle(symbol))
    merge_kinds(signature.parameters, read_type_list(demangled->parameters));
}

std::string Symbols::describe_missing(const std::string& name) const {
  std::string known;
  for (const auto& [symbol, parameters] : kernels())
    known.append(known.empty() ? "" : ", ").append(readable(symbol));
  return "no kernel \"" + name + "\"" + (known.empty() ? "" : " among " + known);
}

}  // namespace culite::detail
