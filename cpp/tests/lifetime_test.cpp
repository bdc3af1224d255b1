#include <algorithm>
#include <functional>
#include <random>

#include "support.hpp"

namespace {

using Lifetimes = CuliteTest;

/// One of everything in a context of its own, each with the function that closes it.
std::vector<std::function<void()>> make_everything(culite::Device device) {
  std::vector<std::function<void()>> closers;
  const auto keep = [&](auto object) {
    closers.emplace_back([object]() mutable { object.close(); });
    return object;
  };
  const auto context = keep(culite::Context::create(device));
  const auto stream = keep(context.stream());
  const auto buffer = keep(keep(culite::MemoryPool{context}).allocate(8, stream));
  const auto saxpy = keep(
      keep(keep(culite::Library{test_image()}).load(context)).kernel<float, float*, float*, int>("saxpy"));
  const auto range = keep(culite::AddressRange{context, culite::AddressRange::granularity(device)});
  const auto mapped = keep(range.map(0, range.size()));
  keep(keep(stream.capture([&] { saxpy({.stream = stream}, 1, buffer, mapped, 2); })).instantiate())
      .launch(stream);
  keep(stream.context().event()).record(stream);
  keep(culite::Stream::borrow(stream.get(), stream.owner()));
  keep(context.allocate_pinned(8).slice(0, 4));
  return closers;
}

TEST_F(Lifetimes, AnyOrderOfDestructionIsClean) {
  std::mt19937 random{7};  // NOLINT(bugprone-random-generator-seed): the test must repeat
  // A real context takes 100 ms to make.
  for (int trial = 0; trial < (on_null_driver() ? 200 : 4); ++trial) {
    auto closers = make_everything(device);
    std::shuffle(closers.begin(), closers.end(), random);
    for (const auto& close : closers) EXPECT_NO_THROW(close());
  }
}

TEST_F(Lifetimes, ABufferKeepsItsContextAndLeavesAnotherCurrent) {
  const culite::ContextScope other{device.context().get()};
  auto context = culite::Context::create(device);
  const auto buffer = context.allocate(4);
  EXPECT_NE(context, device.context());
  context.close();
  buffer.fill(4);
  EXPECT_EQ(read_all<int>(buffer), std::vector{4});
  EXPECT_EQ(culite::Context::current(), device.context());
}

TEST_F(Lifetimes, ACallbackMayDropTheLastCopyOfAnObject) {
  const auto stream = device.stream();
  std::weak_ptr<const void> watched;
  stream.add_callback([buffer = [&] {
    auto made = device.allocate(8);
    watched = made.owner();
    return made;
  }()] {});
  stream.synchronize();
  EXPECT_TRUE(watched.expired());
}

// These are destroyed after main, beside the driver's own shutdown. CTest fails the suite if that
// crashes or reports.
TEST(Exit, ObjectsMayStayAlive) {
  static const auto alive = make_everything(culite::Device{0});
  EXPECT_GT(alive.size(), 10U);
}

}  // namespace
