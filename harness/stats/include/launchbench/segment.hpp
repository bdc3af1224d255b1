#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace launchbench::stats {

/// The values from `begin` up to `end`, which share a level.
struct Segment {
  std::size_t begin = 0;
  std::size_t end = 0;
  double level = 0;
  /// Whether a slope from the previous segment fits as well as a step does.
  bool gradual = false;

  [[nodiscard]] std::size_t size() const { return end - begin; }
};

/// What is left once the levels are taken away.
struct Noise {
  double sigma = 0;
  /// Between neighbours.
  double correlation = 0;
  /// How many values in a row tell as much as one independent value.
  double redundancy = 1;
  /// The share of values that lie far out on the same side.
  double outliers = 0;
};

struct Segmentation {
  std::vector<Segment> segments;
  Noise noise;
};

/// The noise's standard deviation, from the differences of values `lag` apart, which steps barely touch.
double scatter(std::span<const double> values, std::size_t lag = 1);

/// Splits finite values into levels, in linear time. It minimizes a squared loss that is bounded, so that a
/// spike costs little, plus a penalty for each step, which rises with the noise's redundancy and outliers.
/// `least_sigma` must be positive; it stands in where values repeat exactly.
Segmentation segment(std::span<const double> values, double least_sigma);

/// For counts, which have no spikes: a single value that differs starts a level.
Segmentation segment_exactly(std::span<const double> values, double sigma);

}  // namespace launchbench::stats
