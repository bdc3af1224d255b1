// The null driver's own faithfulness to CUDA, on which the other tests rely.
#include <atomic>
#include <functional>
#include <memory>

#include "support.hpp"

namespace {

namespace driver = culite::driver;

/// cuStreamDestroy returns at once, and the work that the stream still has remains its context's.
class ADestroyedStreamsWork : public CuliteTest {
 protected:
  /// Whether `wait` returns only once a callback has run that a destroyed stream had left.
  bool is_awaited_by(const std::function<void()>& wait) {
    const auto ran = std::make_shared<std::atomic<bool>>(false);
    const culite::ContextScope scope{device.context().get()};
    CUstream handle = nullptr;
    driver::cuStreamCreate(&handle, unsigned{CU_STREAM_NON_BLOCKING});
    Gate gate{culite::Stream::borrow(handle)};
    culite::Stream::borrow(handle).add_callback([ran] { *ran = true; });
    driver::cuStreamDestroy(handle);
    gate.open_soon();
    wait();
    return *ran;
  }
};

TEST_F(ADestroyedStreamsWork, IsAwaitedByItsContext) {
  NEEDS_NULL_DRIVER();
  EXPECT_TRUE(is_awaited_by([&] { device.synchronize(); }));
}

TEST_F(ADestroyedStreamsWork, IsAwaitedBeforeMemoryIsFreed) {
  NEEDS_NULL_DRIVER();
  auto buffer = device.allocate(4);
  EXPECT_TRUE(is_awaited_by([&] { buffer.close(); }));
}

#if CUDA_VERSION >= 12050
TEST_F(ADestroyedStreamsWork, IsAwaitedByAnEventOfTheContext) {
  NEEDS_NULL_DRIVER();
  const auto event = device.event();
  EXPECT_TRUE(is_awaited_by([&] {
    driver::cuCtxRecordEvent(device.context().get(), event.get());
    event.synchronize();
  }));
}
#endif

}  // namespace
