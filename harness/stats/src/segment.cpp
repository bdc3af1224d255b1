#include "launchbench/segment.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "edges.hpp"
#include "launchbench/estimate.hpp"
#include "partition.hpp"

namespace launchbench::stats {
namespace {

/// How much noisier than the whole each stretch is, where that is beyond chance.
std::vector<double> unrest(std::span<const double> values, double overall) {
  constexpr std::size_t block = 40;
  std::vector<double> factors(values.size(), 1);
  if (values.size() < 2 * block) return factors;
  for (std::size_t begin = 0; begin < values.size(); begin += block / 2) {
    const std::size_t first = std::min(begin, values.size() - block);
    // Counting the wide gaps spares most blocks the sort.
    std::size_t wide = 0;
    for (std::size_t i = first + 1; i < first + block; ++i) {
      wide += static_cast<std::size_t>(std::abs(values[i] - values[i - 1]) > 2 * overall);
    }
    if (wide < block / 5) continue;
    const double factor = scatter(values.subspan(first, block)) / overall;
    if (factor < 1.6) continue;
    for (std::size_t i = first; i < first + block; ++i) factors[i] = std::max(factors[i], factor);
  }
  return factors;
}

Noise noise_about(std::span<const double> values, const std::vector<Segment>& segments,
                  std::span<const double> sigmas, double sigma) {
  std::vector<double> clipped(values.size());
  double squares = 0;
  double above = 0;
  double below = 0;
  for (const Segment& part : segments) {
    for (std::size_t i = part.begin; i < part.end; ++i) {
      const double z = (values[i] - part.level) / sigmas[i];
      const bool far = std::abs(z) > reach + 0.5;
      if (far) ++(z > 0 ? above : below);
      clipped[i] = far ? 0 : z;
      squares += clipped[i] * clipped[i];
    }
  }
  const auto count = static_cast<double>(values.size());
  const auto levels = static_cast<double>(segments.size());
  Noise noise{.sigma = sigma * std::sqrt(squares / std::max(count - above - below - levels, 1.0)),
              .outliers = std::max(above, below) / count};
  if (squares <= 0 || count < 12) return noise;

  const auto correlation = [&](long lag) {
    return std::transform_reduce(clipped.begin() + lag, clipped.end(), clipped.begin(), 0.0) / squares;
  };
  // Each fitted level takes some of the correlation with it, and so does each outlier.
  const double seen = correlation(1) / (1 - (above + below) / count);
  noise.correlation = std::clamp(seen + levels * (1 + 3 * seen) / count, 0.0, 0.9);
  // Slow wander shows at longer lags than neighbours foretell.
  double wander = 1;
  const long lags = std::min<long>(std::ssize(values) / 40, 20);
  for (long lag = 1; lag <= lags; ++lag) wander += 2 * correlation(lag);
  noise.redundancy = std::max(wander, (1 + noise.correlation) / (1 - noise.correlation));
  return noise;
}

double penalty_for(const Noise& noise, double count) {
  // The last factor allows for a sigma that few values have set.
  const double against_noise = (2 * std::log(count) + 8) * (1 + 8 / count);
  // Outliers that happen to fall in a row must not pay for a step, as they would in a series with two modes.
  const double streak = noise.outliers > 0 ? std::log(1000 * count) / -std::log(noise.outliers) : 0;
  return std::max(against_noise, streak * reach * reach * 0.6);
}

}  // namespace

double scatter(std::span<const double> values, std::size_t lag) {
  if (values.size() <= lag) return 0;
  std::vector<double> gaps(values.size() - lag);
  for (std::size_t i = 0; i < gaps.size(); ++i) gaps[i] = std::abs(values[i + lag] - values[i]);
  // A quantile above the median still sees the noise where most values repeat. The divisors are those
  // quantiles of a normal value's size.
  const bool few = gaps.size() < 8;
  const double usual = quantile(gaps, few ? 0.5 : 0.7) / (few ? 0.6745 : 1.0364);
  if (usual > 0) return usual / std::numbers::sqrt2;
  // Rounded values mostly repeat. Their noise is the rounding step, weighted by how often it is taken.
  const auto all = static_cast<double>(gaps.size());
  std::erase(gaps, 0.0);
  if (gaps.size() < 8) return 0;
  return quantile(gaps, 0.25) * std::sqrt(static_cast<double>(gaps.size()) / all / 2);
}

Segmentation segment(std::span<const double> values, double least_sigma) {
  if (values.empty()) return {};
  const auto count = static_cast<double>(values.size());
  const double near = std::max(scatter(values), least_sigma);
  const auto factors = unrest(values, near);
  Segmentation found{.segments = {}, .noise = {.sigma = near}};
  if (count >= 40) found.noise.sigma = std::max(near, scatter(values, 3));

  // The first pass takes the noise for independent and splits too much. Each later one learns from the last.
  std::vector<double> sigmas(values.size());
  std::vector<Segment> finest;
  for (int pass = 0; pass < 6; ++pass) {
    const double sigma = found.noise.sigma;
    std::transform(factors.begin(), factors.end(), sigmas.begin(), [&](double each) { return each * sigma; });
    const std::size_t before = found.segments.size();
    // Widening sigma raises the penalty and the bound on the loss alike, so a large short step still pays.
    auto widened = sigmas;
    for (double& each : widened) each *= std::sqrt(found.noise.redundancy);
    found.segments = partition(values, widened, penalty_for(found.noise, count));
    found.noise = noise_about(values, found.segments, sigmas, sigma);
    found.noise.sigma = std::max({found.noise.sigma, least_sigma, 0.7 * near});
    if (pass == 0) finest = found.segments;
    if (found.segments.size() == before || found.segments.size() == 1) break;
  }
  for (std::size_t i = 1; i < found.segments.size(); ++i) {
    Noise local = found.noise;
    local.sigma *= factors[found.segments[i].begin];
    place(found.segments[i - 1], found.segments[i], values, local);
    found.segments[i].gradual = is_gradual(found.segments[i - 1], found.segments[i], values, local.sigma);
  }
  const double foretold = (1 + found.noise.correlation) / (1 - found.noise.correlation);
  if (found.noise.redundancy > 1.5 * foretold) restore_sharp_steps(found.segments, finest, values);
  return found;
}

Segmentation segment_exactly(std::span<const double> values, double sigma) {
  Segmentation found{.segments = {}, .noise = {.sigma = sigma}};
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (found.segments.empty() || std::abs(values[i] - found.segments.back().level) > 6 * sigma) {
      found.segments.push_back({i, i, values[i]});
    }
    Segment& last = found.segments.back();
    last.end = i + 1;
    last.level += (values[i] - last.level) / static_cast<double>(last.size());
  }
  return found;
}

}  // namespace launchbench::stats
