#include "launchbench/trend.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "launchbench/estimate.hpp"

namespace launchbench::stats {
namespace {

std::span<const double> latest(std::span<const double> values, std::size_t count) {
  return values.last(std::min(values.size(), count));
}

void check(const Observations& given) {
  for (const auto column : {given.values, given.errors, given.speeds}) {
    if (column.empty() || column.size() != given.values.size() ||
        !std::all_of(column.begin(), column.end(), [](double each) { return std::isfinite(each); })) {
      throw std::invalid_argument("a series needs as many finite errors and speeds as finite values");
    }
  }
}

}  // namespace

Trend::Trend(const Observations& observations, const Kind& kind) : kind_{kind}, shift_{kind.offset} {
  check(observations);
  const auto [values, errors, speeds] = observations;
  values_.assign(values.begin(), values.end());
  usual_speed_ = kind.exact ? 0 : median(latest(speeds, 100));

  double lowest = values[0];
  double largest = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    lowest = std::min({lowest, values[i], values[i] * speed_factor(speeds[i], usual_speed_)});
    largest = std::max(largest, std::abs(values[i]));
  }
  // Where the sum nears zero, a shift keeps the logarithm finite and nearly linear.
  if (shift_ > 0) shift_ = std::max(shift_, shift_ / 4 - lowest);
  if (shift_ + lowest <= 1e-9 * largest) shift_ = largest > 0 ? largest - lowest : 1;

  for (auto* column : {&measured_, &errors_}) column->reserve(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    measured_.push_back(score(values[i]));
    errors_.push_back(errors[i] / (shift_ + values[i]));
    if (usual_speed_ > 0) scaled_.push_back(scaled_score(values[i], speeds[i]));
  }
  use_scaled_ = !scaled_.empty() && scatter(latest(scaled_, 400)) <= scatter(latest(measured_, 400));
  usual_error_ = median(latest(errors_, 100));

  if (kind.exact) {
    prior_sigma_ = std::max(count_noise, usual_error_);
    // Counts with no baseline may be a hardware counter's, which vary. Any other difference is the code's.
    const double seen = kind.offset == 0 && size() >= 10 ? scatter(measured_) : 0;
    fit_ = segment_exactly(measured_, std::max(prior_sigma_, seen));
    return;
  }
  const double usual = median(latest(values, 100));
  prior_sigma_ = std::max(std::hypot(1.25 * usual_error_, 0.02 * usual / (shift_ + usual)), 1e-4);
  fit_ = segment(steady(), std::max(prior_sigma_ * 2 / static_cast<double>(size() + 1), 1e-4));
}

double Trend::score(double value) const { return std::log(std::max(shift_ + value, 1e-300)); }

double Trend::scaled_score(double value, double speed) const {
  return score(value * speed_factor(speed, usual_speed_));
}

double Trend::rise(Range before, Range after) const {
  return unexplained(middle(measured(), after) - middle(measured(), before),
                     middle(scaled(), after) - middle(scaled(), before));
}

double Trend::middle(std::span<const double> scores, Range range) {
  return median(latest(range.of(scores), 300));
}

}  // namespace launchbench::stats
