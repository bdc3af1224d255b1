// Which launches are replayed, and that their graphs stay few. The Python tests add the rules of ordering.
#include <thread>

#include "support.hpp"

namespace {

class Replay : public CuliteTest {
 protected:
  using Mix = culite::Kernel<unsigned*, const unsigned*, unsigned>;

  void SetUp() override {
    CuliteTest::SetUp();
    if (on_null_driver()) NULL_DRIVER(nullDriverResetCalls)();
  }
  void TearDown() override {
    if (on_null_driver()) NULL_DRIVER(nullDriverKernelBody)("mix", nullptr);
    CuliteTest::TearDown();
  }

  [[nodiscard]] Mix load_mix() const {
    if (on_null_driver()) NULL_DRIVER(nullDriverKernelBody)("mix", mix_on_the_host);
    return load().kernel<unsigned*, const unsigned*, unsigned>("mix");
  }
  [[nodiscard]] culite::Kernel<> load_nothing() const { return load().kernel<>("nothing").replayed(); }

  static long calls(const char* function) { return NULL_DRIVER(nullDriverCalls)(function); }
  static long graphs_made() { return calls("cuGraphInstantiateWithFlags"); }

  /// A thread's graphs outlast a test, so one that counts them runs in a thread of its own.
  template <class Body>
  static void in_new_thread(const Body& body) {
    std::thread(body).join();
  }
};

TEST_F(Replay, ThreadsAndStreamsMixedWithPlainLaunchesGiveThePlainValues) {
  const Mix plain = load_mix();
  const Mix replayed = plain.replayed();
  const unsigned launches = on_null_driver() || under_compute_sanitizer() ? 400 : 50'000;
  const auto work = [&](unsigned seed) {
    const std::array streams{device.stream(), device.stream()};
    const std::array sums{buffer_of<unsigned>({0}), buffer_of<unsigned>({0})};
    const std::array terms{buffer_of<unsigned>({0}), buffer_of<unsigned>({1}), buffer_of<unsigned>({2})};
    std::array<unsigned, 2> expected{};
    for (unsigned i = 0; i < launches; ++i) {
      const Mix& mix = i % 7 == 0 ? plain : replayed;
      mix({.stream = streams.at(i % 2)}, sums.at(i % 2), terms.at(i % 3), i + seed);
      expected.at(i % 2) = expected.at(i % 2) * 3 + i % 3 + i + seed;
    }
    EXPECT_EQ((std::array{value_of(sums[0]), value_of(sums[1])}), expected);
  };
  {
    const std::array threads{std::jthread(work, 1), std::jthread(work, 2), std::jthread(work, 3)};
  }
  if (on_null_driver()) {
    EXPECT_EQ(graphs_made(), 6);
  }
}

TEST_F(Replay, TheFirstCallsArePlainAndTheRestUpdateOneGraph) {
  NEEDS_NULL_DRIVER();
  const auto module = load();
  const auto stream = device.stream();
  // Even where the kernel is looked up, and asked to replay, at each call.
  for (int i = 0; i < 20; ++i) module.kernel<int, int*>("echo_i").replayed()({.stream = stream}, i, nullptr);
  EXPECT_EQ(calls("cuLaunchKernel"), 8);
  EXPECT_EQ(calls("cuGraphExecKernelNodeSetParams"), 12);
  EXPECT_EQ(calls("cuGraphLaunch"), 12);
  EXPECT_EQ(graphs_made(), 1);
}

TEST_F(Replay, EachShapeKeepsItsGridBlockAndSharedMemory) {
  NEEDS_GPU();
  const auto shape = load().kernel<unsigned*>("shape").replayed();
  const auto out = device.allocate(7 * sizeof(unsigned));
  for (unsigned i = 0; i < 200; ++i) {
    const unsigned grid = 1 + i % 2;
    const unsigned block = 1 + i / 2 % 2;
    const unsigned shared = i / 4 % 2 * 65536;
    shape({.grid = {1, grid}, .block = {1, 1, block}, .shared_memory = shared}, out);
    ASSERT_EQ(read_all<unsigned>(out), (std::vector<unsigned>{1, grid, 1, 1, 1, block, shared}));
  }
}

TEST_F(Replay, ALaunchWithAnAttributeOrInACaptureIsPlain) {
  const auto nothing = load_nothing();
  const auto stream = device.stream();
  for (int i = 0; i < 20; ++i) nothing({.stream = stream});
  if (on_null_driver()) NULL_DRIVER(nullDriverResetCalls)();
  for (int i = 0; i < 20; ++i) nothing({.stream = stream, .priority = -1});
  const auto graph = stream.capture([&] {
    nothing({.stream = stream});
    nothing({});
  });
  EXPECT_EQ(graph.nodes().size(), 2U);
  if (on_null_driver()) {
    EXPECT_EQ(calls("cuGraphLaunch"), 0);
  }
}

TEST_F(Replay, ShapesThatKeepChangingGetNoGraph) {
  NEEDS_NULL_DRIVER();
  const auto nothing = load_nothing();
  for (int i = 0; i < 20'000; ++i) nothing({.grid = 1 + i % 1000});
  EXPECT_EQ(graphs_made(), 0);
}

TEST_F(Replay, AHundredShapesInTurnAllKeepTheirGraphs) {
  NEEDS_NULL_DRIVER();
  in_new_thread([nothing = load_nothing()] {
    for (int i = 0; i < 2000; ++i) nothing({.grid = 1 + i % 100});
  });
  EXPECT_EQ(graphs_made(), 100);
  EXPECT_EQ(calls("cuGraphLaunch"), 1200);
}

TEST_F(Replay, ShapesThatEndJustAsTheyGetAGraphSoonGetFew) {
  NEEDS_NULL_DRIVER();
  const auto start = std::chrono::steady_clock::now();
  in_new_thread([nothing = load_nothing()] {
    for (int i = 0; i < 45'000; ++i) nothing({.grid = 1 + i / 9});
  });
  // However long that took.
  EXPECT_LE(graphs_made(), 257 + (std::chrono::steady_clock::now() - start) / std::chrono::milliseconds(2));
}

TEST_F(Replay, EvictionKeepsTheGraphsFewAndNeverWaits) {
  NEEDS_OVERTAKING();
  const Mix mix = load_mix().replayed();
  const auto nothing = load_nothing();
  const auto held = device.stream();
  const auto other = device.stream();
  const auto x = buffer_of<unsigned>({0});
  in_new_thread([&] {
    nothing({.stream = other});
    for (int i = 0; i < 10; ++i) mix({.stream = held}, x, x, 0);
    Gate gate{held};
    mix({.stream = held}, x, x, 7);
    for (int i = 0; i < 300 * 9; ++i) {
      // Beyond the first graphs, a thread makes one only every 2 ms.
      if (i % 9 == 0 && i / 9 > 200) std::this_thread::sleep_for(std::chrono::milliseconds(2));
      nothing({.grid = 1 + i / 9, .stream = other});
    }
    if (on_null_driver()) {
      EXPECT_EQ(graphs_made(), 301);
      EXPECT_EQ(graphs_made() - calls("cuGraphExecDestroy"), 256);
    }
    gate.open();
  });
  EXPECT_EQ(value_of(x), 7U);
}

TEST_F(Replay, AModuleTakesItsGraphsWithItFromEveryThread) {
  auto library = culite::Library{test_image()};
  for (const bool from_library : {false, true}) {
    auto nothing = (from_library ? library.load(device.context()) : load()).kernel<>("nothing").replayed();
    if (from_library) library.close();
    std::promise<void> launched;
    std::promise<void> unloaded;
    const std::jthread thread{[&] {
      for (int i = 0; i < 20; ++i) nothing({});
      launched.set_value();
      unloaded.get_future().wait();
    }};
    launched.get_future().wait();
    EXPECT_NO_THROW(nothing.close());
    if (on_null_driver()) {
      EXPECT_EQ(calls("cuGraphExecDestroy"), from_library ? 2 : 1);
    }
    unloaded.set_value();
  }
}

TEST_F(Replay, WhatAPlainLaunchRefusesStaysRefused) {
  const auto nothing = load_nothing();
  const auto elsewhere = culite::Context::create(device).stream();
  for (int i = 0; i < 20; ++i) {
    EXPECT_CONTAINS(message_of<culite::DriverError>([&] { nothing({.block = 2048}); }),
                    "at most 1024 threads");
    EXPECT_NE(status_of([&] { nothing({.stream = elsewhere}); }), CUDA_SUCCESS);
  }
}

TEST_F(Replay, ALaunchIsMadeOnceWhateverStepOfItsGraphFails) {
  NEEDS_NULL_DRIVER();
  for (const char* step : {"cuStreamGetId", "cuStreamGetCtx", "cuGraphCreate", "cuGraphAddKernelNode",
                           "cuGraphInstantiateWithFlags", "cuGraphExecKernelNodeSetParams"}) {
    const Mix mix = load_mix().replayed();
    const auto x = buffer_of<unsigned>({0});
    NULL_DRIVER(nullDriverFail)(step, 0, CUDA_ERROR_OUT_OF_MEMORY);
    unsigned expected = 0;
    for (unsigned i = 0; i < 12; ++i) {
      mix({}, x, x, i);
      expected = expected * 4 + i;
    }
    EXPECT_STREQ(NULL_DRIVER(nullDriverFailed)(), step);
    EXPECT_EQ(value_of(x), expected) << step;
  }
}

}  // namespace
