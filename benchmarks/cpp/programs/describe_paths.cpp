// The build runs this to write paths.json, from which the harness learns of the C++ paths without
// loading one. The worker's native_path.py reads it. Usage: describe_paths FILE
#include <algorithm>
#include <array>
#include <cstdio>
#include <exception>
#include <fstream>

#include "support/known_paths.hpp"

namespace launchbench {
namespace {

std::string text(const std::string& plain) {
  std::string escaped;
  for (const char letter : plain) {
    if (letter == '"' || letter == '\\') escaped += '\\';
    escaped += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
  }
  return '"' + escaped + '"';
}

std::string text_or_null(const std::string& plain) { return plain.empty() ? "null" : text(plain); }
std::string boolean(bool value) { return value ? "true" : "false"; }

std::string enclosed(char open, const std::vector<std::string>& items, const char* separator, char close) {
  std::string all(1, open);
  for (const std::string& item : items) all.append(all.size() == 1 ? "" : separator).append(item);
  return all + close;
}

std::string list(const std::vector<std::string>& items) { return enclosed('[', items, ", ", ']'); }

std::string hex(std::uint32_t colour) {
  std::array<char, 8> digits{};
  std::snprintf(digits.data(), digits.size(), "#%06x", colour & 0xffffffU);
  return text(digits.data());
}

std::string describe(const KnownPath& path, bool is_baseline) {
  std::vector<std::string> names;
  for (const Case& which : cases()) {
    if (has_case(path, which)) names.push_back(text(which.name));
  }
  const std::map<std::string, std::string> fields{
      {"name", text(path.name)},
      {"summary", text(path.summary)},
      {"cases", list(names)},
      {"is_baseline", boolean(is_baseline)},
      {"unavailable", text_or_null(path.unavailable)},
      {"needs_gpu", boolean(has_need(path, Need::gpu))},
      {"needs_runtime", boolean(has_need(path, Need::cudart))},
      {"needs_culite", boolean(has_need(path, Need::culite))},
      {"packs_arguments", boolean(path.packs_arguments)},
      {"replays", boolean(path.replays)},
      {"cache_variable", text_or_null(path.cache_variable)},
      {"colour", path.colour ? list({hex(path.colour->light), hex(path.colour->dark)}) : "null"},
      {"marker", path.marker ? text(std::string(1, *path.marker)) : "null"}};
  std::vector<std::string> members;
  members.reserve(fields.size());
  for (const auto& [key, value] : fields) members.push_back(text(key) + ": " + value);
  return enclosed('{', members, ",\n ", '}');
}

std::string describe_all() {
  const std::vector<const KnownPath*> baselines = known_paths();
  add_other_paths();
  std::vector<std::string> all;
  for (const KnownPath* path : known_paths())
    all.push_back(describe(*path, std::count(baselines.begin(), baselines.end(), path) != 0));
  return enclosed('[', all, ",\n", ']') + '\n';
}

}  // namespace
}  // namespace launchbench

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw std::runtime_error("usage: describe_paths FILE");
    const std::string json = launchbench::describe_all();
    if (!(std::ofstream(argv[1]) << json << std::flush))
      throw std::runtime_error("the file cannot be written");
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
