#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "launchbench/segment.hpp"

namespace launchbench::stats {

/// A value more than this many standard deviations from its level costs no more than one that far.
inline constexpr double reach = 3;

inline double bounded(double z) { return std::min(z * z, reach * reach); }

/// The segments with the least bounded loss, in units of each value's own sigma, plus `penalty` for each
/// step.
std::vector<Segment> partition(std::span<const double> values, std::span<const double> sigmas,
                               double penalty);

}  // namespace launchbench::stats
