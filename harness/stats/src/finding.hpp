#pragma once

#include <cstddef>
#include <vector>

#include "evidence.hpp"
#include "launchbench/gate.hpp"

namespace launchbench::stats {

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

/// Turns scores back into values. `direction` is the one that the finding was weighed in.
Judgement report(const Trend& trend, const Finding& finding, Verdict verdict, double direction,
                 double degrees);

/// A count needs no second night: it is held to its best level, and compared with its previous value.
Judgement judge_count(const Question& question);

}  // namespace launchbench::stats
