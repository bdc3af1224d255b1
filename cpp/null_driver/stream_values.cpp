// Writing a value, and waiting for one, in a stream.
#include <atomic>
#include <chrono>

#include "api.hpp"
#include "memory.hpp"
#include "stream.hpp"

namespace null_driver {
namespace {

template <class Word>
std::atomic_ref<Word> word_at(CUdeviceptr address) {
  const AllocationEntry* const entry = find_allocation(address);
  require(entry != nullptr && entry->second.kind != MemoryKind::managed && address % sizeof(Word) == 0);
  require(entry->second.kind != MemoryKind::pooled);
  return std::atomic_ref(*reinterpret_cast<Word*>(address));
}

template <class Word>
void write_value(CUstream stream, CUdeviceptr address, Word value) {
  get_stream(stream).submit({[word = word_at<Word>(address), value] { word = value; }},
                            CU_GRAPH_NODE_TYPE_BATCH_MEM_OP);
}

template <class Word>
bool ends_wait(Word found, Word value, unsigned flags) {
  switch (flags & ~unsigned{CU_STREAM_WAIT_VALUE_FLUSH}) {
    case CU_STREAM_WAIT_VALUE_EQ: return found == value;
    case CU_STREAM_WAIT_VALUE_AND: return (found & value) != 0;
    case CU_STREAM_WAIT_VALUE_NOR: return static_cast<Word>(~(found | value)) != 0;
    default: return static_cast<std::make_signed_t<Word>>(found - value) >= 0;
  }
}

template <class Word>
void wait_value(CUstream stream, CUdeviceptr address, Word value, unsigned flags) {
  const auto poll = [word = word_at<Word>(address), value, flags] {
    // The host may store the value with no call, so nothing would wake a sleeper.
    std::unique_lock lock{state().mutex};
    while (!ends_wait<Word>(word, value, flags))
      state().progress.wait_for(lock, std::chrono::milliseconds(1));
  };
  get_stream(stream).submit({poll, true}, CU_GRAPH_NODE_TYPE_BATCH_MEM_OP);
}

}  // namespace

NULL_API(cuStreamWriteValue32, 11070, _v2, CUstream stream, CUdeviceptr address, cuuint32_t value,
         unsigned /*flags*/) {
  return serve([&] { write_value(stream, address, value); });
}

NULL_API(cuStreamWaitValue32, 11070, _v2, CUstream stream, CUdeviceptr address, cuuint32_t value,
         unsigned flags) {
  return serve([&] { wait_value(stream, address, value, flags); });
}

NULL_API(cuStreamWriteValue64, 11070, _v2, CUstream stream, CUdeviceptr address, cuuint64_t value,
         unsigned /*flags*/) {
  return serve([&] { write_value(stream, address, value); });
}

NULL_API(cuStreamWaitValue64, 11070, _v2, CUstream stream, CUdeviceptr address, cuuint64_t value,
         unsigned flags) {
  return serve([&] { wait_value(stream, address, value, flags); });
}

}  // namespace null_driver
