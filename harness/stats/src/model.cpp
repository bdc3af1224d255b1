#include "launchbench/model.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "launchbench/estimate.hpp"

namespace launchbench::stats {
namespace {

/// The chance of a false alarm in a run, which its series share. A lone series gets no more than the second.
constexpr double risk = 0.015;
constexpr double most_risk = 0.005;
/// Runs and builds really differ by a little. So a rise must also pass half the threshold, at this risk.
constexpr double risk_of_small_rise = 0.05;
/// The latest so many runs of a stretch stand for it.
constexpr std::size_t longest_stretch = 300;
/// Huber's estimate: a run counts as lying no farther than this many standard deviations from the median.
constexpr double farthest = 2;

/// A step is listed from this share of the threshold, so that small ones can be watched as they add up.
constexpr double listed_share = 0.2;
/// Windows that begin at nearly the same run tell nearly the same, so more of them add no risk.
constexpr double most_starts = 30;

}  // namespace

Model::Model(std::shared_ptr<const Trend> trend, Threshold threshold, const SuiteNoise& suite,
             std::size_t series)
    : trend_{std::move(trend)}, threshold_{threshold}, suite_{suite}, series_{series} {
  for (const Segment& part : trend_->segments()) split({{part.begin, part.end}, part.gradual}, 0, levels_);
}

Model Model::until(std::size_t end) const {
  return {std::make_shared<Trend>(trend_->until(end)), threshold_, suite_, series_};
}

const RunNoise& Model::noise(std::size_t end, bool with_yardstick) const {
  const auto [found, is_new] = noises_.try_emplace({end, with_yardstick});
  if (is_new) found->second = run_noise(*trend_, suite_, end, with_yardstick);
  return found->second;
}

double Model::threshold_at(double value) const {
  return trend_->score(value + threshold_.at(value)) - trend_->score(value);
}

Stretch Model::stretch(Range runs, std::size_t known) const {
  const Trend& trend = *trend_;
  const Range used = runs.latest(longest_stretch);
  // A stretch keeps the noise of its own time, so that a machine that turns noisy does not undo its past.
  known = std::min(known, std::max(used.end, used.begin + noise_runs));
  const std::vector<double> values(trend.values().begin() + static_cast<long>(used.begin),
                                   trend.values().begin() + static_cast<long>(used.end));
  const double middle = median(values);
  const double centre = trend.score(middle);

  Stretch found{.runs = runs, .noise = noise(known, trend.has_yardstick(runs.end - 1))};
  double weights = 0;
  double shift = 0;
  double wander = 0;
  Slowness slowness;
  for (std::size_t i = used.begin; i < used.end; ++i) {
    const bool alike = trend.has_yardstick(i) == trend.has_yardstick(runs.end - 1);
    const RunNoise& own = alike ? found.noise : noise(known, trend.has_yardstick(i));
    const Trend::Effort effort = trend.effort(i);
    const double variance = own.variance(trend.errors()[i], effort.weight);
    const double reach = farthest * std::sqrt(variance + own.wander * own.wander);
    const double weight = 1 / variance;
    weights += weight;
    shift += weight * std::clamp(trend.scores()[i] - centre, -reach, reach);
    wander += weight * own.wander;
    slowness.add(trend.slowness(i), weight);
    found.measurements += effort.measurements;
    if (trend.has_yardstick(i)) continue;
    found.unmeasured += weight;
    found.unmeasured_variance = own.sigma * own.sigma + own.wander * own.wander;
  }
  for (double* sum : {&shift, &wander, &found.unmeasured}) *sum /= weights;
  found.slowness.add(slowness, 1 / weights);
  const auto count = static_cast<double>(used.size());
  found.value = middle + trend.delta(middle, shift);
  found.score = centre + shift;
  found.variance = 1 / weights + wander * wander / std::max(count / found.noise.wander_runs, 1.0);

  // The two middle values of an even count may lie far apart, and then only half the runs bear either out.
  const double lower = quantile(values, 0.5);
  found.at_least = std::min(found.score, trend.score(lower) + found.noise.sigma);
  found.at_most = std::max(found.score, trend.score(2 * middle - lower) - found.noise.sigma);
  // A spike may outlast a recheck, so that counts as half a run.
  const double rechecks = static_cast<double>(found.measurements) - count;
  found.tail = found.noise.tail * (std::floor(count / 2) + 1 + rechecks / 2);
  return found;
}

Contrast Model::contrast(Range before, Range after, double direction) const {
  // A lone run is the one on trial, and must not vouch for its own noise.
  const std::size_t then = after.size() > 1 ? after.end : after.begin;
  // What the first runs showed is judged again with hindsight.
  const std::size_t known = std::max(then, std::min(trend_->size() - 1, first_runs));
  Contrast found{.before = stretch(before, known), .after = stretch(after, known)};
  const Stretch& old = found.before;
  const Stretch& now = found.after;
  found.rise = direction > 0 ? now.at_least - old.at_most : old.at_least - now.at_most;
  found.threshold = threshold_at(old.value);

  const double of_power =
      trend_->share(old.value, trend_->response().doubt(now.slowness.less(old.slowness), direction));
  // Runs with no yardstick were given the speed of three others, which may have been unusual.
  const double as_seen = std::max(old.unmeasured_variance, now.unmeasured_variance) / 2;
  const double of_stand_ins = std::pow(now.unmeasured - old.unmeasured, 2) *
                              (as_seen + std::pow(trend_->share(old.value, trend_->stand_in_error()), 2));
  found.speed_error = std::sqrt(of_power * of_power + of_stand_ins);
  const double variance = old.variance + now.variance + found.speed_error * found.speed_error;
  found.error = std::sqrt(variance);
  // Heavy tails and an uncertain sigma both widen Student's distribution, and add up as inverse degrees.
  const double degrees = std::max(old.noise.degrees, now.noise.degrees);
  found.degrees = 1 / ((old.variance / old.tail + now.variance / now.tail) / variance + 1 / degrees);
  found.degrees = std::max(found.degrees, 1.0);
  if (found.rise <= 0) return found;

  const double starts =
      std::min({static_cast<double>(before.size()), static_cast<double>(after.size()), most_starts});
  found.chance = starts * student_tail(found.rise / found.error, found.degrees);
  const double error_at_one_speed = std::sqrt(old.variance + now.variance);
  found.chance_at_one_speed = starts * student_tail(found.rise / error_at_one_speed, found.degrees);
  found.confirmed =
      now.measurements > 1 && found.rise >= found.threshold &&
      found.chance < std::min(risk / static_cast<double>(series_), most_risk) &&
      student_tail((found.rise - found.threshold / 2) / found.error, found.degrees) < risk_of_small_rise;
  return found;
}

bool Model::shows_step(Range before, Range after) const {
  const Contrast step = contrast(before, after, 1);
  const double size = std::abs(step.after.score - step.before.score);
  const Range soon_after{after.begin, std::min(after.begin + nearest_runs, after.end)};
  const double speed_error =
      contrast(before.latest(nearest_runs), soon_after, step.after.score > step.before.score ? 1 : -1)
          .speed_error;
  const double change = std::abs(step.after.value - step.before.value);
  if (change == 0 || change < listed_share * threshold_.at(step.before.value)) return false;
  // A small step in a short history is mostly noise, and any step may be what the correction for speed
  // missed.
  const bool doubtful = size < step.threshold && before.size() + after.size() < 2 * nearest_runs;
  return trend_->kind().exact || size >= (doubtful ? 4 * step.error : 2.5 * speed_error);
}

double Model::margin(std::size_t run) const {
  const Trend& trend = *trend_;
  // Runs share the noise of their block, which spares a long history an estimate for each.
  const std::size_t block = noise_runs / 2;
  const RunNoise& own = noise(std::min((run / block + 2) * block, trend.size()), trend.has_yardstick(run));
  const double value = trend.values()[run];
  const double of_power = trend.share(value, trend.response().doubt(trend.slowness(run), 0));
  const double variance = own.variance(trend.errors()[run], trend.effort(run).weight) +
                          own.wander * own.wander + of_power * of_power;
  // Fisher's expansion of Student's 95% point, which is within 2% from four degrees on.
  const double critical = 1.96 + 2.37 / own.degrees + 2.82 / (own.degrees * own.degrees);
  return trend.delta(value, critical * std::sqrt(variance));
}

std::optional<Habits> Model::habits(bool with_yardstick) const {
  const Trend& trend = *trend_;
  std::size_t runs = 0;
  for (std::size_t i = Range{0, trend.size()}.latest(noise_runs).begin; i < trend.size(); ++i)
    runs += static_cast<std::size_t>(trend.has_yardstick(i) == with_yardstick);
  if (runs < established_runs || trend.kind().exact) return std::nullopt;
  Habits found{trend.response(), trend.reference(), noise(trend.size(), with_yardstick)};
  for (double* size : {&found.noise.sigma, &found.noise.usual_error, &found.noise.wander})
    *size = trend.delta(found.noise.level, *size);
  return found;
}

std::vector<Model> model_together(std::span<const std::shared_ptr<const Trend>> trends,
                                  std::span<const Threshold> thresholds, std::size_t gated) {
  if (trends.size() != thresholds.size()) throw std::invalid_argument("each series needs one threshold");
  std::vector<const Trend*> all;
  all.reserve(trends.size());
  for (const auto& trend : trends) all.push_back(trend.get());
  const SuiteNoise suite = suite_noise(all);
  std::vector<Model> models;
  models.reserve(trends.size());
  for (std::size_t i = 0; i < trends.size(); ++i)
    models.emplace_back(trends[i], thresholds[i], suite, std::max<std::size_t>(gated, 1));
  return models;
}

}  // namespace launchbench::stats
