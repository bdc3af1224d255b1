#include "compile_cache.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>
#include <string_view>
#include <vector>

#include "culite/nvrtc.hpp"

namespace culite::detail {
namespace {

namespace fs = std::filesystem;

std::string digest(std::string_view bytes) { return std::to_string(std::hash<std::string_view>{}(bytes)); }

/// Each field follows its length, so that no two lists give the same text.
std::string join(const std::vector<std::string>& fields) {
  std::string text;
  for (const auto& field : fields) text.append(std::to_string(field.size())).append(":").append(field);
  return text;
}

/// Empty unless `text` is what join() makes.
std::vector<std::string> split(std::string_view text) {
  std::vector<std::string> fields;
  while (!text.empty()) {
    std::size_t size = 0;
    const auto digits =
        static_cast<std::size_t>(std::from_chars(text.begin(), text.end(), size).ptr - text.begin());
    if (digits == 0 || digits == text.size() || size > text.size() - digits - 1) return {};
    fields.emplace_back(text.substr(digits + 1, size));
    text.remove_prefix(digits + 1 + size);
  }
  return fields;
}

fs::path cache_folder() {
  if (const char* chosen = std::getenv("CULITE_CACHE_DIR")) return chosen;
  if (const char* caches = std::getenv("XDG_CACHE_HOME"); caches != nullptr && *caches == '/')
    return fs::path(caches) / "culite";
  const char* home = std::getenv("HOME");
  return home != nullptr && *home == '/' ? fs::path(home) / ".cache" / "culite" : fs::path();
}

/// Errs towards yes: wherever the word stands, the name of a given header must follow.
bool may_include_files(std::string spliced, const CompileOptions& options) {
  std::erase(spliced, '\r');
  for (std::size_t at = spliced.find("\\\n"); at != std::string::npos; at = spliced.find("\\\n", at))
    spliced.erase(at, 2);
  const std::string_view text = spliced;
  constexpr std::string_view word = "include";
  for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    const std::string_view rest =
        text.substr(std::min(text.find_first_not_of(" \t", at + word.size()), text.size()));
    if (!rest.starts_with('<') && !rest.starts_with('"')) return true;
    if (!options.headers.contains(std::string(rest.substr(1, rest.find_first_of(">\"", 1) - 1)))) return true;
  }
  return false;
}

bool may_read_files(const std::string& source, const CompileOptions& options) {
  const auto names_a_file = [](const std::string& option) {
    return option.starts_with("-I") || option.find("include") != std::string::npos ||
           option.find("pch") != std::string::npos;
  };
  return may_include_files(source, options) ||
         std::any_of(options.options.begin(), options.options.end(), names_a_file) ||
         std::any_of(options.headers.begin(), options.headers.end(),
                     [&](const auto& header) { return may_include_files(header.second, options); });
}

/// NVRTC tells no patch level, so the file's size and time stand for it.
std::string compiler_identity() {
  const nvrtc::Api& api = nvrtc::api();
  int major = 0;
  int minor = 0;
  nvrtc::check(api.nvrtcVersion(&major, &minor), "nvrtcVersion");
  std::error_code ignored;
  return join({std::to_string(major), std::to_string(minor), std::to_string(fs::file_size(api.path, ignored)),
               std::to_string(fs::last_write_time(api.path, ignored).time_since_epoch().count())});
}

std::vector<std::string> flatten(const std::map<std::string, std::string>& map) {
  std::vector<std::string> fields;
  for (const auto& [key, value] : map) fields.insert(fields.end(), {key, value});
  return fields;
}

}  // namespace

std::optional<CacheEntry> CacheEntry::of(const std::string& source, const CompileOptions& options) {
  const fs::path folder = cache_folder();
  if (!options.cache || folder.empty() || may_read_files(source, options)) return std::nullopt;
  std::string key =
      join({"culite-1", compiler_identity(), source, options.name, options.architecture,
            join(options.options), join(flatten(options.headers)), join(options.name_expressions),
            std::to_string(static_cast<int>(options.format)), options.relocatable ? "1" : "0"});
  const fs::path file = folder / digest(key);
  return CacheEntry(file, std::move(key));
}

std::optional<Image> CacheEntry::read() const {
  std::ostringstream contents;
  contents << std::ifstream(file_, std::ios::binary).rdbuf();
  const auto outer = split(contents.str());
  if (outer.size() != 2 || outer[0] != digest(outer[1])) return std::nullopt;
  const auto fields = split(outer[1]);
  if (fields.size() != 5 || fields[0] != key_) return std::nullopt;
  Image image{fields[1], fields[2], fields[3]};
  const auto names = split(fields[4]);
  for (std::size_t i = 0; i + 1 < names.size(); i += 2) image.names[names[i]] = names[i + 1];
  return image;
}

void CacheEntry::write(const Image& image) const {
  const std::string body = join({key_, image.code, image.ptx, image.log, join(flatten(image.names))});
  std::error_code ignored;
  // The entries hold source code, and are run as they are: they are this user's alone.
  if (fs::create_directories(file_.parent_path(), ignored))
    fs::permissions(file_.parent_path(), fs::perms::owner_all, ignored);
  const fs::path partial = file_.string() + "." + std::to_string(std::random_device{}()) + ".partial";
  std::ofstream out(partial, std::ios::binary);
  out << join({digest(body), body});
  out.close();
  if (out) fs::rename(partial, file_, ignored);
  fs::remove(partial, ignored);
}

}  // namespace culite::detail
