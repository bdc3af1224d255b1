#include "onset.hpp"

#include <algorithm>
#include <cmath>

namespace launchbench::stats {
namespace {

/// How much likelier it must be that the runs from the good one on were at the old level than at the new.
constexpr double least_odds = 20;
/// Noise does not make a run faster by so many standard deviations.
constexpr double plainly_back = 6;

/// Of Student's distribution, up to a constant.
double log_likelihood(double z, double degrees) { return -(degrees + 1) / 2 * std::log1p(z * z / degrees); }

/// What the correction may miss between a level's speed of the machine and another.
double doubt_of(const Trend& trend, const Stretch& level, const Slowness& other) {
  return trend.share(level.value, trend.response().doubt(other.less(level.slowness), 0));
}

double sigma_at(const Trend& trend, const Stretch& level, std::size_t run) {
  return std::hypot(std::sqrt(level.noise.variance(trend.errors()[run], 1)), level.noise.wander,
                    doubt_of(trend, level, trend.slowness(run)));
}

}  // namespace

std::size_t after_last_return(const Model& model, const Contrast& rise, std::size_t begin) {
  const Trend& trend = model.trend();
  for (std::size_t after = trend.size() - 1; after > begin + 1; --after) {
    const double score = trend.scores()[after - 1];
    const double sigma = sigma_at(trend, rise.before, after - 1);
    if (score - rise.before.score <= std::max(rise.threshold, 3 * sigma) &&
        rise.after.score - score > plainly_back * sigma)
      return after;
  }
  return begin;
}

Departure departure(const Model& model, std::span<const Level> levels, const Contrast& change,
                    double direction) {
  const Trend& trend = model.trend();
  const Stretch& held = change.before;
  const auto height = [&](double score) { return direction * (score - held.score); };
  const auto sigma_of = [&](std::size_t run) { return sigma_at(trend, held, run); };
  const auto has_left = [&](std::size_t run) {
    return height(trend.scores()[run]) > std::max(change.threshold, 3 * sigma_of(run));
  };

  // Back over the levels and the single runs that had left already.
  std::size_t onset = change.after.runs.begin;
  for (std::size_t at = levels.size(); at-- > 0;) {
    const Level& level = levels[at];
    if (level.runs.begin >= onset) continue;
    if (level.runs.begin <= held.runs.begin) break;
    const Stretch between = model.stretch({level.runs.begin, onset});
    const double error =
        std::hypot(std::sqrt(between.variance + held.variance), doubt_of(trend, held, between.slowness));
    if (height(between.score) < std::max(change.threshold / 2, 2 * error)) break;
    onset = level.runs.begin;
  }
  while (onset > held.runs.begin + 1 && has_left(onset - 1)) --onset;

  if (direction > 0) onset = after_last_return(model, change, onset);

  // Where the step is small beside the noise, the run before it may have been slow already, and lucky.
  const double next = model.stretch({onset, std::min(onset + 5, trend.size())}).score;
  const double slow = height(next) > change.threshold / 2 ? next : change.after.score;
  std::size_t good = onset - 1;
  for (double odds = 0; good > held.runs.begin; --good) {
    const double score = trend.scores()[good];
    odds += log_likelihood((score - held.score) / sigma_of(good), held.noise.tail) -
            log_likelihood((score - slow) / sigma_of(good), held.noise.tail);
    if (odds >= std::log(least_odds) && !has_left(good)) break;
  }
  return {good, onset};
}

}  // namespace launchbench::stats
