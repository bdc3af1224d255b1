#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include "state.hpp"

namespace null_driver {

/// Owns a file descriptor. Memory that is mapped twice, or in two processes, lives in a file.
class File {
 public:
  /// Fails with `status` for a negative descriptor.
  File(int descriptor, CUresult status) : descriptor_(descriptor) { require(descriptor >= 0, status); }
  /// Makes a file of zeros in memory.
  explicit File(std::size_t bytes)
      : File(memfd_create("null-driver", MFD_CLOEXEC), CUDA_ERROR_OUT_OF_MEMORY) {
    require(ftruncate(descriptor_, static_cast<off_t>(bytes)) == 0, CUDA_ERROR_OUT_OF_MEMORY);
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() { close(descriptor_); }

  [[nodiscard]] int descriptor() const { return descriptor_; }

  /// Replaces the pages at `address`, or chooses a place if it is null. The mapping outlives this object.
  void* map(void* address, std::size_t bytes) const {
    void* mapped = mmap(address, bytes, PROT_READ | PROT_WRITE,
                        MAP_SHARED | (address == nullptr ? 0 : MAP_FIXED), descriptor_, 0);
    require(mapped != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY);
    return mapped;
  }

 private:
  int descriptor_;
};

/// Undoes File::map without giving up the addresses.
inline void detach_pages(void* address, std::size_t bytes, int protection) noexcept {
  [[maybe_unused]] const void* const same =
      mmap(address, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

}  // namespace null_driver
