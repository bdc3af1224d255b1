#include "evidence.hpp"

#include <algorithm>
#include <cmath>

#include "launchbench/estimate.hpp"

namespace launchbench::stats {

/// The usual noise, and more where these runs' own intervals are unusually wide.
double Scales::night_sigma(Range window) const {
  const Trend& trend = *question_->trend;
  const double error = Trend::middle(trend.errors(), window);
  const double usual = 1.5 * trend.usual_error();
  return std::sqrt(noise_->sigma * noise_->sigma + std::max(error * error - usual * usual, 0.0));
}

/// Chernoff's bound on the chance that so large a share of the nights are spikes above `bar`.
double Scales::by_spikes(std::span<const double> rises, double bar, double direction, double worth) const {
  const double size = direction * bar / noise_->sigma;
  const double rate = std::max({noise_->spikes.rate(size), all_spikes_->rate(size), 1e-6});
  const auto above = std::count_if(rises.begin(), rises.end(), [&](double rise) { return rise >= bar; });
  const double share = static_cast<double>(above) / static_cast<double>(rises.size());
  if (share <= rate) return 1;
  const double rest = share < 1 ? (1 - share) * std::log((1 - share) / (1 - rate)) : 0;
  return std::exp(-worth * (share * std::log(share / rate) + rest));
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
  std::vector<double> rises = trend.steady().data() == trend.measured().data() ? as_measured : as_scaled;

  const double sigma = night_sigma(window);
  const auto variance = [&](Range range, double of_one) {
    const std::size_t nights = std::min<std::size_t>(range.size(), 300);
    return of_one * of_one * (nights > 3 ? 1.4 : 1) / noise_->worth(nights);
  };
  found.error = std::sqrt(variance(window, sigma) + variance(reference, noise_->sigma));
  const double tonight = rises.back();
  found.returned = tonight < std::max(found.threshold, 2.5 * sigma) && found.rise - tonight > 3 * sigma;

  double worth = noise_->worth(rises.size());
  if (with_rechecks) {
    // A recheck shares the night's conditions, so it rules out a spike but does not narrow the noise.
    std::vector<double> all{found.rise};
    for (const auto [value, speed] : question_->rechecks) {
      const double again =
          direction * unexplained(trend.score(value) - measured, trend.scaled_score(value, speed) - scaled);
      found.refuted = found.refuted || again < std::min(found.rise / 2, std::max(found.threshold, 2 * sigma));
      all.push_back(again);
      rises.push_back(again);
      ++worth;
    }
    found.rise = quantile(all, 0.5);
  }
  if (found.rise <= 0 || found.rise < found.threshold) return found;
  found.by_noise = student_tail((found.rise - found.threshold / 2) / found.error, noise_->degrees);
  found.by_spikes = by_spikes(rises, 0.7 * found.rise, direction, worth);
  return found;
}

}  // namespace launchbench::stats
