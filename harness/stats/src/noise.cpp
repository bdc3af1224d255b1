#include "launchbench/noise.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <optional>
#include <vector>

#include "launchbench/estimate.hpp"

namespace launchbench::stats {
namespace {

/// Normal noise passes this many standard deviations once in 2,000 runs. What does is a step or a spike.
constexpr double far = 3.5;
/// The median size of a standard normal value.
constexpr double median_size = 0.6745;
/// Fewer series cannot outvote one that has really changed.
constexpr std::size_t least_series = 5;
/// No series is taken to be free of wander. The upper limit is that of a correlation of 0.9 between
/// neighbours.
constexpr double least_spread = 1.1;
constexpr double most_spread = 10;
/// A spread is so rough an estimate that it takes this many runs to count as much as what was expected.
constexpr double runs_to_tell_spread = 40;
/// Three regressions and their fixes make so many steps. Among more runs than the second, they are too few to
/// pass for the usual gap.
constexpr std::size_t most_steps = 6;
constexpr std::size_t few_runs = 24;

/// Moves an expected spread towards one that so many runs showed. Ratios are averaged as logarithms.
double blend(double expected, double seen, std::size_t runs) {
  const double weight = static_cast<double>(runs) / (static_cast<double>(runs) + runs_to_tell_spread);
  const double ratio = std::clamp(seen, 1 / most_spread, most_spread) / expected;
  return std::clamp(expected * std::pow(ratio, weight), least_spread, most_spread);
}

/// The runs that a noise is estimated from.
struct Sample {
  std::vector<double> scores;
  std::vector<double> residuals;
  std::vector<double> errors;
  double usual_error = 0;
  double expected = 0;
  double usual = 0;

  Sample(const Trend& trend, std::size_t end, bool with_yardstick) {
    std::vector<double> values;
    const std::vector<Segment>& levels = trend.segments();
    const auto size_of = [&](const Segment& level) { return std::abs(trend.value_at(level.level)); };
    const double latest =
        size_of(*std::ranges::find_if(levels, [&](const Segment& each) { return each.end >= end; }));
    // Beside the driver's time, an overhead near zero has about the same noise at any level.
    const double small = trend.kind().offset / 50;
    auto level = levels.begin();
    // With no earlier run of its kind, the run at `end` still shows what to expect.
    for (std::size_t i = Range{0, end}.latest(noise_runs).begin; i < std::min(end + 1, trend.size()); ++i) {
      if (trend.has_yardstick(i) != with_yardstick || (i == end && !scores.empty())) continue;
      while (level->end <= i) ++level;
      if (std::max(size_of(*level), latest) > 2 * std::min(size_of(*level), latest) + small) continue;
      values.push_back(trend.values()[i]);
      scores.push_back(trend.scores()[i]);
      residuals.push_back(scores.back() - level->level);
      errors.push_back(trend.errors()[i]);
    }
    usual_error = errors.empty() ? 0 : median(errors);
    usual = values.empty() ? trend.values().back() : median(values);
    expected = trend.expected_sigma(usual, usual_error, with_yardstick);
  }

  /// How far apart the runs are that show the wander. A longer lag would leave too few, or span steps.
  [[nodiscard]] std::size_t lag() const { return std::clamp<std::size_t>(scores.size() / 5, 2, 8); }
};

struct Scatter {
  double variance = 0;
  double degrees = 0;
};

/// The size from which a gap between neighbours is a step or a spike.
///
/// In a short history with a regression and its fix, most gaps are steps. The runs at one level still lie
/// close together, in whatever order they came, and the lower quartile of the distances of all pairs shows
/// how close.
double limit_of_noise(std::span<const double> scores, double least) {
  const double by_neighbours = far * std::max(least, scores.size() > 2 ? scatter(scores) : 0);
  if (scores.size() <= 2 || scores.size() > few_runs) return by_neighbours;
  std::vector<double> distances;
  for (std::size_t i = 1; i < scores.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) distances.push_back(std::abs(scores[i] - scores[j]));
  }
  // That quartile is 0.45 standard deviations of normal noise.
  const double by_pairs = far * std::max(least, quantile(distances, 0.25) / 0.45);
  std::size_t steps = 0;
  for (std::size_t i = 1; i < scores.size(); ++i)
    steps += static_cast<std::size_t>(std::abs(scores[i] - scores[i - 1]) / std::numbers::sqrt2 > by_pairs);
  return steps <= most_steps ? std::min(by_pairs, by_neighbours) : by_neighbours;
}

/// From the differences of neighbours, which steps and drifts barely touch. `least` is a noise to allow for.
Scatter scatter_of(std::span<const double> scores, double least) {
  if (scores.size() < 2) return {};
  const double limit = limit_of_noise(scores, least);
  double squares = 0;
  double kept = 0;
  for (std::size_t i = 1; i < scores.size(); ++i) {
    const double gap = (scores[i] - scores[i - 1]) / std::numbers::sqrt2;
    if (std::abs(gap) > limit) continue;
    squares += gap * gap;
    ++kept;
  }
  // Neighbouring differences share a value, which leaves them two thirds of a degree of freedom each.
  return {kept > 0 ? squares / kept : 0, kept * 2 / 3};
}

/// As SuiteNoise::spread. It takes second differences, as the Hadamard variance does, so that a drift cannot
/// pass for wander and so hide itself.
std::optional<double> spread_of(const Sample& sample, double variance) {
  const std::vector<double>& values = sample.residuals;
  if (values.size() < 8 || variance <= 0) return std::nullopt;
  const std::size_t lag = sample.lag();
  std::vector<double> bends;
  for (std::size_t i = 2 * lag; i < values.size(); ++i)
    bends.push_back(std::abs(values[i] - 2 * values[i - lag] + values[i - 2 * lag]));
  return std::pow(median(bends) / median_size, 2) / 6 / variance;
}

/// Adds how far each spike rose above the median of the five runs around it, in standard deviations.
/// Returns the number of runs that it looked at.
double add_spikes(const Sample& sample, const RunNoise& noise, std::vector<double>& sizes) {
  const std::span<const double> scores = sample.scores;
  for (std::size_t i = 2; i + 2 < scores.size(); ++i) {
    const double sigma = std::sqrt(noise.variance(sample.errors[i], 1) + noise.wander * noise.wander);
    const auto around = scores.subspan(i - 2, 5);
    if (scores[i] - std::ranges::min(around) <= far * sigma) continue;
    if (const double size = (scores[i] - median(around)) / sigma; size > far) sizes.push_back(size);
  }
  return std::max(static_cast<double>(scores.size()) - 4, 0.0);
}

/// The most degrees at which Student's distribution expects at least half as many spikes of each size. The
/// two largest are forgiven: they may be a regression that was fixed at once.
double tail_of(std::vector<double> sizes, double runs, double most) {
  std::ranges::sort(sizes, std::greater{});
  const auto allows = [&](double degrees) {
    for (std::size_t rank = 3; rank <= sizes.size(); rank += (rank + 1) / 2) {
      if (2 * runs * student_tail(sizes[rank - 1], degrees) < static_cast<double>(rank - 2)) return false;
    }
    return true;
  };
  for (const double degrees : {6.0, 4.0, 3.0, 2.0, 1.5}) {
    if (degrees <= most && allows(degrees)) return degrees;
  }
  return 1;
}

RunNoise without_tail(const Sample& sample, const SuiteNoise& suite) {
  const double prior = sample.expected * suite.excess;
  const auto [variance, degrees] = scatter_of(sample.scores, prior);
  // A series that is plainly noisier than expected is not like the others, and must not be pulled down.
  const double trust = suite.degrees * std::min(1.0, 4 * prior * prior / std::max(variance, prior * prior));
  RunNoise noise{.degrees = degrees + trust, .usual_error = sample.usual_error, .level = sample.usual};
  noise.sigma = std::sqrt((degrees * variance + trust * prior * prior) / noise.degrees);
  noise.degrees = std::max(noise.degrees, 1.0);
  const double own = spread_of(sample, noise.sigma * noise.sigma).value_or(suite.spread);
  noise.wander = noise.sigma * std::sqrt(blend(suite.spread, own, sample.scores.size()) - 1);
  noise.wander_runs = 2 * static_cast<double>(sample.lag());
  return noise;
}

/// Smyth's empirical Bayes estimate, with medians for his means. `ratios` are logarithms of each series'
/// variance over the expected one, with so many `degrees` each.
void fit_prior(SuiteNoise& suite, std::vector<double> ratios, double degrees) {
  const double centre = median(ratios);
  // Wilson and Hilferty's median of a variance estimate, as a share of the true variance.
  const double usual = std::pow(1 - 2 / (9 * degrees), 3);
  suite.excess = std::max(std::sqrt(std::exp(centre) / usual), 0.25);
  for (double& ratio : ratios) ratio = std::abs(ratio - centre);
  const double by_chance = 2 / degrees + 2 / (degrees * degrees);
  const double between_series = std::pow(median(ratios) / median_size, 2) - by_chance;
  // A short history cannot show that the series are alike.
  const double most = std::min(SuiteNoise{}.degrees + 2 * degrees, 20.0);
  suite.degrees = std::min(2 + 2 / std::max(between_series, 0.1), most);
}

}  // namespace

double RunNoise::variance(double error, double weight) const {
  // A run's own error is itself noisy, so it counts only as far as it is unusually large.
  const double unusual = std::max(error * error - std::pow(1.5 * usual_error, 2), 0.0);
  // Rechecks share their run's conditions. Those are taken to cause at least a fifth of the variance.
  const double unexplained = sigma * sigma - std::pow(error_shortfall * usual_error, 2);
  const double shared = std::max(lasting * unexplained, sigma * sigma / 5);
  return shared + (sigma * sigma - shared + unusual) / weight;
}

SuiteNoise suite_noise(std::span<const Trend* const> trends) {
  std::vector<Sample> samples;
  std::vector<double> ratios;
  std::vector<double> degrees;
  std::vector<double> spreads;
  std::size_t most_runs = 0;
  for (const Trend* trend : trends) {
    if (trend->kind().exact) continue;
    // Without the newest run, which is the one on trial.
    const std::size_t newest = trend->size() - 1;
    const Sample& sample = samples.emplace_back(*trend, newest, trend->has_yardstick(newest));
    // A lone difference counts however large it is, since the other series outvote a real step.
    const Scatter own = scatter_of(sample.scores, sample.scores.size() > 2 ? sample.expected : HUGE_VAL);
    if (own.degrees == 0) continue;
    ratios.push_back(std::log(std::max(own.variance / (sample.expected * sample.expected), 1e-4)));
    degrees.push_back(own.degrees);
    most_runs = std::max(most_runs, sample.scores.size());
    if (const auto spread = spread_of(sample, own.variance)) spreads.push_back(*spread);
  }
  SuiteNoise suite;
  if (ratios.size() < least_series) return suite;
  fit_prior(suite, ratios, median(degrees));
  // The series share their runs, so many series do not make up for few runs.
  if (spreads.size() >= least_series) suite.spread = blend(suite.spread, median(spreads), most_runs);
  std::vector<double> spikes;
  double runs = 0;
  for (const Sample& sample : samples) runs += add_spikes(sample, without_tail(sample, suite), spikes);
  suite.tail = tail_of(std::move(spikes), runs, suite.tail);
  return suite;
}

RunNoise run_noise(const Trend& trend, const SuiteNoise& suite, std::size_t end, bool with_yardstick) {
  const Sample sample{trend, end, with_yardstick};
  RunNoise noise = without_tail(sample, suite);
  // The yardsticks take out the night's speed. What they miss is as likely the load of the moment.
  if (with_yardstick) noise.lasting = 0.5;
  std::vector<double> spikes;
  const double runs = add_spikes(sample, noise, spikes);
  noise.tail = tail_of(std::move(spikes), runs, suite.tail);
  return noise;
}

}  // namespace launchbench::stats
