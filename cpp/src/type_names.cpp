#include "type_names.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <memory>
#include <sstream>

namespace culite::detail {
namespace {

using Kind = ParameterKind;

int nesting_change(char c) {
  return static_cast<int>(c == '<' || c == '(' || c == '[' || c == '{') -
         static_cast<int>(c == '>' || c == ')' || c == ']' || c == '}');
}

/// Without template arguments, in which a star does not make the type a pointer.
std::string outside_templates(std::string_view type) {
  std::string outside;
  int depth = 0;
  for (const char c : type) {
    depth += static_cast<int>(c == '<');
    if (depth == 0) outside += c;
    depth -= static_cast<int>(c == '>');
  }
  return outside;
}

Parameter read_type(std::string_view text) {
  // The sign of a plain char differs between platforms.
  static const std::map<std::string, std::pair<std::uint32_t, Kind>> named{
      {"bool", {1, Kind::boolean}},
      {"char", {1, Kind::integer}},
      {"float", {4, Kind::floating}},
      {"double", {8, Kind::floating}},
      {"short", {2, Kind::signed_integer}},
      {"", {4, Kind::signed_integer}},
      {"long", {8, Kind::signed_integer}},
      {"longlong", {8, Kind::signed_integer}},
      {"int8_t", {1, Kind::signed_integer}},
      {"uint8_t", {1, Kind::unsigned_integer}},
      {"int16_t", {2, Kind::signed_integer}},
      {"uint16_t", {2, Kind::unsigned_integer}},
      {"int32_t", {4, Kind::signed_integer}},
      {"uint32_t", {4, Kind::unsigned_integer}},
      {"int64_t", {8, Kind::signed_integer}},
      {"uint64_t", {8, Kind::unsigned_integer}},
      {"ptrdiff_t", {8, Kind::signed_integer}},
      {"size_t", {8, Kind::unsigned_integer}}};

  const std::string type = outside_templates(text);
  if (type.find_first_of("*&") != std::string::npos) return {.size = 8, .kind = Kind::pointer};
  std::string base;
  std::optional<Kind> sign;
  bool is_int = false;
  std::istringstream words{type};
  for (std::string word; words >> word;) {
    if (word == "signed" || word == "unsigned") {
      sign = word == "signed" ? Kind::signed_integer : Kind::unsigned_integer;
    } else if (word == "int") {
      is_int = true;
    } else if (word != "const" && word != "volatile") {
      const std::string longer = base + (word.starts_with("std::") ? word.substr(5) : word);
      // A word that follows a whole built-in type is the parameter's name.
      if (named.contains(longer) || word == "__int128" || (base.empty() && !sign && !is_int)) base = longer;
    }
  }
  const auto found = named.find(base);
  if (found == named.end() || (base.empty() && !sign && !is_int)) return {};
  return {.size = found->second.first, .kind = sign.value_or(found->second.second)};
}

}  // namespace

std::vector<Parameter> read_type_list(std::string_view types) {
  std::vector<Parameter> parameters;
  if (types == "void" || types.find_first_not_of(' ') == std::string_view::npos) return parameters;
  int depth = 0;
  std::size_t start = 0;
  for (std::size_t i = 0; i <= types.size(); ++i) {
    if (i == types.size() || (types[i] == ',' && depth == 0)) {
      parameters.push_back(read_type(types.substr(start, i - start)));
      start = i + 1;
    } else {
      depth += nesting_change(types[i]);
    }
  }
  return parameters;
}

std::optional<Demangled> demangle(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return std::nullopt;
  const std::unique_ptr<char, void (*)(void*)> owned{
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free};
  if (!owned) return std::nullopt;
  std::string_view text = owned.get();
  if (text.starts_with("void ")) text.remove_prefix(5);
  if (!text.ends_with(')')) return Demangled{std::string(text), ""};
  // The parameter list is the last balanced pair of parentheses.
  std::size_t open = text.size();
  int depth = 0;
  do {
    --open;
    depth += static_cast<int>(text[open] == ')') - static_cast<int>(text[open] == '(');
  } while (depth != 0 && open != 0);
  return Demangled{std::string(text.substr(0, open)),
                   std::string(text.substr(open + 1, text.size() - open - 2))};
}

}  // namespace culite::detail
