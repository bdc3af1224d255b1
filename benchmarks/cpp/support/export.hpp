#pragma once

#define LAUNCHBENCH_EXPORT __attribute__((visibility("default")))
