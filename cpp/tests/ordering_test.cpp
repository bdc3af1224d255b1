// Calls beside work that a gate holds back. The Python tests add other libraries' arrays.
#include <atomic>
#include <chrono>
#include <future>
#include <thread>

#include "support.hpp"

namespace {

using namespace std::chrono_literals;
using culite::Buffer;
using culite::Stream;

class Ordering : public CuliteTest {
 protected:
  void SetUp() override {
    CuliteTest::SetUp();
    if (on_null_driver()) NULL_DRIVER(nullDriverKernelBody)("mix", mix_on_the_host);
    made = std::make_unique<Made>(Made{load().kernel<unsigned*, const unsigned*, unsigned>("mix"),
                                       device.stream(), device.stream(), buffer_of<unsigned>({0}),
                                       buffer_of<unsigned>({0})});
  }
  void TearDown() override {
    device.synchronize();
    made.reset();
    if (on_null_driver()) NULL_DRIVER(nullDriverKernelBody)("mix", nullptr);
    CuliteTest::TearDown();
  }

  [[nodiscard]] Stream legacy() const { return Stream::borrow(nullptr, nullptr, device.context()); }

  struct Made {
    culite::Kernel<unsigned*, const unsigned*, unsigned> mix;
    Stream stream;
    Stream other;
    Buffer x;
    Buffer y;
  };
  std::unique_ptr<Made> made;
};

TEST_F(Ordering, ACopyWithNoStreamSeesQueuedWork) {
  auto& [mix, stream, other, x, y] = *made;
  for (const unsigned expected : {7U, 28U}) {
    Gate gate{stream};
    mix({.stream = stream}, x.slice(0, 4), y, 7);
    gate.open_soon();
    EXPECT_EQ(value_of(x), expected);
  }
}

TEST_F(Ordering, NoCallWithNoStreamOvertakesAQueuedRead) {
  auto& [mix, stream, other, x, y] = *made;
  const std::array<unsigned, 1> next{9};
  const std::vector<std::function<void()>> writes{
      [&] { made->x.copy_from(next); }, [&] { made->x.stage_from(next); }, [&] { made->x.fill(9U); },
      [&] { made->x.copy_from_2d(next, {4, 1}); }, [&] { made->mix({}, made->x, made->x, 1); }};
  for (const auto& write : writes) {
    x.fill(2U);
    y.fill(0U);
    Gate gate{stream};
    mix({.stream = stream}, y, x, 0);
    gate.open_soon();
    write();
    EXPECT_EQ(value_of(y), 2U);
    EXPECT_EQ(value_of(x), 9U);
  }
}

TEST_F(Ordering, LaterWorkOnAnyStreamSeesALaunchWithNoStream) {
  auto& [mix, stream, other, x, y] = *made;
  const auto bound = mix.bind({.stream = stream}, y, x, 0);
  const auto executable = stream.capture([&] { bound(); }).instantiate();
  const std::vector<std::function<void()>> reads{
      [&] { made->mix({.stream = made->stream}, made->y, made->x, 0); }, bound,
      [&] { made->y.copy_from(made->x, made->stream); }, [&] { executable.launch(made->stream); }};
  for (const auto& read : reads) {
    x.fill(0U);
    y.fill(0U);
    read();
    stream.synchronize();
    Gate gate{legacy()};
    mix({}, x, x, 7);
    read();
    gate.open_soon();
    stream.synchronize();
    EXPECT_EQ(value_of(y), 7U);
  }
}

TEST_F(Ordering, ACopyWaitsForNoStreamThatDidNotUseItsMemory) {
  NEEDS_OVERTAKING();
  auto& [mix, stream, other, x, y] = *made;
  Gate gate{stream};
  mix({.stream = stream}, x, x, 7);
  mix({.stream = other}, y, y, 5);
  EXPECT_EQ(value_of(y), 5U);
  gate.open();
}

TEST_F(Ordering, OneOptionSkipsTheOrdering) {
  NEEDS_OVERTAKING();
  auto& [mix, stream, other, x, y] = *made;
  Gate gate{stream};
  x.fill(7U, stream);
  mix({.ordered = false}, y, x, 1);
  EXPECT_EQ(value_of(y), 1U);
  gate.open();
}

TEST_F(Ordering, ARawHandleMayBeDestroyedBeforeTheCopy) {
  auto& [mix, stream, other, x, y] = *made;
  CUstream raw = nullptr;
  {
    const culite::ContextScope scope{device.context().get()};
    culite::driver::cuStreamCreate(&raw, CU_STREAM_NON_BLOCKING);
  }
  Gate gate{Stream::borrow(raw)};
  mix({.stream = raw}, x, y, 7);
  gate.open_soon();
  EXPECT_EQ(value_of(x), 7U);
  mix({.stream = raw}, x, y, 7);
  culite::driver::cuStreamSynchronize(raw);
  culite::driver::cuStreamDestroy(raw);
  EXPECT_EQ(value_of(x), 28U);
}

TEST_F(Ordering, ANewStreamOrderedBufferIsUsedOnlyAfterItsAllocation) {
  auto& [mix, stream, other, x, y] = *made;
  auto first = stream.allocate(4);
  first.fill(0U);
  Gate gate{stream};
  mix({.stream = stream}, first, y, 7);
  first.close();
  const auto second = stream.allocate(4);
  gate.open_soon();
  second.copy_from(std::array{5U});
  EXPECT_TRUE(stream.done());
  EXPECT_EQ(value_of(second), 5U);
}

TEST_F(Ordering, AStreamOrderedBufferOutlastsItsUseOnASecondStream) {
  auto& [mix, stream, other, x, y] = *made;
  const culite::MemoryPool pool{device.context()};
  auto scratch = pool.allocate(4, stream);
  scratch.fill(7U);
  Gate gate{other};
  mix({.stream = other}, x, scratch, 0);
  scratch.close();
  pool.allocate(4, stream).fill(1U, stream);
  stream.synchronize();
  EXPECT_GT(pool.used_bytes(), 0U);
  gate.open();
  EXPECT_TRUE(eventually([&] { return pool.used_bytes() == 0; }));
  EXPECT_EQ(value_of(x), 7U);
}

TEST_F(Ordering, BorrowedMemoryIsKeptUntilItsWorkIsDone) {
  auto& [mix, stream, other, x, y] = *made;
  auto lender = std::make_shared<int>();
  const std::weak_ptr<int> watched = lender;
  Gate gate{stream};
  mix({.stream = stream}, Buffer::borrow(device.context(), x.address(), 4, std::move(lender)), y, 7);
  EXPECT_FALSE(watched.expired());
  gate.open();
  EXPECT_TRUE(eventually([&] { return watched.expired(); }));
}

TEST_F(Ordering, ATemporaryBufferAndModuleOutlastTheirLaunch) {
  auto& [mix, stream, other, x, y] = *made;
  auto seven = buffer_of<unsigned>({7});
  auto kernel = load().kernel<unsigned*, unsigned*, unsigned>("mix");
  Gate gate{stream};
  kernel({.stream = stream}, x, seven, 0);
  gate.open_soon();
  kernel.close();
  seven.close();
  const auto others = std::pair{load(), buffer_of<unsigned>({1})};
  EXPECT_EQ(value_of(x), 7U);
}

TEST_F(Ordering, ASpanIsTheSameMemoryAsItsMappings) {
  auto& [mix, stream, other, x, y] = *made;
  const culite::AddressRange range{device.context(), culite::AddressRange::granularity(device)};
  const auto mapped = range.map(0, range.size()).slice(0, 4);
  mapped.fill(0U);
  Gate gate{stream};
  mix({.stream = stream}, range.span(0, 4), y, 7);
  gate.open_soon();
  EXPECT_EQ(value_of(mapped), 7U);
}

TEST_F(Ordering, ReplacedArgumentsGoOnceTheirLaunchIsDone) {
  auto& [mix, stream, other, x, y] = *made;
  culite::Graph graph{device.context()};
  const auto node = graph.add_kernel(mix.bind({}, x, y, 0));
  const auto executable = graph.instantiate();
  std::weak_ptr<const void> previous;
  for (unsigned i = 0; i < 20; ++i) {
    const auto fresh = buffer_of<unsigned>({i});
    executable.update_arguments(node, mix, {}, x, fresh, 0);
    executable.launch(stream);
    stream.synchronize();
    EXPECT_TRUE(eventually([&] { return previous.expired(); }));
    previous = fresh.owner();
  }
  Gate gate{stream};
  executable.launch(stream);
  executable.update_arguments(node, mix, {}, x, y, 0);
  EXPECT_FALSE(previous.expired());
  gate.open();
  EXPECT_TRUE(eventually([&] { return previous.expired(); }));
}

TEST_F(Ordering, ABufferForgetsStreamsThatHaveFinished) {
  auto& [mix, stream, other, x, y] = *made;
  std::vector<std::weak_ptr<const void>> streams;
  Gate gate{stream};
  mix({.stream = stream}, x, x, 7);
  // On a GPU, one of so many streams could share a hardware queue with the one that is held.
  for (int i = 0; i < (on_null_driver() ? 100 : 0); ++i) {
    const auto passing = device.stream();
    streams.push_back(passing.owner());
    y.copy_from(x, passing);
    passing.synchronize();
  }
  EXPECT_LE(std::count_if(streams.begin(), streams.end(), [](const auto& each) { return !each.expired(); }),
            20);
  gate.open_soon();
  EXPECT_EQ(value_of(x), 7U);
}

TEST_F(Ordering, ACaptureTakesALaunchWithNoStreamAndRefusesACopyOfItsMemory) {
  auto& [mix, stream, other, x, y] = *made;
  Gate gate{stream};
  mix({.stream = stream}, y, y, 5);
  gate.open_soon();
  const auto graph = stream.capture([&] {
    // The work before the capture is seen, though its stream is capturing now.
    EXPECT_EQ(value_of(made->y), 5U);
    made->other.wait(made->stream);
    made->x.fill(1U, made->other);
    made->mix({}, made->x, made->y, 0);
    EXPECT_THROW(made->x.fill(0U), culite::ArgumentError);
    EXPECT_THROW(made->x.fill(0U, device.stream()), culite::ArgumentError);
  });
  EXPECT_EQ(value_of(x), 0U);
  const auto executable = graph.instantiate();
  executable.launch(stream);
  EXPECT_EQ(value_of(x), 8U);
}

TEST_F(Ordering, AnotherLibrarysGraphKeepsBuffersAndModules) {
  namespace driver = culite::driver;
  auto& [mix, stream, other, x, y] = *made;
  const culite::ContextScope scope{device.context().get()};
  auto loaded = load();
  auto seven = buffer_of<unsigned>({7});
  const std::array<std::weak_ptr<const void>, 2> watched{loaded.owner(), seven.owner()};
  const auto all_gone = [&] { return watched[0].expired() && watched[1].expired(); };
  driver::cuStreamBeginCapture(stream.get(), CU_STREAM_CAPTURE_MODE_GLOBAL);
  loaded.kernel<unsigned*, unsigned*, unsigned>("mix")({.stream = stream}, x, seven, 0);
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  driver::cuStreamEndCapture(stream.get(), &graph);
  driver::cuGraphInstantiateWithFlags(&executable, graph, 0);
  driver::cuGraphDestroy(graph);
  loaded.close();
  seven.close();
  EXPECT_FALSE(watched[0].expired() || watched[1].expired());
  Gate gate{other};
  driver::cuGraphLaunch(executable, other.get());
  gate.open_soon();
  EXPECT_EQ(value_of(x), 7U);
  driver::cuGraphExecDestroy(executable);
  EXPECT_TRUE(eventually(all_gone));
}

TEST_F(Ordering, AGraphThatIsDroppedDuringAnotherLibrarysCaptureOutlastsItsLaunch) {
  namespace driver = culite::driver;
  const Stream& stream = made->stream;
  const auto calls = std::make_shared<int>(0);
  auto executable = stream.capture([&] { stream.add_callback([calls] { ++*calls; }); }).instantiate();
  Gate gate{stream};
  executable.launch(stream);
  const culite::ContextScope scope{device.context().get()};
  driver::cuStreamBeginCapture(stream.get(), CU_STREAM_CAPTURE_MODE_GLOBAL);
  executable.close();
  CUgraph graph = nullptr;
  driver::cuStreamEndCapture(stream.get(), &graph);
  driver::cuGraphDestroy(graph);
  EXPECT_GT(calls.use_count(), 1);
  gate.open();
  stream.synchronize();
  EXPECT_EQ(std::pair(*calls, calls.use_count()), std::pair(1, 1L));
}

TEST_F(Ordering, AGraphCannotBeLaunchedIntoACapture) {
  const Stream& stream = made->stream;
  const auto executable = stream.capture([&] { made->x.fill(1U, stream); }).instantiate();
  executable.launch(stream);
  EXPECT_THROW((void)stream.capture([&] { executable.launch(stream); }), culite::Error);
}

TEST_F(Ordering, FreeingWhatWasRetiredHoldsUpNoOtherStream) {
  NEEDS_OVERTAKING();
  auto& [mix, stream, other, x, y] = *made;
  culite::Graph graph{device.context()};
  const auto node = graph.add_kernel(mix.bind({}, x, y, 0));
  const auto executable = graph.instantiate();
  executable.update_arguments(node, mix, {}, x, buffer_of<unsigned>({1}), 0);
  Gate gate{other};
  executable.launch(stream);
  executable.update_arguments(node, mix, {}, x, y, 0);
  stream.synchronize();
  EXPECT_FALSE(other.done());
  gate.open();
}

TEST_F(Ordering, ACallThatWaitsForAStreamLeavesItsCapturesWhole) {
  std::atomic<bool> done = false;
  auto reader = std::async(std::launch::async, [&] {
    while (!done) made->y.copy_from(made->x);
  });
  const auto out = device.allocate(4);
  for (int i = 0; i < 300; ++i) {
    out.copy_from(made->x, made->stream);
    EXPECT_NO_THROW((void)made->stream.capture([&] { out.fill(0U, made->stream); }));
  }
  done = true;
  EXPECT_NO_THROW(reader.get());
}

TEST_F(Ordering, ThreadsThatShareAnAllocationEachSeeTheirOwnWork) {
  const auto whole = buffer_of(std::vector<unsigned>(4));
  std::vector<std::future<int>> threads;
  threads.reserve(4);
  for (std::size_t thread = 0; thread < 4; ++thread) {
    threads.push_back(std::async(std::launch::async, [&, part = whole.slice(4 * thread, 4)] {
      const auto stream = device.stream();
      int wrong = 0;
      for (unsigned i = 0, expected = 0; i < 200; ++i) {
        made->mix({.stream = i % 5 == 0 ? culite::StreamRef() : stream}, part, made->y, i);
        expected = expected * 3 + i;
        if (i % 3 == 0) wrong += static_cast<int>(value_of(part) != expected);
      }
      return wrong;
    }));
  }
  for (auto& thread : threads) EXPECT_EQ(thread.get(), 0);
}

TEST_F(Ordering, OverlappingSidesOfACopyAreRefused) {
  const auto whole = device.allocate(16);
  EXPECT_THROW(whole.slice(0, 12).copy_from(whole.slice(4, 12)), culite::ArgumentError);
  EXPECT_NO_THROW(whole.slice(0, 8).copy_from(whole.slice(8, 8)));
  // One column of two to the other.
  EXPECT_NO_THROW(whole.copy_from_2d(whole.slice(4, 12), {4, 2, 8, 8}));
  EXPECT_THROW(whole.copy_from_2d(whole.slice(2, 14), {4, 2, 8, 8}), culite::ArgumentError);
}

}  // namespace
