#include "launchbench/compare.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace launchbench::stats {
namespace {

/// Where the spread is known rather than estimated.
constexpr double many_degrees = 1000;
/// Two lone values give no measure of their noise, but even an overloaded machine does not explain this.
constexpr double evident_factor = 5;
/// Two runs differ by about this fraction on a quiet machine, however steady each is within itself.
constexpr double least_noise = 0.01;
/// A stated noise is that of one stretch of one process, so it is trusted as that of five values would be.
constexpr double stated_degrees = 4;

struct Test {
  double delta = 0;
  std::optional<Spread> spread;
  double threshold = 0;
  bool exact = false;
  /// Whether the spread leaves out how much runs differ beyond their own errors.
  bool lacks_history = false;
  /// How much of the change may be a busy machine's, where no yardstick tells.
  double excused = 0;
  /// The degrees of the noise's tails, which matter only far beyond the 95% interval.
  double tail = HUGE_VAL;
};

std::optional<Spread> spread_of(const Side& side) {
  if (side.degrees > 0) return Spread{side.reading.error, side.degrees};
  if (side.noise <= 0) return std::nullopt;
  return Spread{std::hypot(side.noise, least_noise) * std::abs(side.reading.value), stated_degrees};
}

/// Of a sum or difference, with Welch's degrees of freedom.
Spread combine(Spread a, Spread b) {
  const double variance = a.error * a.error + b.error * b.error;
  if (variance <= 0) return {0, a.degrees + b.degrees};
  const auto part = [&](Spread each) {
    return std::pow(each.error * each.error / variance, 2) / each.degrees;
  };
  return {std::sqrt(variance), std::max(1 / (part(a) + part(b)), 1.0)};
}

/// From the two runs alone.
std::optional<Spread> spread_of(const Pair& pair) {
  const auto before = spread_of(pair.before);
  const auto after = spread_of(pair.after);
  if (pair.kind.exact) {
    const double least = count_noise * std::abs(pair.kind.offset + pair.before.reading.value);
    const auto error = [&](const auto& spread) { return std::max(spread ? spread->error : 0, least); };
    return Spread{std::hypot(error(before), error(after)), many_degrees};
  }
  if (before && after) return combine(*before, *after);
  // A lone value is taken to vary as the other side's values do, but not as another file's stated noise.
  const auto known = before ? before : after;
  const auto count = static_cast<double>(std::max(pair.before.count, pair.after.count));
  if (!known || count < 2) return std::nullopt;
  return Spread{known->error * std::sqrt(count + 1), known->degrees};
}

Spread spread_of(const Pair& pair, const Habits& habits) {
  // These runs may be of another level than today's. Noise that does not shrink with it shows in their
  // errors.
  const double level = habits.noise.level;
  const double growth = level == 0 ? 1 : std::clamp(std::abs(pair.before.reading.value / level), 0.02, 3.0);
  double variance = 2 * habits.noise.wander * habits.noise.wander;
  for (const Side* side : {&pair.before, &pair.after})
    variance += habits.noise.variance(side->reading.error / growth, 1);
  return {growth * std::sqrt(variance), habits.noise.degrees};
}

/// Brings the pair to one speed.
Test test_of(Pair& pair) {
  Reading& before = pair.before.reading;
  Reading& after = pair.after.reading;
  const bool with_yardstick = before.has_yardstick() && after.has_yardstick() && !pair.kind.exact;
  double speed_error = 0;
  if (with_yardstick) {
    const Response response = pair.habits ? pair.habits->response : response_of(std::array{before, after});
    // With a history, at the speed that `check` takes too.
    const Slowness reference = pair.habits ? pair.habits->reference : before.slowness;
    // The driver's time may follow the processor, or not at all. What neither explains is another host's
    // doing.
    const double if_following = before.driver / response.factor(after.slowness.less(before.slowness));
    const double unexplained =
        std::min(std::abs(after.driver - before.driver), std::abs(after.driver - if_following));
    for (Reading* each : {&before, &after}) {
      const double factor = response.factor(each->slowness.less(reference));
      each->value *= factor;
      each->error *= factor;
    }
    speed_error = std::abs(before.value) *
                  response.doubt(after.slowness.less(before.slowness), after.value - before.value);
    speed_error = std::hypot(speed_error, pair.of_driver * unexplained);
  }
  Test test{after.value - before.value, spread_of(pair), pair.threshold.at(before.value), pair.kind.exact};
  test.lacks_history = !pair.habits && !pair.kind.exact;
  if (pair.habits) {
    test.spread = spread_of(pair, *pair.habits);
    test.tail = pair.habits->noise.tail;
  }
  if (with_yardstick && test.spread) {
    const double between = test.lacks_history ? std::numbers::sqrt2 * least_noise * before.value : 0;
    test.spread = combine(*test.spread, {std::hypot(speed_error, between), many_degrees});
  } else if (!pair.kind.exact && before.driver > 0 && after.driver > 0) {
    const double if_busy = before.value * (after.driver / before.driver - 1);
    if (if_busy * test.delta > 0) test.excused = std::min(std::abs(if_busy), std::abs(test.delta));
  }
  return test;
}

Verdict of_lone_values(const Pair& pair, const Test& test) {
  const double before = pair.kind.offset + pair.before.reading.value;
  const double low = std::min(before, before + test.delta);
  const double high = std::max(before, before + test.delta);
  if (low <= 0 || high < evident_factor * low || high - low < test.threshold) return Verdict::inconclusive;
  return test.delta > 0 ? Verdict::slower : Verdict::faster;
}

/// Runs differ by more than their processes do. Most rows of a suite have not changed, so the scatter of
/// their changes shows by how much. The cap keeps many real changes from passing for noise.
double inflation(const std::vector<Test>& tests) {
  std::vector<double> scores;
  for (const Test& test : tests) {
    if (test.lacks_history && test.spread && test.spread->error > 0)
      scores.push_back(test.delta / test.spread->error);
  }
  if (scores.size() < 12) return 1;
  const double centre = median(scores);
  for (double& score : scores) score = std::abs(score - centre);
  return std::clamp(quantile(scores, 0.75) / 1.25, 1.0, 3.0);
}

/// `wider` multiplies the errors that lack a history.
std::vector<Difference> decide(const std::vector<Test>& tests, double wider, double risk) {
  std::vector<Difference> found;
  std::vector<std::pair<double, std::size_t>> chances;
  for (std::size_t i = 0; i < tests.size(); ++i) {
    const auto& [delta, spread, threshold, exact, lacks_history, excused, tail] = tests[i];
    Difference& difference = found.emplace_back(Difference{Verdict::inconclusive, delta, std::nullopt});
    if (!spread) continue;
    const double error = spread->error * (lacks_history ? wider : 1);
    const double margin = student_t(0.95, spread->degrees) * error;
    difference.margin = margin + excused;
    const double size = std::abs(delta);
    if (size + margin <= threshold || (exact && size < threshold)) difference.verdict = Verdict::same;
    // Testing against half the threshold, not zero, leaves room for what differs between any two runs.
    const double sure = size - excused;
    const double degrees = std::max(1 / (1 / spread->degrees + 1 / tail), 1.0);
    const double beyond = error > 0 ? 2 * student_tail((sure - threshold / 2) / error, degrees) : 0;
    chances.emplace_back(sure > 0 && sure >= threshold ? beyond : 1, i);
  }

  // Holm's method.
  std::sort(chances.begin(), chances.end());
  for (std::size_t rank = 0; rank < chances.size(); ++rank) {
    const auto [chance, i] = chances[rank];
    if (chance * static_cast<double>(chances.size() - rank) >= risk) break;
    found[i].verdict = found[i].delta > 0 ? Verdict::slower : Verdict::faster;
  }
  return found;
}

}  // namespace

std::vector<Difference> compare(std::vector<Pair> pairs, double risk) {
  std::vector<Test> tests;
  tests.reserve(pairs.size());
  for (Pair& pair : pairs) tests.push_back(test_of(pair));
  std::vector<Difference> found = decide(tests, inflation(tests), risk);
  for (std::size_t i = 0; i < tests.size(); ++i) {
    found[i].before = pairs[i].before.reading.value;
    const bool lone = pairs[i].before.count < 2 && pairs[i].after.count < 2;
    if (lone && !tests[i].exact && found[i].verdict == Verdict::inconclusive)
      found[i].verdict = of_lone_values(pairs[i], tests[i]);
  }
  return found;
}

std::vector<Difference> compare_interleaved(std::span<const Interleaved> rows, double risk) {
  std::vector<Test> tests;
  for (const auto& [differences, threshold] : rows) {
    if (differences.size() < 2) {
      tests.push_back({median(differences), std::nullopt, threshold});
    } else {
      const std::vector<double> kept = without_stalls(differences);
      tests.push_back({mean_interval(kept).value, spread_of_mean(kept), threshold});
    }
  }
  return decide(tests, 1, risk);
}

}  // namespace launchbench::stats
