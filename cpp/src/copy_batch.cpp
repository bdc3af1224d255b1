#include <algorithm>
#include <string>
#include <vector>

#include "culite/detail/submission.hpp"
#include "culite/error.hpp"
#include "transfer.hpp"

namespace culite {
namespace {

/// The copies as the driver takes them, without those of no bytes.
struct Batch {
  explicit Batch(std::span<const Copy> copies) {
    for (const auto& [destination, source] : copies) {
      detail::check_same_size(destination.size(), source.size());
      if (source.size() == 0 || destination.address() == source.address()) continue;
      destinations.push_back(destination.address());
      sources.push_back(source.address());
      sizes.push_back(source.size());
      owners.insert(owners.end(), {destination.owner(), source.owner()});
    }
  }

  std::vector<CUdeviceptr> destinations;
  std::vector<CUdeviceptr> sources;
  std::vector<std::size_t> sizes;
  std::vector<Owner> owners;
};

void check_independent(std::span<const Copy> copies) {
  struct Side {
    CUdeviceptr start;
    CUdeviceptr end;
    bool written;
  };
  std::vector<Side> sides;
  for (const auto& [to, from] : copies) {
    if (to.size() == 0) continue;
    // A copy onto itself changes nothing, but what it reads must still not be written by another.
    sides.push_back({to.address(), to.address() + to.size(), to.address() != from.address()});
    sides.push_back({from.address(), from.address() + from.size(), false});
  }
  std::sort(sides.begin(), sides.end(), [](const Side& a, const Side& b) { return a.start < b.start; });
  CUdeviceptr end_of_any = 0;
  CUdeviceptr end_of_written = 0;
  for (const Side& side : sides) {
    if (side.start < (side.written ? end_of_any : end_of_written)) {
      throw ArgumentError(
          "a destination in this batch overlaps another destination or a source, and a batch's copies run in "
          "any order. Put copies that depend on each other into separate batches");
    }
    end_of_any = std::max(end_of_any, side.end);
    if (side.written) end_of_written = std::max(end_of_written, side.end);
  }
}

void submit_batch([[maybe_unused]] Batch& batch, [[maybe_unused]] CUstream stream) {
#if CUDA_VERSION >= 12080
  CUmemcpyAttributes attributes{.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM};
  std::size_t from_the_first = 0;
  std::size_t failed = 0;
  driver::cuMemcpyBatchAsync(batch.destinations.data(), batch.sources.data(), batch.sizes.data(),
                             batch.sizes.size(), &attributes, &from_the_first, 1, &failed, stream);
#else
  throw LibraryError(
      "cuMemcpyBatchAsync needs a culite that was built with the headers of CUDA 12.8 or later");
#endif
}

}  // namespace

void Stream::copy_batch(std::span<const Copy> copies) const {
  Batch batch{copies};
  check_independent(copies);
  if (batch.sizes.empty()) return;
  const ContextScope scope{view().context};
  detail::Submission submission{{view().context, *this}, batch.owners};
  // The driver takes no batch in a capture, or on the legacy default stream.
  if (submission.captured() || detail::Queue{submission.stream()}.is_legacy()) {
    for (std::size_t i = 0; i < batch.sizes.size(); ++i)
      driver::cuMemcpyAsync(batch.destinations[i], batch.sources[i], batch.sizes[i], submission.stream());
  } else {
    submit_batch(batch, submission.stream());
  }
  submission.finish();
}

}  // namespace culite
