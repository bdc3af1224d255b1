#pragma once

#include <span>

namespace launchbench::stats {

/// A value with its 95% confidence interval.
struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;
};

// Each of these throws std::invalid_argument for too few values, or one that is not finite.

double median(std::span<const double> values);

/// The t for which Student's distribution has `confidence` of its mass between -t and t.
double student_t(double confidence, int degrees_of_freedom);

/// The mean of independent values, one from each process, with Student's interval. Needs two.
Estimate mean_interval(std::span<const double> values);

}  // namespace launchbench::stats
