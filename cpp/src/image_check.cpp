#include "image_check.hpp"

#include <elf.h>

#include <algorithm>
#include <cstdint>
#include <string>

#include "culite/error.hpp"

namespace culite::detail {
namespace {

struct FatbinHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_size;
  std::uint64_t body_size;
};

/// What is missing of a short header reads as zero.
template <class Header>
Header header_of(std::string_view code) {
  Header header{};
  code.copy(reinterpret_cast<char*>(&header), sizeof header);
  return header;
}

std::uint64_t stated_size(std::string_view code) {
  if (code.starts_with(ELFMAG)) {
    const auto elf = header_of<Elf64_Ehdr>(code);
    return std::max({std::uint64_t{sizeof elf}, elf.e_shoff + std::uint64_t{elf.e_shnum} * elf.e_shentsize,
                     elf.e_phoff + std::uint64_t{elf.e_phnum} * elf.e_phentsize});
  }
  const auto fatbin = header_of<FatbinHeader>(code);
  return fatbin.magic == 0xba55ed50 ? sizeof fatbin + fatbin.body_size : 0;
}

}  // namespace

bool is_lto_ir(std::string_view code) {
  return code.starts_with("\xed\x43\x4e\x7f") || code.starts_with("BC\xc0\xde");
}

void check_whole(std::string_view code) {
  if (code.empty()) throw ArgumentError("cannot load an empty image");
  if (const std::uint64_t size = stated_size(code); size > code.size()) {
    throw ArgumentError("the image is cut short: it has " + std::to_string(code.size()) +
                        " bytes of at least " + std::to_string(size));
  }
}

}  // namespace culite::detail
