#include "partition.hpp"

#include <algorithm>
#include <cmath>

#include "launchbench/estimate.hpp"

namespace launchbench::stats {
namespace {

/// For each value, where the last segment begins in the best split that ends with it.
///
/// This is Viterbi's algorithm over a grid of levels, with the loss turned into a gain that is zero beyond
/// `reach`. A value then changes only the few levels near it, and the rest catch up when next touched.
std::vector<std::size_t> last_begins(std::span<const double> values, std::span<const double> sigmas,
                                     double penalty) {
  const auto [lowest, highest] = std::minmax_element(values.begin(), values.end());
  const double range = *highest - *lowest;
  const double spacing = std::max(*std::min_element(sigmas.begin(), sigmas.end()) / 3, range / 20000);
  const double top = std::ceil(range / spacing);
  std::vector<double> gains(static_cast<std::size_t>(top) + 1, 0);
  std::vector<std::size_t> begins(gains.size(), 0);
  std::vector<std::size_t> found(values.size());
  double best = 0;
  std::size_t best_begin = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double centre = (values[i] - *lowest) / spacing;
    const double sigma = std::clamp(sigmas[i] / spacing, 1.0, 60.0);
    const auto first = static_cast<long>(std::max(0.0, centre - reach * sigma + 1));
    const auto last = static_cast<long>(std::min(top, centre + reach * sigma));
    const double restart = best - penalty;
    const double weight = 1 / (sigma * sigma);
    for (long level = first; level <= last; ++level) {
      const auto at = static_cast<std::size_t>(level);
      const double distance = static_cast<double>(level) - centre;
      begins[at] = gains[at] < restart ? i : begins[at];
      gains[at] = std::max(gains[at], restart) + reach * reach - distance * distance * weight;
      if (gains[at] > best) {
        best = gains[at];
        best_begin = begins[at];
      }
    }
    found[i] = best_begin;
  }
  return found;
}

/// The mean of the values within reach of their median.
Segment with_level(std::span<const double> values, std::span<const double> sigmas, std::size_t begin,
                   std::size_t end) {
  const double middle = median(values.subspan(begin, end - begin));
  double sum = 0;
  double count = 0;
  for (std::size_t i = begin; i < end; ++i) {
    if (std::abs(values[i] - middle) > reach * sigmas[i]) continue;
    sum += values[i] - middle;
    ++count;
  }
  return {begin, end, count > 0 ? middle + sum / count : middle};
}

/// A long level between two points of the grid can gain by hopping between them. This undoes that.
void merge_weak(std::vector<Segment>& segments, std::span<const double> values,
                std::span<const double> sigmas, double penalty) {
  const auto gain = [&](const Segment& left, const Segment& right) {
    const double step = (right.level - left.level) / std::min(sigmas[left.end - 1], sigmas[right.begin]);
    return step * step / (1 / static_cast<double>(left.size()) + 1 / static_cast<double>(right.size()));
  };
  while (segments.size() > 1) {
    auto weakest = segments.begin();
    for (auto left = segments.begin(); left + 1 != segments.end(); ++left) {
      if (gain(left[0], left[1]) < gain(weakest[0], weakest[1])) weakest = left;
    }
    if (gain(weakest[0], weakest[1]) >= penalty) return;
    *weakest = with_level(values, sigmas, weakest[0].begin, weakest[1].end);
    segments.erase(weakest + 1);
  }
}

}  // namespace

std::vector<Segment> partition(std::span<const double> values, std::span<const double> sigmas,
                               double penalty) {
  const auto begins = last_begins(values, sigmas, penalty);
  std::vector<Segment> segments;
  for (std::size_t end = values.size(); end > 0; end = begins[end - 1]) {
    segments.push_back(with_level(values, sigmas, begins[end - 1], end));
  }
  std::reverse(segments.begin(), segments.end());
  merge_weak(segments, values, sigmas, penalty);
  return segments;
}

}  // namespace launchbench::stats
