#pragma once

#include <cstddef>
#include <span>

#include "launchbench/model.hpp"

namespace launchbench::stats {

/// Where a series left a level.
struct Departure {
  /// The last run that was surely still at it.
  std::size_t good = 0;
  /// The first that is likely not to be.
  std::size_t onset = 0;
};

/// A single run is no level. But if one since `begin` was plainly back where the rise started, that rise had
/// ended, and the runs after it are another. Returns the first of those, or else `begin`.
std::size_t after_last_return(const Model& model, const Contrast& rise, std::size_t begin);

/// `levels` are those since the last accepted step, and `direction` is that of the change.
Departure departure(const Model& model, std::span<const Level> levels, const Contrast& change,
                    double direction);

}  // namespace launchbench::stats
