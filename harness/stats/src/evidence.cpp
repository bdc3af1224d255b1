#include "evidence.hpp"

#include <algorithm>
#include <cmath>

#include "launchbench/estimate.hpp"

namespace launchbench::stats {

namespace {

/// Chernoff's bound on the chance that so large a share of so many nights are spikes.
double streak(double rate, double share, double nights) {
  if (share <= rate) return 1;
  const double rest = share < 1 ? (1 - share) * std::log((1 - share) / (1 - rate)) : 0;
  return std::exp(-nights * (share * std::log(share / rate) + rest));
}

}  // namespace

/// One spike of its own does not make a series spiky: it may have been a regression that was fixed next day.
double Scales::spike_rate(double size) const {
  return std::max({noise_->spikes.rate(size, 1), all_spikes_->rate(size), 1e-6});
}

Evidence Scales::weigh(Range reference, Range window, double direction, bool with_rechecks) const {
  const Trend& trend = *question_->trend;
  const double measured = Trend::middle(trend.measured(), reference);
  const double scaled = Trend::middle(trend.scaled(), reference);
  const double level = trend.level(reference);
  Evidence found{.reference = reference, .window = window};
  found.threshold = trend.score(level + question_->threshold.at(level)) - trend.score(level);

  // Two or three nights must all agree. Of more, the median counts.
  const double fraction = window.size() <= 3 ? 0 : 0.5;
  std::vector<double> as_measured;
  std::vector<double> as_scaled;
  for (std::size_t i = window.end - std::min<std::size_t>(window.size(), 300); i < window.end; ++i) {
    as_measured.push_back(direction * (trend.measured()[i] - measured));
    as_scaled.push_back(direction * (trend.scaled()[i] - scaled));
  }
  found.rise = unexplained(quantile(as_measured, fraction), quantile(as_scaled, fraction));
  const auto& rises = trend.steady().data() == trend.measured().data() ? as_measured : as_scaled;

  const double sigma = night_sigma(trend, noise_->sigma, Trend::middle(trend.errors(), window));
  const auto variance = [&](Range range, double of_one) {
    const std::size_t nights = std::min<std::size_t>(range.size(), 300);
    return of_one * of_one * (nights > 3 ? 1.4 : 1) / noise_->worth(nights);
  };
  found.error = std::sqrt(variance(window, sigma) + variance(reference, noise_->sigma));
  const double tonight = rises.back();
  // Overheads follow the machine's speed only roughly, so on an unusual night a fix must show more clearly.
  const double doubt = 3 * sigma + 0.3 * std::abs(as_measured.back() - as_scaled.back());
  found.returned = tonight < std::max(found.threshold, 2.5 * sigma) && found.rise - tonight > doubt;

  std::vector<double> all{found.rise};
  for (const auto [value, speed] : with_rechecks ? question_->rechecks : std::vector<Recheck>{}) {
    all.push_back(direction *
                  unexplained(trend.score(value) - measured, trend.scaled_score(value, speed) - scaled));
    found.refuted =
        found.refuted || all.back() < std::min(found.rise / 2, std::max(found.threshold, 2 * sigma));
  }
  found.rise = quantile(all, 0.5);
  if (found.rise <= 0 || found.rise < found.threshold) return found;
  found.by_noise = student_tail((found.rise - found.threshold / 2) / found.error, noise_->degrees);

  const double bar = 0.8 * found.rise;
  const auto above = std::count_if(rises.begin(), rises.end(), [&](double rise) { return rise >= bar; });
  const double share = static_cast<double>(above) / static_cast<double>(rises.size());
  found.by_spikes = streak(spike_rate(direction * bar / sigma), share, noise_->worth(rises.size()));
  if (all.size() > 1) {
    // A recheck shares the night's conditions. So it does not narrow the noise, and one spike in three is
    // taken to outlast it, except for spikes too large for even a heavy-tailed night.
    found.by_spikes =
        std::min(found.by_spikes, student_tail(found.rise / sigma, 4)) / std::pow(3, all.size() - 1);
  }
  return found;
}

}  // namespace launchbench::stats
