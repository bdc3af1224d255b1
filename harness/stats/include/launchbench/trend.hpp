#pragma once

#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "launchbench/segment.hpp"
#include "launchbench/verdict.hpp"

namespace launchbench::stats {

/// One series, oldest first. The three spans have the same length.
struct Observations {
  std::span<const double> values;
  /// Each value's standard error within its run, or zero.
  std::span<const double> errors;
  /// What rises in proportion as the machine slows, such as the driver's time, or zero.
  std::span<const double> speeds;
};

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
  [[nodiscard]] std::span<const double> of(std::span<const double> all) const {
    return all.subspan(begin, size());
  }
};

/// A series split into levels. It copies what it needs.
///
/// It works on scores: the logarithm of the offset plus a value.
/// The constructor throws std::invalid_argument for no values, spans of unequal length, or a non-finite
/// number.
class Trend {
 public:
  Trend(const Observations& observations, const Kind& kind);

  [[nodiscard]] double score(double value) const;
  [[nodiscard]] double scaled_score(double value, double speed) const;

  /// The median of the values as measured.
  [[nodiscard]] double level(Range range) const { return middle(values_, range); }
  /// How far the score rose between two stretches, less what the machine's speed explains.
  [[nodiscard]] double rise(Range before, Range after) const;
  /// The change in value that a rise in score means at a level.
  [[nodiscard]] double delta(double level, double rise) const { return (shift_ + level) * std::expm1(rise); }

  [[nodiscard]] std::size_t size() const { return measured_.size(); }
  [[nodiscard]] const Kind& kind() const { return kind_; }
  [[nodiscard]] std::span<const double> measured() const { return measured_; }
  [[nodiscard]] std::span<const double> scaled() const { return scaled_.empty() ? measured_ : scaled_; }
  /// Whichever of those two is less noisy. The segments are of this one.
  [[nodiscard]] std::span<const double> steady() const { return use_scaled_ ? scaled_ : measured_; }
  /// As scores.
  [[nodiscard]] std::span<const double> errors() const { return errors_; }
  [[nodiscard]] double usual_error() const { return usual_error_; }
  /// The noise between runs to expect before the history tells.
  [[nodiscard]] double prior_sigma() const { return prior_sigma_; }
  [[nodiscard]] const std::vector<Segment>& segments() const { return fit_.segments; }
  [[nodiscard]] const Noise& noise() const { return fit_.noise; }

  /// The median of a stretch. Of a long one it takes the latest few hundred.
  static double middle(std::span<const double> scores, Range range);

 private:
  Kind kind_;
  double shift_ = 0;
  double usual_speed_ = 0;
  double usual_error_ = 0;
  double prior_sigma_ = 0;
  bool use_scaled_ = false;
  std::vector<double> values_;
  std::vector<double> measured_;
  std::vector<double> scaled_;
  std::vector<double> errors_;
  Segmentation fit_;
};

}  // namespace launchbench::stats
