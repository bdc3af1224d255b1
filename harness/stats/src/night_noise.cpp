#include "night_noise.hpp"

#include <algorithm>
#include <cmath>

#include "launchbench/estimate.hpp"

namespace launchbench::stats {
namespace {

constexpr std::size_t recent_nights = 120;
/// The prior counts as this many nights.
constexpr double prior_degrees = 4;

/// The recent scores less their levels, without the newest, which is the one on trial.
struct Residuals {
  std::vector<double> values;
  double squares = 0;
  double degrees = 0;
};

Residuals residuals_of(const Trend& trend) {
  const std::size_t end = trend.size() - 1;
  const std::size_t begin = end - std::min(end, recent_nights);
  const double rough = std::max(scatter(Range{begin, end}.of(trend.steady())), trend.noise().sigma);
  Residuals found;
  for (const Segment& part : trend.segments()) {
    const Range range{std::max(part.begin, begin), std::min(part.end, end)};
    if (range.begin >= range.end) continue;
    const double level = Trend::middle(trend.steady(), range);
    double kept = 0;
    for (const double score : range.of(trend.steady())) {
      found.values.push_back(score - level);
      if (std::abs(score - level) > 4 * rough) continue;
      found.squares += (score - level) * (score - level);
      ++kept;
    }
    found.degrees += std::max(kept - 1, 0.0);
  }
  return found;
}

Spikes spikes_in(const Trend& trend, std::span<const double> residuals, double sigma) {
  const auto errors = trend.errors().last(residuals.size() + 1);
  // Those at the end may be the start of a step.
  while (!residuals.empty() && std::abs(residuals.back()) > 2 * sigma) {
    residuals = residuals.first(residuals.size() - 1);
  }
  Spikes found{.sizes = {}, .nights = static_cast<double>(residuals.size())};
  for (std::size_t i = 0; i < residuals.size(); ++i) {
    const double size = residuals[i] / night_sigma(trend, sigma, errors[i]);
    if (std::abs(size) > 3) found.sizes.push_back(size);
  }
  std::sort(found.sizes.begin(), found.sizes.end());
  return found;
}

}  // namespace

double night_sigma(const Trend& trend, double usual_sigma, double error) {
  const double usual = 1.5 * trend.usual_error();
  return std::sqrt(usual_sigma * usual_sigma + std::max(error * error - usual * usual, 0.0));
}

double Spikes::rate(double size, double forgiven) const {
  const auto split = std::lower_bound(sizes.begin(), sizes.end(), size);
  const auto count = static_cast<double>(size > 0 ? sizes.end() - split : split - sizes.begin());
  return std::max(count - forgiven, 0.0) / std::max(nights, 1.0);
}

SuiteNoise night_noise(std::span<const Question> questions) {
  std::vector<Residuals> residuals;
  std::vector<double> excesses{1};
  std::vector<double> redundancies{1.25};
  for (const Question& question : questions) {
    const Trend& trend = *question.trend;
    const Residuals& own = residuals.emplace_back(residuals_of(trend));
    if (trend.kind().exact || own.degrees < 1) continue;
    excesses.push_back(std::sqrt(own.squares / own.degrees) / trend.prior_sigma());
    if (trend.size() >= 12) redundancies.push_back(trend.noise().redundancy);
  }
  const double excess = std::max(quantile(excesses, 0.75), 0.5);
  const double redundancy = std::max(median(redundancies), 1.25);

  SuiteNoise found;
  for (std::size_t i = 0; i < questions.size(); ++i) {
    const Trend& trend = *questions[i].trend;
    const Residuals& own = residuals[i];
    NightNoise& noise = found.series.emplace_back();
    const double prior = trend.prior_sigma() * excess;
    noise.sigma = std::sqrt((own.squares + prior_degrees * prior * prior) / (own.degrees + prior_degrees));
    noise.redundancy = std::max(trend.noise().redundancy, redundancy);
    noise.degrees = own.degrees / std::sqrt(noise.redundancy) + prior_degrees;
    if (trend.kind().exact) continue;
    noise.spikes = spikes_in(trend, own.values, noise.sigma);
    found.spikes.nights += noise.spikes.nights;
    found.spikes.sizes.insert(found.spikes.sizes.end(), noise.spikes.sizes.begin(), noise.spikes.sizes.end());
  }
  std::sort(found.spikes.sizes.begin(), found.spikes.sizes.end());
  return found;
}

}  // namespace launchbench::stats
