#include "launchbench/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

namespace launchbench::stats {
namespace {

void check(std::span<const double> values, std::size_t least) {
  if (values.size() < least) {
    throw std::invalid_argument("at least " + std::to_string(least) + " values are needed, not " +
                                std::to_string(values.size()));
  }
  if (!std::all_of(values.begin(), values.end(), [](double value) { return std::isfinite(value); })) {
    throw std::invalid_argument("a value is not finite");
  }
}

/// The mass between -t and t, where t = sqrt(degrees) * tan(angle). For whole degrees of freedom
/// it is a finite series in the cosine.
double central_mass(double angle, int degrees) {
  const double cosine = std::cos(angle);
  const bool odd = degrees % 2 == 1;
  double term = odd ? cosine : 1;
  double sum = 0;
  for (int power = odd ? 1 : 0; power <= degrees - 2; power += 2) {
    sum += term;
    term *= cosine * cosine * (power + 1) / (power + 2);
  }
  sum *= std::sin(angle);
  return odd ? (angle + sum) * 2 / std::numbers::pi : sum;
}

}  // namespace

double median(std::span<const double> values) {
  check(values, 1);
  std::vector<double> sorted(values.begin(), values.end());
  std::sort(sorted.begin(), sorted.end());
  return std::midpoint(sorted[(sorted.size() - 1) / 2], sorted[sorted.size() / 2]);
}

double student_t(double confidence, int degrees_of_freedom) {
  if (std::isnan(confidence) || confidence <= 0 || confidence >= 1 || degrees_of_freedom < 1) {
    throw std::invalid_argument(
        "the confidence must lie between 0 and 1, with at least one degree of freedom");
  }
  double low = 0;
  double high = std::numbers::pi / 2;
  for (int step = 0; step < 60; ++step) {
    const double middle = std::midpoint(low, high);
    (central_mass(middle, degrees_of_freedom) < confidence ? low : high) = middle;
  }
  return std::sqrt(degrees_of_freedom) * std::tan(high);
}

Estimate mean_interval(std::span<const double> values) {
  check(values, 2);
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  const double half_width =
      student_t(0.95, static_cast<int>(values.size()) - 1) * std::sqrt(squares / (count - 1) / count);
  return {mean, mean - half_width, mean + half_width};
}

}  // namespace launchbench::stats
