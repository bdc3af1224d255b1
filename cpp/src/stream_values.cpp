// Writing a value, and waiting for one, in a stream.
#include <limits>
#include <string>

#include "culite/buffer.hpp"
#include "culite/detail/stall.hpp"
#include "culite/detail/submission.hpp"
#include "culite/error.hpp"
#include "fence.hpp"
#include "retirement.hpp"

namespace culite {
namespace {

bool is_from_a_pool(const Buffer& word) {
  CUmemoryPool pool = nullptr;
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE;
  void* answer = static_cast<void*>(&pool);
  driver::cuPointerGetAttributes(1, &attribute, &answer, word.address());
  return pool != nullptr;
}

void check_word(const Buffer& word, std::uint64_t value) {
  if (word.size() != 4 && word.size() != 8) {
    throw ArgumentError("a value in a stream has 4 or 8 bytes, not " + std::to_string(word.size()) +
                        "; slice() selects a part of a buffer");
  }
  if (word.address() % word.size() != 0)
    throw ArgumentError("the address of a value in a stream must be a multiple of its size");
  if (word.kind() == MemoryKind::managed)
    throw ArgumentError("a value in a stream cannot be in managed memory. Use device or pinned memory");
  if (is_from_a_pool(word)) {
    throw ArgumentError(
        "a value in a stream cannot be in memory from a pool or a stream, which the driver refuses. Allocate "
        "it from the device");
  }
  if (word.size() == 4 && value > std::numeric_limits<cuuint32_t>::max())
    throw ArgumentRangeError(std::to_string(value) + " does not fit a value of 4 bytes");
}

template <class Narrow, class Wide>
void submit_on_word(const Stream& stream, detail::Work work, const Buffer& word, std::uint64_t value,
                    unsigned flags, Narrow narrow, Wide wide) {
  const ContextScope scope{stream.view().context};
  check_word(word, value);
  detail::Submission submission{{stream.view().context, stream, work}, {&word.owner(), 1}};
  word.size() == 4 ? narrow(submission.stream(), word.address(), static_cast<cuuint32_t>(value), flags)
                   : wide(submission.stream(), word.address(), value, flags);
  submission.finish();
}

unsigned wait_flags(Until until) {
  if (until == Until::equal) return CU_STREAM_WAIT_VALUE_EQ;
  return until == Until::any_bit ? CU_STREAM_WAIT_VALUE_AND : CU_STREAM_WAIT_VALUE_GEQ;
}

}  // namespace

void Stream::write_value(const Buffer& word, std::uint64_t value) const {
  submit_on_word(*this, detail::Work::queued, word, value, CU_STREAM_WRITE_VALUE_DEFAULT,
                 driver::cuStreamWriteValue32, driver::cuStreamWriteValue64);
}

void Stream::wait_value(const Buffer& word, std::uint64_t value, Until until) const {
  Owner stall = std::make_shared<detail::Stall>();
  submit_on_word(*this, detail::Work::watching, word, value, wait_flags(until), driver::cuStreamWaitValue32,
                 driver::cuStreamWaitValue64);
  detail::retire(detail::mark({get(), view().context}), {std::move(stall)});
}

}  // namespace culite
