// Memory shared between processes: the exporter moves its pages to a file, which others open through /proc.
#include <fcntl.h>
#include <sys/stat.h>
#include <cstring>
#include <string>

#include "api.hpp"
#include "context.hpp"
#include "file.hpp"
#include "memory.hpp"
#include "stream.hpp"

namespace null_driver {
namespace {

/// The contents of a CUipcMemHandle.
struct Ticket {
  pid_t process;
  int descriptor;
  /// Tells the file from a later one with the same descriptor.
  ino_t inode;
  std::size_t size;
};

/// An opened handle. Opening it again in the same context gives the same address.
struct Import {
  ino_t inode;
  CUcontext context;
  int references;
};

std::map<CUdeviceptr, Import>& imports() {
  static auto* const opened = new std::map<CUdeviceptr, Import>;
  return *opened;
}

ino_t inode_of(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

std::string path_of(pid_t process, int descriptor) {
  return "/proc/" + std::to_string(process) + "/fd/" + std::to_string(descriptor);
}

void share(Allocation& allocation) {
  const std::size_t bytes = round_up(allocation.size, page_size());
  const auto file = std::make_shared<File>(bytes);
  void* memory = allocation.storage.get();
  void* copy = file->map(nullptr, bytes);
  std::memcpy(copy, memory, allocation.size);
  munmap(copy, bytes);
  file->map(memory, bytes);
  allocation.shared_file = file->descriptor();
  // The heap must get private pages back.
  allocation.storage = {memory, [file, bytes, heap = allocation.storage](void* pages) {
                          detach_pages(pages, bytes, PROT_READ | PROT_WRITE);
                        }};
}

CUdeviceptr open_ticket(const Ticket& ticket, const Context& context) {
  for (auto& [address, opened] : imports()) {
    if (opened.inode != ticket.inode || opened.context != context.handle) continue;
    ++opened.references;
    return address;
  }
  const std::string path = path_of(ticket.process, ticket.descriptor);
  require(inode_of(path) == ticket.inode, CUDA_ERROR_INVALID_HANDLE);
  const File file{open(path.c_str(), O_RDWR | O_CLOEXEC), CUDA_ERROR_INVALID_HANDLE};
  const std::shared_ptr<void> storage{file.map(nullptr, ticket.size), [size = ticket.size](void* pages) {
                                        imports().erase(reinterpret_cast<CUdeviceptr>(pages));
                                        munmap(pages, size);
                                      }};
  const CUdeviceptr address =
      add_allocation(storage, ticket.size, MemoryKind::imported, context.handle, context.device);
  imports()[address] = {ticket.inode, context.handle, 1};
  return address;
}

}  // namespace

NULL_API(cuIpcGetMemHandle, 4010, , CUipcMemHandle* out, CUdeviceptr address) {
  return serve([&] {
    Allocation& allocation = deref(find_allocation(address)).second;
    require(out != nullptr && allocation.kind == MemoryKind::device);
    if (allocation.shared_file < 0) share(allocation);
    const Ticket ticket{getpid(), allocation.shared_file, inode_of(path_of(getpid(), allocation.shared_file)),
                        allocation.size};
    *out = {};
    std::memcpy(out->reserved, &ticket, sizeof ticket);
  });
}

NULL_API(cuIpcOpenMemHandle, 11000, _v2, CUdeviceptr* address, CUipcMemHandle handle, unsigned flags) {
  return serve([&] {
    const Context& context = current_context();
    Ticket ticket{};
    std::memcpy(&ticket, handle.reserved, sizeof ticket);
    require(address != nullptr && flags <= CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS && ticket.inode != 0);
    require(ticket.process != getpid(), CUDA_ERROR_INVALID_CONTEXT);
    *address = open_ticket(ticket, context);
  });
}

NULL_API(cuIpcCloseMemHandle, 4010, , CUdeviceptr address) {
  return serve([&] {
    const auto found = imports().find(address);
    require(found != imports().end());
    if (--found->second.references > 0) return;
    drain_context(found->second.context);
    state().allocations.erase(address);
  });
}

}  // namespace null_driver
