#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "culite/compile.hpp"

namespace culite::detail {

/// The place in the disk cache of one compilation.
///
/// An entry holds its whole key and a checksum, and appears by a rename. So processes need no lock,
/// and a damaged or colliding entry is only a miss. A cache that cannot be written is no error.
class CacheEntry {
 public:
  /// Empty where the cache is off, or the result could depend on files.
  static std::optional<CacheEntry> of(const std::string& source, const CompileOptions& options);

  [[nodiscard]] std::optional<Image> read() const;
  void write(const Image& image) const;

 private:
  CacheEntry(std::filesystem::path file, std::string key) : file_(std::move(file)), key_(std::move(key)) {}

  std::filesystem::path file_;
  std::string key_;
};

}  // namespace culite::detail
