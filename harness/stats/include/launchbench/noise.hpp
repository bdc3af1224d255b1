#pragma once

// How a series varies while its level stays the same. All sizes are in scores.

#include <cstddef>
#include <span>

#include "launchbench/trend.hpp"

namespace launchbench::stats {

/// What the series of a suite tell about each other's noise. The defaults serve where there are too few.
struct SuiteNoise {
  /// The usual ratio of a series' scatter to what its runs' own errors lead one to expect.
  double excess = 1;
  /// How many degrees of freedom of a series' own that expectation is worth.
  double degrees = 4;
  /// The variance between distant runs, as a multiple of that between neighbours.
  double spread = 1.25;
  /// The degrees of the Student distribution that is heavy-tailed enough for the spikes. Timings are never
  /// normal, so this is also the most that any series gets.
  double tail = 6;
};

SuiteNoise suite_noise(std::span<const Trend* const> trends);

struct RunNoise {
  /// The standard deviation that is independent from run to run, and the degrees of freedom behind it.
  double sigma = 0;
  double degrees = 0;
  /// The part of it that the runs' own errors account for, so that measuring again can average it out.
  double usual_error = 0;
  /// The share of the remaining variance that lasts long enough for a recheck to have it too.
  double lasting = 1;
  /// The standard deviation that runs near each other share, and about how many in a row share it.
  double wander = 0;
  double wander_runs = 1;
  double tail = 0;
  /// The usual value of the runs that show it.
  double level = 0;

  /// The independent variance of one run, given its own standard error and its weight with rechecks.
  [[nodiscard]] double variance(double error, double weight) const;
};

/// The noise of the latest runs before `end` that have a yardstick, or of those that have none. Runs
/// of a level far from the latest one are left out, since noise grows with the level.
RunNoise run_noise(const Trend& trend, const SuiteNoise& suite, std::size_t end, bool with_yardstick);

/// How many runs that takes in. A third of a year follows a changing machine, and is precise to 8%.
inline constexpr std::size_t noise_runs = 120;

}  // namespace launchbench::stats
