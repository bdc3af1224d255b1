#pragma once

#include <cstdio>
#include <exception>

/// Runs an example, which returns whether its result is right, and gives the exit code.
inline int report(bool (*example)()) noexcept {
  try {
    const bool right = example();
    std::puts(right ? "ok" : "wrong result");
    return right ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
