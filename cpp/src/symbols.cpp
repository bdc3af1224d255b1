#include "symbols.hpp"

#include <algorithm>

namespace culite::detail {

Symbols::Symbols(const Image& image)
    : kernels_(read_ptx_kernels(is_ptx(image.code) ? image.code : image.ptx)) {}

void Symbols::add_kinds(const std::string& symbol, Signature& signature) const {
  const auto found = kernels_.find(symbol);
  if (found == kernels_.end()) return;
  auto& parameters = signature.parameters;
  const auto& declared = found->second;
  // PTX that belongs to other code says nothing about this kernel.
  if (!std::equal(parameters.begin(), parameters.end(), declared.begin(), declared.end(),
                  [](const Parameter& a, const PtxParameter& b) { return a.size == b.size; })) {
    return;
  }
  for (std::size_t i = 0; i < parameters.size(); ++i) parameters[i].kind = declared[i].kind;
}

std::string Symbols::describe_missing(const std::string& name) const {
  std::string known;
  for (const auto& [symbol, parameters] : kernels_) known.append(known.empty() ? "" : ", ").append(symbol);
  return "no kernel \"" + name + "\"" + (known.empty() ? "" : " among " + known);
}

}  // namespace culite::detail
