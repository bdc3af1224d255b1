#include "finding.hpp"

#include <algorithm>
#include <cmath>

#include "launchbench/estimate.hpp"

namespace launchbench::stats {

std::vector<Segment> standing_levels(const Question& question) {
  std::vector<Segment> levels;
  for (Segment part : question.trend->segments()) {
    part.begin = std::max(part.begin, question.first);
    if (part.begin < part.end) levels.push_back(part);
  }
  return levels;
}

Judgement report(const Trend& trend, const Finding& finding, Verdict verdict, double direction,
                 double degrees) {
  const Evidence& evidence = finding.evidence;
  const double before = trend.level(evidence.reference);
  const double rise = direction * evidence.rise;
  const double margin = student_t(0.95, degrees) * evidence.error;
  const double one = trend.delta(before, rise - margin);
  const double other = trend.delta(before, rise + margin);
  return {verdict,
          finding.basis,
          before,
          trend.level(evidence.window),
          trend.delta(before, rise),
          std::min(one, other),
          std::max(one, other),
          finding.onset,
          evidence.window.begin};
}

std::size_t departure(const std::vector<Segment>& levels, std::size_t from, double threshold) {
  std::size_t at = levels.size() - 1;
  while (at - 1 > from && levels[at - 1].level - levels[from].level >= threshold / 2) --at;
  return levels[at].begin;
}

std::optional<Finding> creep(const Question& question, const Scales& scales, const Segment& level) {
  const Trend& trend = *question.trend;
  const auto scores = trend.steady();
  for (const std::size_t nights : {established_nights, std::size_t{2}, std::size_t{1}}) {
    if (level.size() < nights + 2 || (nights < established_nights && level.begin > question.first)) continue;
    const Range reference{level.begin, level.begin + nights};
    const Range window{std::max(reference.end, level.end - std::min(level.end, established_nights)),
                       level.end};
    const double base = std::ranges::max(reference.of(scores));
    const double rise = std::min(Trend::middle(scores, window), scores.back()) - base;
    // Noise that is heavy-tailed, or correlated by 0.8, stays below this many times its scatter.
    const double factor = nights > 1 ? 15 : 25;
    const double least_noise = trend.prior_sigma() / 3;
    if (rise < factor * least_noise) continue;
    const double noise = std::max(scatter(Range{reference.end, level.end}.of(scores)), least_noise);
    Evidence evidence = scales.weigh(reference, window, 1, false);
    if (std::min(rise, evidence.rise) < std::max(factor * noise, evidence.threshold)) continue;
    evidence.error =
        noise * std::sqrt(1.4 / static_cast<double>(nights) + 1.4 / static_cast<double>(window.size()));
    std::size_t onset = window.begin;
    while (onset > reference.end && scores[onset - 1] - base >= evidence.threshold / 2) --onset;
    return Finding{evidence, window.size() == established_nights, Basis::history, onset};
  }
  return std::nullopt;
}

Judgement judge_count(const Question& question) {
  const Trend& trend = *question.trend;
  const auto levels = standing_levels(question);
  const std::size_t last = trend.size() - 1;
  const double error = std::hypot(trend.noise().sigma, std::max(trend.noise().sigma, trend.errors()[last]));
  const auto against = [&](Range reference, Range window, std::size_t onset) {
    const Evidence evidence{reference, window, trend.rise(reference, window), error};
    Judgement found = report(trend, {evidence, false, Basis::history, onset}, Verdict::same, 1, 1000);
    if (evidence.rise == 0 || std::abs(found.delta) < question.threshold.at(found.before)) return found;
    found.verdict = evidence.rise > 0 ? Verdict::slower : Verdict::faster;
    if (std::abs(evidence.rise) < 4 * error) found.verdict = Verdict::inconclusive;
    return found;
  };
  const auto lower = [](const Segment& a, const Segment& b) { return a.level < b.level; };
  const auto best = std::min_element(levels.rbegin(), levels.rend(), lower);
  if (best != levels.rbegin()) {
    const auto onset = departure(levels, static_cast<std::size_t>(levels.rend() - best) - 1, 8 * error);
    const Judgement found = against({best->begin, best->end}, {levels.back().begin, last + 1}, onset);
    if (found.verdict != Verdict::same) return found;
  }
  return against({last - 1, last}, {last, last + 1}, last);
}

}  // namespace launchbench::stats
