#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <map>
#include <span>
#include <vector>

#include "launchbench/segment.hpp"
#include "launchbench/speed.hpp"
#include "launchbench/verdict.hpp"

namespace launchbench::stats {

class BusyRuns;

/// An error from five processes is mostly an underestimate, by about this factor.
inline constexpr double error_shortfall = 1.25;

struct Kind {
  /// What the values add to: the driver's usual time, for overheads.
  double offset = 0;
  /// Counts rather than times.
  bool exact = false;
};

struct Range {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] std::size_t size() const { return end - begin; }
  [[nodiscard]] Range latest(std::size_t count) const { return {end - std::min(size(), count), end}; }
  [[nodiscard]] std::span<const double> of(std::span<const double> all) const {
    return all.subspan(begin, size());
  }
};

/// A run of a series that was measured once more.
struct Recheck {
  std::size_t run = 0;
  Reading reading;
  /// Its number of processes, as a multiple of the run's.
  double weight = 1;
};

/// One series at a reference speed of the machine, with its first split into levels. It copies what it needs.
///
/// It works on scores: the logarithm of the offset plus a value.
class Trend {
 public:
  /// What a run and its rechecks amount to, where the run alone is one measurement of weight one.
  struct Effort {
    std::size_t measurements = 1;
    double weight = 1;
    /// How far the run's own score lay above that of them all.
    double excess = 0;
  };

  /// The readings are oldest first. Throws std::invalid_argument for none, for a value, error or driver time
  /// that is not finite, and for a recheck of no run.
  Trend(std::span<const Reading> readings, const Kind& kind, std::span<const Recheck> rechecks = {});

  /// The runs before `end` of a series of times, split into levels anew.
  [[nodiscard]] Trend until(std::size_t end) const;

  [[nodiscard]] double score(double value) const;
  [[nodiscard]] double value_at(double score) const { return std::exp(score) - shift_; }
  /// The change in value that a rise in score means at a level.
  [[nodiscard]] double delta(double level, double rise) const { return (shift_ + level) * std::expm1(rise); }
  /// A share of a value, in scores.
  [[nodiscard]] double share(double value, double fraction) const {
    return fraction * std::abs(value) / (shift_ + value);
  }

  [[nodiscard]] std::size_t size() const { return scores_.size(); }
  [[nodiscard]] const Kind& kind() const { return kind_; }
  [[nodiscard]] std::span<const double> values() const { return values_; }
  [[nodiscard]] std::span<const double> scores() const { return scores_; }
  /// Each run's own standard error, as a score.
  [[nodiscard]] std::span<const float> errors() const { return errors_; }
  [[nodiscard]] bool has_yardstick(std::size_t run) const { return has_yardstick_[run]; }
  /// How much slower than the reference the machine was.
  [[nodiscard]] Slowness slowness(std::size_t run) const {
    return slowness_.empty() ? Slowness{} : Slowness{slowness_[run][0], slowness_[run][1]};
  }
  /// What to multiply a value by to bring it to the reference speed, given its reading's slowness.
  [[nodiscard]] double factor(Slowness slowness) const;
  /// How far off the slowness may be that was taken for the runs with no yardstick.
  [[nodiscard]] double stand_in_error() const { return stand_in_error_; }
  [[nodiscard]] Slowness reference() const { return reference_; }
  [[nodiscard]] Effort effort(std::size_t run) const;
  [[nodiscard]] const Response& response() const { return response_; }
  [[nodiscard]] const std::vector<Segment>& segments() const { return fit_.segments; }
  /// The noise that the segments were fitted with.
  [[nodiscard]] double sigma() const { return fit_.noise.sigma; }

  /// The noise between runs to expect before the history tells, at that level and with that error.
  [[nodiscard]] double expected_sigma(double value, double error, bool with_yardstick) const;

 private:
  void find_slowness(std::span<const Reading> readings);
  void split_into_levels();
  [[nodiscard]] Reading at_reference(Reading reading, std::size_t run, const BusyRuns& busy) const;
  void merge(std::size_t run, std::span<const Recheck> rechecks, const BusyRuns& busy);

  Kind kind_;
  double shift_ = 0;
  double expected_ = 0;
  double least_sigma_ = 0;
  Slowness reference_{unknown, unknown};
  Response response_;
  std::vector<double> values_;
  std::vector<double> scores_;
  std::vector<float> errors_;
  std::vector<std::array<float, 2>> slowness_;
  std::vector<bool> has_yardstick_;
  double stand_in_error_ = 0;
  std::map<std::size_t, Effort> efforts_;
  Segmentation fit_;
};

}  // namespace launchbench::stats
