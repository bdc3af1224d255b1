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
