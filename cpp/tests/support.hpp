#pragma once

#include <dlfcn.h>
#include <gtest/gtest.h>

#include <chrono>
#include <cstring>
#include <fstream>
#include <future>
#include <string>
#include <thread>
#include <vector>

#include "culite/culite.hpp"
#include "null_driver/control.h"

/// One of the null driver's own functions; null on a real driver.
#define NULL_DRIVER(name) reinterpret_cast<decltype(&(name))>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), #name))

inline bool on_null_driver() { return NULL_DRIVER(nullDriverCalls) != nullptr; }

inline bool under_compute_sanitizer() {
  std::ifstream maps{"/proc/self/maps"};
  for (std::string line; std::getline(maps, line);) {
    if (line.find("libsanitizer-") != std::string::npos) return true;
  }
  return false;
}

#define NEEDS_OVERTAKING() \
  if (under_compute_sanitizer()) GTEST_SKIP() << "compute-sanitizer lets no stream overtake another"
#define NEEDS_GPU() \
  if (on_null_driver()) GTEST_SKIP() << "the null driver runs no kernels"
#define NEEDS_NULL_DRIVER() \
  if (!on_null_driver()) GTEST_SKIP() << "only the null driver counts calls and fails on request"

/// The message of the `Exception` that `action` throws.
template <class Exception, class Action>
std::string message_of(const Action& action) {
  try {
    action();
  } catch (const Exception& error) {
    return error.what();
  }
  return "nothing was thrown";
}

template <class Action>
CUresult status_of(const Action& action) {
  try {
    action();
  } catch (const culite::DriverError& error) {
    return error.status();
  }
  return CUDA_SUCCESS;
}

#define EXPECT_CONTAINS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

/// Whether `condition` comes true within ten seconds.
template <class Condition>
bool eventually(const Condition& condition) {
  for (int tries = 0; tries < 5000 && !condition(); ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  return condition();
}

template <class T>
std::vector<T> read_all(const culite::Buffer& buffer) {
  std::vector<T> values(buffer.size() / sizeof(T));
  buffer.copy_to(values);
  return values;
}

template <class T>
culite::Buffer buffer_of(const std::vector<T>& values) {
  auto buffer = culite::Device{0}.allocate(values.size() * sizeof(T));
  buffer.copy_from(values);
  return buffer;
}

/// The body of the kernel `mix`, for the null driver.
inline void mix_on_the_host(const void* packed) {
  struct {
    unsigned* to;
    const unsigned* from;
    unsigned step;
  } given{};
  std::memcpy(&given, packed, 2 * sizeof(void*) + sizeof(unsigned));
  *given.to = *given.to * 3 + *given.from + given.step;
}

inline unsigned value_of(const culite::Buffer& buffer) { return read_all<unsigned>(buffer)[0]; }

/// Holds a stream busy until it is opened. After ten seconds it gives way, and the test fails.
class Gate {
 public:
  explicit Gate(const culite::Stream& stream) {
    stream.add_callback([opened = opened_.get_future().share()] {
      EXPECT_EQ(opened.wait_for(std::chrono::seconds(10)), std::future_status::ready)
          << "the host waited for a closed gate";
    });
  }

  void open() { opened_.set_value(); }

  /// For a call that is to wait. One that does not has ample time to overtake the work that is held.
  void open_soon() {
    opener_ = std::async(std::launch::async, [this] {
      std::this_thread::sleep_for(std::chrono::milliseconds(30));
      open();
    });
  }

 private:
  std::promise<void> opened_;
  std::future<void> opener_;
};

/// kernels.cu, compiled once.
inline const culite::Image& test_image() {
  static const culite::Image image = culite::compile_image(
#include "kernels.inc"
      , {.architecture = culite::Device{0}.architecture()});
  return image;
}

/// Starts each test with no current context, and checks that it leaves none and leaks nothing.
class CuliteTest : public testing::Test {
 protected:
  void SetUp() override {
    if (on_null_driver()) live_ = NULL_DRIVER(nullDriverLiveObjects)();
  }
  void TearDown() override {
    EXPECT_FALSE(culite::Context::current());
    if (on_null_driver()) {
      // A background thread may still be freeing what queued work had held.
      const auto live = NULL_DRIVER(nullDriverLiveObjects);
      EXPECT_TRUE(eventually([&] { return live() == live_; })) << live() - live_ << " objects leaked";
    }
  }

  [[nodiscard]] culite::Module load() const { return {device.context(), test_image()}; }

  culite::Device device{0};

 private:
  long live_ = 0;
};
