#include "image.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <string_view>

#include "device.hpp"
#include "ptx.hpp"
#include "state.hpp"

namespace null_driver {
namespace {

template <class T>
T read(const char* bytes, std::size_t offset) {
  T value;
  std::memcpy(&value, bytes + offset, sizeof value);
  return value;
}

/// A kernel's .nv.info section is a list of records: a format byte, an attribute byte, and 16 bits
/// that are the value or, in format 4, the length of the value that follows.
std::vector<ParameterSlot> read_parameters(const char* info, std::size_t size) {
  constexpr unsigned sized_format = 4;
  constexpr unsigned parameter = 0x17;
  constexpr unsigned large_parameter = 0x45;  // in kernels with more than 4 KiB of parameters
  std::vector<ParameterSlot> slots;
  for (std::size_t at = 0; at + 4 <= size;) {
    const unsigned attribute = read<std::uint8_t>(info, at + 1);
    const std::size_t length =
        read<std::uint8_t>(info, at) == sized_format ? read<std::uint16_t>(info, at + 2) : 0;
    at += 4;
    if (length == 12 && (attribute == parameter || attribute == large_parameter)) {
      const std::size_t index = read<std::uint16_t>(info, at + 4);
      const auto word = read<std::uint32_t>(info, at + 8);
      if (slots.size() <= index) slots.resize(index + 1);
      slots[index] = {read<std::uint16_t>(info, at + 6),
                      attribute == parameter ? word >> 18U : word & 0xffffU};
    }
    at += length;
  }
  return slots;
}

class Cubin {
 public:
  explicit Cubin(const char* bytes) : bytes_(bytes), header_(read<Elf64_Ehdr>(bytes, 0)) {
    require(header_.e_machine == EM_CUDA, CUDA_ERROR_INVALID_IMAGE);
    // From ABI version 8 on, the architecture is the second byte of the flags.
    const unsigned architecture =
        (header_.e_flags >> (header_.e_ident[EI_ABIVERSION] >= 8 ? 8U : 0U)) & 0xffU;
    require(architecture == limits::architecture, CUDA_ERROR_NO_BINARY_FOR_GPU);
  }

  [[nodiscard]] ImageContents contents() const {
    ImageContents found;
    std::map<std::string, Elf64_Shdr> sections;
    for (std::size_t i = 0; i < header_.e_shnum; ++i) {
      sections[text(header_.e_shstrndx, section(i).sh_name)] = section(i);
    }
    const Elf64_Shdr symbols = sections[".symtab"];
    for (std::size_t at = 0; at < symbols.sh_size; at += sizeof(Elf64_Sym)) {
      const auto symbol = read<Elf64_Sym>(bytes_, symbols.sh_offset + at);
      const std::string name = text(symbols.sh_link, symbol.st_name);
      if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx >= header_.e_shnum) continue;
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && (symbol.st_other & entry_flag) != 0) {
        const Elf64_Shdr info = sections[".nv.info." + name];
        found.kernels[name] = read_parameters(bytes_ + info.sh_offset, info.sh_size);
        // The section starts with the bytes that the driver reserves.
        const auto shared = static_cast<int>(sections[".nv.shared." + name].sh_size);
        found.static_shared_memory[name] = std::max(0, shared - limits::reserved_shared_memory);
      } else if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_size > 0) {
        found.globals[name] = initial_value(symbol);
      }
    }
    return found;
  }

 private:
  static constexpr unsigned entry_flag = 0x10;

  [[nodiscard]] Elf64_Shdr section(std::size_t index) const {
    return read<Elf64_Shdr>(bytes_, header_.e_shoff + index * header_.e_shentsize);
  }
  [[nodiscard]] std::string text(std::size_t table, std::size_t offset) const {
    return bytes_ + section(table).sh_offset + offset;
  }
  [[nodiscard]] std::vector<std::byte> initial_value(const Elf64_Sym& symbol) const {
    std::vector<std::byte> value(symbol.st_size);
    if (const Elf64_Shdr home = section(symbol.st_shndx); home.sh_type != SHT_NOBITS) {
      std::memcpy(value.data(), bytes_ + home.sh_offset + symbol.st_value, value.size());
    }
    return value;
  }

  const char* bytes_;
  Elf64_Ehdr header_;
};

ImageContents read_ptx(std::string_view ptx) {
  // Parameters are aligned by their address in the constant bank, and start here on sm_90.
  constexpr std::uint32_t base = 0x210;
  ImageContents found;
  for (const auto& [name, parameters] : culite::detail::read_ptx_kernels(ptx)) {
    auto& slots = found.kernels[name];
    std::uint32_t end = base;
    for (const auto& parameter : parameters) {
      const std::uint32_t start = (end + parameter.alignment - 1) / parameter.alignment * parameter.alignment;
      slots.push_back({start - base, parameter.size});
      end = start + parameter.size;
    }
  }
  return found;
}

}  // namespace

ImageContents read_image(const void* image) {
  require(image != nullptr);
  const auto* bytes = static_cast<const char*>(image);
  if (std::strncmp(bytes, ELFMAG, SELFMAG) == 0) return Cubin{bytes}.contents();
  require(culite::detail::is_ptx(bytes), CUDA_ERROR_INVALID_IMAGE);
  return read_ptx(bytes);
}

}  // namespace null_driver
