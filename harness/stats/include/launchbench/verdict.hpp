#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace launchbench::stats {

enum class Verdict : std::uint8_t { same, slower, faster, inconclusive };

/// The smallest change that matters.
struct Threshold {
  double relative = 0;
  double absolute = 0;

  [[nodiscard]] double at(double level) const { return std::max(absolute, relative * std::abs(level)); }
};

/// Counts repeat to about this fraction of the whole, however well a few of them agree.
inline constexpr double count_noise = 3e-4;

/// The part of a change that holds both as measured and after scaling for the machine's speed.
/// A busy machine moves only the first, and a new driver only the second.
inline double unexplained(double measured, double scaled) {
  if (measured > 0 && scaled > 0) return std::min(measured, scaled);
  return measured < 0 && scaled < 0 ? std::max(measured, scaled) : 0;
}

/// What to multiply a value by to bring it to the reference speed. A speed of zero is unknown.
inline double speed_factor(double speed, double reference) {
  return speed > 0 && reference > 0 ? std::clamp(reference / speed, 1.0 / 3, 3.0) : 1;
}

}  // namespace launchbench::stats
