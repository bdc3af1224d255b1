#pragma once

#include <optional>
#include <span>
#include <vector>

#include "launchbench/estimate.hpp"
#include "launchbench/model.hpp"
#include "launchbench/verdict.hpp"

namespace launchbench::stats {

/// One row of one run.
struct Side {
  Reading reading;
  /// The degrees of freedom behind the reading's error. Zero for a lone value.
  double degrees = 0;
  /// How many values the reading sums up.
  std::size_t count = 1;
  /// For a lone value: how far its file says that it may be off, as a fraction of it. Zero if unknown.
  double noise = 0;
};

struct Pair {
  Side before;
  Side after;
  Kind kind;
  Threshold threshold;
  /// From the series' history, of runs that have a yardstick if both of these do.
  std::optional<Habits> habits;
  /// The share of the driver's time that lies in the overhead, as the path asks other work of the driver.
  double of_driver = 0;
};

struct Difference {
  Verdict verdict = Verdict::inconclusive;
  /// With yardsticks, at one speed of the machine.
  double delta = 0;
  /// Half the width of its 95% interval, unless there are too few values.
  std::optional<double> margin;
  /// From `compare`: the first run's value at that speed.
  double before = 0;
};

/// Compares the rows of two runs together. `risk` bounds the chance that any is called different when none
/// is. Throws std::invalid_argument for a value that is not finite.
std::vector<Difference> compare(std::vector<Pair> pairs, double risk);

/// One row of two builds that were measured in turns.
struct Interleaved {
  /// After less before, for each independent pair of processes.
  std::vector<double> differences;
  /// The least change that matters.
  double threshold = 0;
};

/// As `compare`, with stalled rounds set aside. A row with fewer than two differences is inconclusive.
std::vector<Difference> compare_interleaved(std::span<const Interleaved> rows, double risk);

}  // namespace launchbench::stats
