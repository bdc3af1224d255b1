#include "launchbench/trend.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>
#include <set>
#include <stdexcept>

#include "busy_runs.hpp"
#include "launchbench/estimate.hpp"

namespace launchbench::stats {
namespace {

/// A run with no yardstick is taken to have had the median speed of so many of the nearest that have one.
/// Fewer could not outvote a busy night, and more would reach past a later change of the machine.
constexpr std::size_t stand_ins = 3;
/// So many runs on either side of the first yardstick tell which speed went with the old level.
constexpr std::size_t nearby_runs = 9;
/// Speeds, and values, that are within this share of each other count as alike there.
constexpr double alike = 0.05;
/// Runs of one build on a quiet machine differ by about this share, whatever their own errors are. The
/// yardsticks explain half of it.
constexpr double usual_noise = 0.02;
/// Values may repeat exactly, but a noise of zero would make every difference certain. So it is at least this
/// share of the value, and a trifle where that is zero.
constexpr double least_noise = 1e-4;
constexpr double trifle = 1e-12;

/// As a score. It keeps an absurd error within the range of a float.
constexpr double largest_error = 1e6;

void check(const Reading& reading) {
  if (!std::isfinite(reading.value + reading.error + reading.driver))
    throw std::invalid_argument("a series needs finite values, errors and driver times");
}

struct StandIn {
  Slowness slowness;
  double error = 0;
};

StandIn median_of(std::span<const Slowness> runs) {
  std::array<Slowness, stand_ins> near;
  std::ranges::copy(runs.first(stand_ins), near.begin());
  std::ranges::sort(near, {}, &Slowness::own);
  return {near[1], std::min(near[1].own - near[0].own, near[2].own - near[1].own)};
}

/// For the runs before the first yardstick. Two of the first three may have been busy, so one that went on at
/// the old level outvotes them, once its speed has been seen again.
StandIn stand_in_before(std::span<const Reading> readings, std::span<const Slowness> known) {
  const auto first = std::ranges::find_if(readings, &Reading::has_yardstick);
  std::vector<double> old;
  for (auto each = first; each != readings.begin() && old.size() < nearby_runs;)
    old.push_back((--each)->value);
  if (old.empty()) return {};
  const double level = median(old);
  StandIn usual = median_of(known);
  std::optional<Slowness> unchanged;
  for (auto each = first; each != first + stand_ins; ++each) {
    if (!each->has_yardstick() || std::abs(each->value - level) > alike * std::abs(level)) continue;
    if (std::abs(each->slowness.own - usual.slowness.own) <= alike) return usual;
    unchanged = each->slowness;
  }
  if (!unchanged) return usual;
  const auto is_alike = [&](Slowness each) { return std::abs(each.own - unchanged->own) <= alike; };
  if (std::ranges::count_if(known.first(std::min(known.size(), nearby_runs)), is_alike) > 1)
    return {*unchanged};
  if (known.size() < nearby_runs) usual.error = std::abs(unchanged->own - usual.slowness.own);
  return usual;
}

}  // namespace

Trend::Trend(std::span<const Reading> readings, const Kind& kind, std::span<const Recheck> rechecks)
    : kind_{kind}, shift_{kind.offset} {
  if (readings.empty()) throw std::invalid_argument("a series needs a value");
  std::ranges::for_each(readings, check);
  find_slowness(readings);

  values_.reserve(readings.size());
  scores_.reserve(readings.size());
  errors_.reserve(readings.size());
  std::vector<double> errors;
  const BusyRuns busy{readings, has_yardstick_};
  for (std::size_t i = 0; i < readings.size(); ++i) {
    const Reading each = at_reference(readings[i], i, busy);
    values_.push_back(each.value);
    errors.push_back(each.error);
  }
  const auto [lowest, highest] = std::ranges::minmax(values_);
  const double largest = std::max(-lowest, highest);
  // Where the sum nears zero, a shift keeps the logarithm finite and nearly linear.
  if (shift_ > 0) shift_ = std::max(shift_, shift_ / 4 - lowest);
  if (shift_ + lowest <= 1e-9 * largest) shift_ = largest > 0 ? largest - lowest : 1;

  for (std::size_t i = 0; i < readings.size(); ++i) {
    scores_.push_back(score(values_[i]));
    errors[i] = std::min(errors[i] / (shift_ + values_[i]), largest_error);
    errors_.push_back(static_cast<float>(errors[i]));
  }
  const Range latest = Range{0, size()}.latest(100);
  const double usual_error = median(latest.of(errors));
  if (kind.exact) {
    // Counts with no baseline may be a hardware counter's, which vary. Any other difference is the code's.
    const double seen = kind.offset == 0 && size() >= 10 ? scatter(scores_) : 0;
    fit_ = segment_exactly(scores_, std::max({count_noise, usual_error, seen}));
    return;
  }

  const double usual = median(latest.of(values_));
  least_sigma_ = std::max(share(usual, least_noise), trifle);
  expected_ = expected_sigma(usual, usual_error, has_yardstick(size() - 1));
  std::set<std::size_t> rechecked;
  for (const Recheck& each : rechecks) {
    check(each.reading);
    if (each.run >= size() || each.weight <= 0)
      throw std::invalid_argument("a recheck needs a run and a positive weight");
    rechecked.insert(each.run);
  }
  for (const std::size_t run : rechecked) merge(run, rechecks, busy);
  split_into_levels();
}

void Trend::split_into_levels() {
  // The expected noise keeps a few values that happen to agree from passing for exact.
  fit_ = segment(scores_, std::max(expected_ * 2 / static_cast<double>(size() + 1), least_sigma_));
}

Trend Trend::until(std::size_t end) const {
  Trend earlier = *this;
  earlier.values_.resize(end);
  earlier.scores_.resize(end);
  earlier.errors_.resize(end);
  earlier.split_into_levels();
  return earlier;
}

/// The reference is the median of the runs' slownesses, so that values stay near those that were measured.
void Trend::find_slowness(std::span<const Reading> readings) {
  std::vector<Slowness> known;
  for (const Reading& each : readings) {
    has_yardstick_.push_back(each.has_yardstick() && !kind_.exact);
    if (has_yardstick_.back()) known.push_back(each.slowness);
  }
  if (known.size() < std::min(stand_ins, readings.size()))
    return has_yardstick_.assign(readings.size(), false);
  response_ = response_of(readings);

  std::vector<double> owns;
  std::vector<double> skews;
  std::size_t passed = 0;
  const StandIn opening = stand_in_before(readings, known);
  stand_in_error_ = opening.error;
  for (const Reading& each : readings) {
    Slowness own = each.slowness;
    if (each.has_yardstick()) {
      ++passed;
    } else if (passed == 0) {
      own = opening.slowness;
    } else {
      const auto [slowness, error] =
          median_of(std::span(known).subspan(std::max(passed, stand_ins) - stand_ins));
      own = slowness;
      stand_in_error_ = std::max(stand_in_error_, error);
    }
    owns.push_back(own.own);
    skews.push_back(own.skew);
  }
  reference_ = {median(owns), median(skews)};
  slowness_.reserve(owns.size());
  for (std::size_t i = 0; i < owns.size(); ++i) {
    const auto [own, skew] = Slowness{owns[i], skews[i]}.less(reference_);
    slowness_.push_back({static_cast<float>(own), static_cast<float>(skew)});
  }
}

Reading Trend::at_reference(Reading reading, std::size_t run, const BusyRuns& busy) const {
  // Beside a run with no yardstick, a recheck's would change the scale.
  const bool measured = has_yardstick(run) && reading.has_yardstick();
  const auto [allowed, doubt] =
      measured || kind_.exact ? BusyRuns::Allowance{} : busy.allowance(run, reading.driver);
  const double scale = measured ? factor(reading.slowness) : allowed * response_.factor(slowness(run));
  reading.value *= scale;
  reading.error = std::sqrt(std::pow(reading.error * scale, 2) + std::pow(reading.value * doubt, 2));
  return reading;
}

/// A run is rechecked because it was high, so of two measurements that disagree, the lower one counts.
void Trend::merge(std::size_t run, std::span<const Recheck> rechecks, const BusyRuns& busy) {
  std::vector<double> scores{scores_[run]};
  std::vector<double> weights{1};
  double least_error = errors_[run];
  for (const auto& [at, reading, weight] : rechecks) {
    if (at != run) continue;
    const Reading again = at_reference(reading, run, busy);
    scores.push_back(score(again.value));
    weights.push_back(weight);
    least_error = std::min(least_error, again.error * std::sqrt(weight) / (shift_ + values_[run]));
  }
  const double start = quantile(scores, 0.5);
  const double total = std::reduce(weights.begin(), weights.end());
  double merged = start;
  for (std::size_t i = 0; i < scores.size(); ++i)
    merged += weights[i] * std::clamp(scores[i] - start, -2 * expected_, 2 * expected_) / total;
  values_[run] += delta(values_[run], merged - scores_[run]);
  scores_[run] = merged;
  // A steadier recheck makes up for a noisy run. With no yardstick, a large error is mostly the doubt that
  // the machine was busy, which more measurements on the same night do not lessen.
  errors_[run] = static_cast<float>(least_error * (has_yardstick(run) ? 1 : std::sqrt(total)));
  efforts_[run] = {scores.size(), total, scores.front() - merged};
}

double Trend::factor(Slowness slowness) const {
  return std::isnan(slowness.dot(reference_)) ? 1 : response_.factor(slowness.less(reference_));
}

Trend::Effort Trend::effort(std::size_t run) const {
  const auto found = efforts_.find(run);
  return found == efforts_.end() ? Effort{} : found->second;
}

double Trend::score(double value) const { return std::log(std::max(shift_ + value, 1e-300)); }

double Trend::expected_sigma(double value, double error, bool with_yardstick) const {
  const double between = share(value, with_yardstick ? usual_noise / 2 : usual_noise);
  return std::max(std::hypot(error_shortfall * error, between), trifle);
}

}  // namespace launchbench::stats
