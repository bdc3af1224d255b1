#pragma once

#include <span>
#include <vector>

#include "launchbench/gate.hpp"

namespace launchbench::stats {

/// Past values that lay far from their level and did not last, in standard deviations.
struct Spikes {
  /// Sorted.
  std::vector<double> sizes;
  double nights = 0;

  /// The share of nights that lay at least that far out on that side, not counting the first few.
  [[nodiscard]] double rate(double size, double forgiven = 0) const;
};

/// How a series has lately varied from night to night, in scores.
struct NightNoise {
  double sigma = 0;
  double degrees = 0;
  double redundancy = 1;
  Spikes spikes;

  /// How many independent nights so many in a row are worth.
  [[nodiscard]] double worth(std::size_t nights) const {
    return 1 + static_cast<double>(nights - 1) / redundancy;
  }
};

/// The usual noise, and more for a run whose own standard error is unusually large.
double night_sigma(const Trend& trend, double usual_sigma, double error);

struct SuiteNoise {
  /// One for each question.
  std::vector<NightNoise> series;
  /// Of all series, for spikes too rare to have shown in one.
  Spikes spikes;
};

/// A short history says little, so each series borrows from what the others show.
SuiteNoise night_noise(std::span<const Question> questions);

}  // namespace launchbench::stats
