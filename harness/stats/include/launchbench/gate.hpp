#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "launchbench/trend.hpp"
#include "launchbench/verdict.hpp"

namespace launchbench::stats {

/// The newest value of a series, measured once more.
struct Recheck {
  double value = 0;
  double speed = 0;
};

/// Is the last value of `trend` worse than its history? The caller keeps `trend` alive.
struct Question {
  const Trend* trend = nullptr;
  Threshold threshold;
  /// Values before this index belong to levels that were given up by accepting a step.
  std::size_t first = 0;
  std::vector<Recheck> rechecks;
};

enum class Basis : std::uint8_t {
  /// Nothing stands out, or the history alone decides.
  history,
  /// There is no earlier value to judge by.
  nothing,
  /// Rechecks agreed, or failed to.
  recheck,
  /// The series has been to this level before, and came back.
  two_modes,
};

struct Judgement {
  Verdict verdict = Verdict::same;
  Basis basis = Basis::history;
  double before = 0;
  double after = 0;
  /// The change that the machine's speed does not explain, with its 95% interval.
  double delta = 0;
  double low = 0;
  double high = 0;
  /// The index at which the series left `before`, and that from which it has been at `after`.
  std::size_t onset = 0;
  std::size_t settled = 0;
};

/// Judges a run's series together, because they share the risk of a false alarm and what is known of the
/// noise. `risk` bounds the chance that any of them is called slower when none is.
std::vector<Judgement> judge(std::span<const Question> questions, double risk);

}  // namespace launchbench::stats
