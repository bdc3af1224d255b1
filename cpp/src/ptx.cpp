#include "ptx.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

namespace culite::detail {
namespace {

/// Splits PTX into words and single punctuation marks, passing over comments and strings.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : rest_(text) {}

  /// Empty at the end.
  std::string_view next() {
    skip_space();
    if (rest_.empty()) return {};
    std::size_t length = 1;
    if (rest_[0] == '.' || in_word(rest_[0])) {
      while (length < rest_.size() && in_word(rest_[length])) ++length;
    }
    const std::string_view token = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return token;
  }

 private:
  static bool in_word(char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$';
  }

  bool skip(std::string_view open, std::string_view close) {
    if (!rest_.starts_with(open)) return false;
    const std::size_t end = rest_.find(close, open.size());
    rest_.remove_prefix(end == std::string_view::npos ? rest_.size() : end + close.size());
    return true;
  }

  void skip_space() {
    do {
      rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    } while (skip("//", "\n") || skip("/*", "*/") || skip("\"", "\""));
  }

  std::string_view rest_;
};

std::uint32_t number(std::string_view text) {
  std::uint32_t value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

/// Takes in a type such as ".u32". ".b32" is any 32 bits, so it tells only the size.
void read_type(std::string_view token, PtxParameter& parameter) {
  if (token.size() < 3 || token[0] != '.' ||
      std::string_view("usfb").find(token[1]) == std::string_view::npos) {
    return;
  }
  const std::uint32_t bytes = number(token.substr(2)) / 8;
  if (bytes == 0) return;
  parameter.size = bytes;
  parameter.alignment = std::max(parameter.alignment, bytes);
  if (token[1] != 'b') parameter.kind = token[1] == 'f' ? ParameterKind::floating : ParameterKind::integer;
}

std::vector<PtxParameter> read_parameters(Tokens& tokens) {
  std::vector<PtxParameter> parameters;
  for (auto token = tokens.next(); !token.empty() && token != ")"; token = tokens.next()) {
    if (token == ".param") parameters.emplace_back();
    if (parameters.empty()) continue;
    PtxParameter& parameter = parameters.back();
    if (token == ".ptr") {
      parameter.kind = ParameterKind::pointer;
    } else if (token == ".align") {
      // After ".ptr" it is the alignment of what is pointed to.
      const std::uint32_t alignment = number(tokens.next());
      if (parameter.kind != ParameterKind::pointer) parameter.alignment = std::max(alignment, 1U);
    } else if (token == "[") {
      parameter.size *= number(tokens.next());
      parameter.kind = ParameterKind::aggregate;
    } else {
      read_type(token, parameter);
    }
  }
  return parameters;
}

}  // namespace

bool is_ptx(std::string_view code) { return Tokens{code}.next() == ".version"; }

PtxKernels read_ptx_kernels(std::string_view ptx) {
  PtxKernels kernels;
  Tokens tokens{ptx};
  for (auto token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (token != ".entry") continue;
    const std::string name{tokens.next()};
    kernels[name] = tokens.next() == "(" ? read_parameters(tokens) : std::vector<PtxParameter>{};
  }
  return kernels;
}

}  // namespace culite::detail
