#include <algorithm>
#include <cstdio>
#include <string_view>

#include "support.hpp"

namespace {

bool finished = false;

/// A destructor that fails is a failure of the test in which it runs.
void fail_test(const std::exception& error) noexcept {
  std::printf("a release failed: %s\n", error.what());
  if (!finished) ADD_FAILURE();
}

bool has_gpu() {
  try {
    return culite::Device::count() > 0 && !on_null_driver();
  } catch (const culite::Error& error) {
    std::printf("skipped, as there is no GPU: %s\n", error.what());
    return false;
  }
}

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (std::find(argv, argv + argc, std::string_view("--skip-without-gpu")) != argv + argc && !has_gpu())
    return 77;
  culite::set_release_error_handler(fail_test);
  const int status = RUN_ALL_TESTS();
  finished = true;
  return status;
}
