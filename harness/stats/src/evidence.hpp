#pragma once

#include "launchbench/gate.hpp"
#include "night_noise.hpp"

namespace launchbench::stats {

/// How strongly a series' latest values stand apart from an earlier stretch.
struct Evidence {
  Range reference;
  Range window;
  /// In scores, and positive in the direction that was asked about.
  double rise = 0;
  double error = 0;
  double threshold = 0;
  /// The chance of such a rise from the usual noise, were the true one half the threshold.
  double by_noise = 1;
  /// The chance of it from spikes that fall in a row.
  double by_spikes = 1;
  /// Whether the newest value, or a recheck of it, is back at the reference.
  bool returned = false;
  bool refuted = false;
};

/// Weighs stretches of one series. It keeps references to its arguments.
class Scales {
 public:
  Scales(const Question& question, const NightNoise& noise, const Spikes& all_spikes)
      : question_{&question}, noise_{&noise}, all_spikes_{&all_spikes} {}

  /// `direction` is 1 to ask about worse and -1 about better. The window ends with the newest value.
  [[nodiscard]] Evidence weigh(Range reference, Range window, double direction, bool with_rechecks) const;

 private:
  [[nodiscard]] double spike_rate(double size) const;

  const Question* question_;
  const NightNoise* noise_;
  const Spikes* all_spikes_;
};

}  // namespace launchbench::stats
