#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "evidence.hpp"
#include "launchbench/gate.hpp"

namespace launchbench::stats {

/// A shorter level may be a lucky spell, and is no standard to hold the series to.
constexpr std::size_t established_nights = 5;

/// A stretch of a series that stands out.
struct Finding {
  Evidence evidence;
  bool confirmed = false;
  Basis basis = Basis::history;
  std::size_t onset = 0;
};

/// The levels since the last accepted step. There is at least one.
std::vector<Segment> standing_levels(const Question& question);

/// Where the series left the level `from` for good.
std::size_t departure(const std::vector<Segment>& levels, std::size_t from, double threshold);

/// A rise within the present level. A steady drift passes for noise when levels are fitted, and a series'
/// first night or two for outliers. So the level's ends are compared by the scatter of neighbours alone.
std::optional<Finding> creep(const Question& question, const Scales& scales, const Segment& level);

/// Turns scores back into values. `direction` is the one that the finding was weighed in.
Judgement report(const Trend& trend, const Finding& finding, Verdict verdict, double direction,
                 double degrees);

/// A count needs no second night: it is held to its best level, and compared with its previous value.
Judgement judge_count(const Question& question);

}  // namespace launchbench::stats
