// Which launches are replayed, and that their graphs stay few. The Python tests add the rules of ordering.
#include <latch>
#include <semaphore>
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

  /// A thread's graphs and counts outlast a test, so one that depends on them runs in a thread of its own.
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
}

TEST_F(Replay, AThirdThreadInTheDriverLaunchesPlainly) {
  NEEDS_NULL_DRIVER();
  in_new_thread([&] {
    const auto nothing = load_nothing();
    const auto own = device.stream();
    const auto replays_among = [&](int launches) {
      const long before = calls("cuGraphLaunch");
      for (int i = 0; i < launches; ++i) nothing({.stream = own});
      return calls("cuGraphLaunch") - before;
    };
    replays_among(10);
    {
      // Launches are counted once there are three such threads.
      std::latch known{1};
      std::latch done{1};
      const std::jthread bystander{[&] {
        nothing({.stream = own});
        known.count_down();
        done.wait();
      }};
      known.wait();
      const std::array held{device.stream(), device.stream()};
      std::array gates{Gate{held[0]}, Gate{held[1]}};
      // Behind the gate, the last of these finds the null driver's queue full.
      static constexpr long launches = 1024;
      const auto get_stuck = [&](const culite::Stream& stream) {
        const long all = calls("cuGraphLaunch") + calls("cuLaunchKernel") + launches;
        std::jthread thread{[&nothing, stream] {
          for (long i = 0; i < launches; ++i) nothing({.stream = stream});
        }};
        while (calls("cuGraphLaunch") + calls("cuLaunchKernel") < all) std::this_thread::yield();
        return thread;
      };
      const std::jthread first = get_stuck(held[0]);
      EXPECT_EQ(replays_among(10), 10);
      const std::jthread second = get_stuck(held[1]);
      EXPECT_EQ(replays_among(10), 0);
      for (Gate& gate : gates) gate.open();
      done.count_down();
    }
    EXPECT_EQ(replays_among(10), 10);
  });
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
  const auto use_shapes = [&](int first, int end, int times) {
    for (int shape = first; shape < end; ++shape) {
      // Beyond the first graphs, a thread makes one only every 2 ms.
      if (shape > 200 && times > 1) std::this_thread::sleep_for(std::chrono::milliseconds(2));
      for (int i = 0; i < times; ++i) nothing({.grid = 1 + shape, .stream = other});
    }
  };
  in_new_thread([&] {
    // The driver now has room for all the graphs, which it would wait for.
    use_shapes(0, 300, 9);
    for (int i = 0; i < 10; ++i) mix({.stream = held}, x, x, 0);
    // Past culite, which makes no graph while a callback of its own is queued.
    std::binary_semaphore gate{0};
    culite::driver::cuLaunchHostFunc(
        held.get(),
        [](void* closed) {
          EXPECT_TRUE(static_cast<std::binary_semaphore*>(closed)->try_acquire_for(std::chrono::seconds(10)));
        },
        &gate);
    mix({.stream = held}, x, x, 7);
    use_shapes(45, 300, 1);
    use_shapes(300, 310, 9);
    if (on_null_driver()) {
      EXPECT_EQ(graphs_made(), 311);
      EXPECT_EQ(graphs_made() - calls("cuGraphExecDestroy"), 256);
    }
    gate.release();
    held.synchronize();
  });
  EXPECT_EQ(value_of(x), 7U);
}

TEST_F(Replay, NoGraphIsMadeWhileAStreamMayWaitForTheHost) {
  NEEDS_OVERTAKING();
  const auto nothing = load_nothing();
  const auto held = device.stream();
  const auto other = device.stream();
  const auto word = buffer_of<unsigned>({0});
  nothing({.stream = other});
  const auto use_new_shapes = [&] {
    for (int i = 0; i < 100 * 9; ++i) nothing({.grid = 1 + i / 9, .stream = other});
    if (on_null_driver()) {
      EXPECT_EQ(graphs_made(), 0);
    }
  };
  in_new_thread([&] {
    Gate gate{held};
    use_new_shapes();
    gate.open();
    held.synchronize();
    {
      const auto with_callback = held.capture([&] { held.add_callback([] {}); });
      use_new_shapes();
    }
    // On a GPU, a failure here would never end.
    if (!on_null_driver()) return;
    held.wait_value(word, 2);
    use_new_shapes();
    other.write_value(word, 2);
    held.synchronize();
  });
  device.synchronize();
}

TEST_F(Replay, EachStreamGetsItsOwnGraphEvenWithAnEarlierOnesHandle) {
  NEEDS_NULL_DRIVER();
  const auto nothing = load_nothing();
  for (int round = 0; round < 20; ++round) {
    const auto stream = device.stream();
    for (int i = 0; i < 12; ++i) nothing({.stream = stream});
    stream.synchronize();
  }
  EXPECT_EQ(graphs_made(), 20);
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
    const auto stream = device.stream();
    NULL_DRIVER(nullDriverFail)(step, 0, CUDA_ERROR_OUT_OF_MEMORY);
    unsigned expected = 0;
    for (unsigned i = 0; i < 12; ++i) {
      mix({.stream = stream}, x, x, i);
      expected = expected * 4 + i;
    }
    EXPECT_STREQ(NULL_DRIVER(nullDriverFailed)(), step);
    EXPECT_EQ(value_of(x), expected) << step;
  }
}

}  // namespace
