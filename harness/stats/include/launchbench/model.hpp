#pragma once

// The one model of a history. A series stays at a level until it steps to another. Each run adds noise of its
// own, with heavy tails, and a wander that it shares with its neighbours. One test tells two stretches apart.

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "launchbench/noise.hpp"
#include "launchbench/trend.hpp"

namespace launchbench::stats {

/// A step within so many runs of either end of a level is looked for at every run.
inline constexpr std::size_t nearest_runs = 16;

/// Up to so many runs cannot tell well what is noise and what is a step.
inline constexpr std::size_t first_runs = 8;
/// A shorter level may be a lucky spell, and a shorter history says little about its noise.
inline constexpr std::size_t established_runs = 5;

/// Some runs in a row, taken as one level.
struct Stretch {
  Range runs;
  double value = 0;
  double score = 0;
  /// The same, but no higher, or no lower, than most of the runs bear out.
  double at_least = 0;
  double at_most = 0;
  double variance = 0;
  std::size_t measurements = 0;
  /// The degrees of freedom of its tails: those of a run, times how many would have to stray together.
  double tail = 0;
  /// Of its last run.
  RunNoise noise;
  Slowness slowness{};
  /// The share of its weight that runs with no yardstick have, and their variance.
  double unmeasured = 0;
  double unmeasured_variance = 0;
};

/// A later stretch against an earlier one.
struct Contrast {
  Stretch before;
  Stretch after;
  /// These three are in scores. `rise` is what most runs on each side bear out, in the direction asked about.
  double rise = 0;
  double threshold = 0;
  double error = 0;
  /// The part of `error` that comes from not knowing the machine's speed or its effect.
  double speed_error = 0;
  double degrees = 0;
  /// The chance of such a rise from noise alone, in any of the places where it could have begun.
  double chance = 1;
  /// The same, were `speed_error` zero.
  double chance_at_one_speed = 1;
  /// It passes the threshold, two measurements show it, and noise is not a likely cause.
  bool confirmed = false;
};

/// What a history tells about how two runs of a series differ by themselves.
struct Habits {
  Response response;
  Slowness reference;
  /// As values, not scores.
  RunNoise noise;
};

struct Level {
  Range runs;
  /// Whether a slope from the previous level fits as well as a step does.
  bool gradual = false;
};

/// A series with all that is known of its noise. One thread at a time may use it.
class Model {
 public:
  /// `series` is how many share the risk of a false alarm.
  Model(std::shared_ptr<const Trend> trend, Threshold threshold, const SuiteNoise& suite, std::size_t series);

  [[nodiscard]] const Trend& trend() const { return *trend_; }
  [[nodiscard]] const Threshold& threshold() const { return threshold_; }
  [[nodiscard]] std::size_t series() const { return series_; }
  /// They tile the runs.
  [[nodiscard]] const std::vector<Level>& levels() const { return levels_; }
  /// The model of the runs before `end`.
  [[nodiscard]] Model until(std::size_t end) const;
  /// The levels of a history that starts anew at `first`.
  [[nodiscard]] std::vector<Level> levels_since(std::size_t first) const;

  /// `direction` is 1 to ask about a rise, and -1 about a fall. The noise is what was known when `after`
  /// ended.
  [[nodiscard]] Contrast contrast(Range before, Range after, double direction) const;
  /// Whether two neighbouring levels differ enough to list the step.
  [[nodiscard]] bool shows_step(Range before, Range after) const;
  /// The runs before `known` tell its noise.
  [[nodiscard]] Stretch stretch(Range runs, std::size_t known) const;
  [[nodiscard]] Stretch stretch(Range runs) const { return stretch(runs, trend_->size()); }
  /// The threshold at a level, in scores.
  [[nodiscard]] double threshold_at(double value) const;
  /// Half the width of the 95% interval of one run's value at the reference speed.
  [[nodiscard]] double margin(std::size_t run) const;
  /// Of the latest runs that have a yardstick, or of those that have none. Nothing if they are too few.
  [[nodiscard]] std::optional<Habits> habits(bool with_yardstick) const;

 private:
  [[nodiscard]] const RunNoise& noise(std::size_t end, bool with_yardstick) const;
  void split(Level level, std::size_t first, std::vector<Level>& into) const;

  std::shared_ptr<const Trend> trend_;
  Threshold threshold_;
  SuiteNoise suite_;
  std::size_t series_;
  std::vector<Level> levels_;
  mutable std::map<std::pair<std::size_t, bool>, RunNoise> noises_;
};

/// Models a suite's series together, because they share the risk of a false alarm and what is known of the
/// noise. There is one threshold for each. Only `gated` of them can fail, and so need a share of the risk.
std::vector<Model> model_together(std::span<const std::shared_ptr<const Trend>> trends,
                                  std::span<const Threshold> thresholds, std::size_t gated);

}  // namespace launchbench::stats
