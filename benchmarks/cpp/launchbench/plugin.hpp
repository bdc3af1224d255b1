// All that a C++ plug-in needs. docs/plugins.md has an example.
#pragma once

// IWYU pragma: begin_exports
#include "support/everyday.hpp"
#include "support/launch_loop.hpp"
#include "support/path.hpp"
#include "support/raw_driver.hpp"
#include "support/testbed.hpp"
// IWYU pragma: end_exports
