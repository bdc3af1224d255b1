#include "launchbench/gate.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "evidence.hpp"
#include "launchbench/estimate.hpp"
#include "night_noise.hpp"

namespace launchbench::stats {
namespace {

/// A step this recent may not have been split off yet, so each such night is tried as its start.
constexpr std::size_t newest_nights = 16;
/// A shorter level may be a lucky spell, and is no standard to hold the series to.
constexpr std::size_t established_nights = 5;

/// The chances below which one series is confirmed, and suspected.
struct Risks {
  double confirm = 0;
  double suspect = 0;
};

struct Finding {
  Evidence evidence;
  bool confirmed = false;
  Basis basis = Basis::history;
  std::size_t onset = 0;
};

/// The levels since the last accepted step. There is at least one.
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

/// Where the series left the level `from` for good.
std::size_t departure(const std::vector<Segment>& levels, std::size_t from, double threshold) {
  std::size_t at = levels.size() - 1;
  while (at - 1 > from && levels[at - 1].level - levels[from].level >= threshold / 2) --at;
  return levels[at].begin;
}

/// A count needs no second night: it is held to its best level, and compared with its previous value.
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

class Trial {
 public:
  Trial(const Question& question, const NightNoise& noise, const Spikes& all_spikes, Risks risks)
      : question_{&question},
        scales_{question, noise, all_spikes},
        sigma_{noise.sigma},
        degrees_{noise.degrees},
        risks_{risks},
        levels_{standing_levels(question)} {}

  [[nodiscard]] Judgement decide() const {
    const Trend& trend = *question_->trend;
    std::optional<Finding> worse = newest_step(1);
    const auto standing = standing_step();
    // A further step on top of a standing one is the news.
    if (!worse || !worse->confirmed || worse->onset <= levels_.back().begin) keep_stronger(worse, standing);
    if (worse && !worse->confirmed && !question_->rechecks.empty() && worse->basis != Basis::two_modes) {
      const Evidence again = scales_.weigh(worse->evidence.reference, worse->evidence.window, 1, true);
      worse = {again, !again.refuted && is_beyond(again), Basis::recheck, worse->onset};
      if (again.refuted && again.window.size() == 1) return report(trend, *worse, Verdict::same, 1, degrees_);
    }
    if (worse) {
      return report(trend, *worse, worse->confirmed ? Verdict::slower : Verdict::inconclusive, 1, degrees_);
    }
    if (const auto better = newest_step(-1)) {
      return report(trend, *better, better->confirmed ? Verdict::faster : Verdict::inconclusive, -1,
                    degrees_);
    }
    const std::size_t last = trend.size() - 1;
    const Range reference{std::min(levels_.back().begin, last - 1), last};
    const Evidence plain = scales_.weigh(reference, {last, last + 1}, 1, false);
    return report(trend, {plain, false, Basis::history, last}, Verdict::same, 1, degrees_);
  }

 private:
  /// The start of a window is chosen to fit the data, which is like trying several.
  static double searches(const Evidence& evidence) {
    return std::min(static_cast<double>(evidence.window.size()), 30.0);
  }

  [[nodiscard]] bool is_beyond(const Evidence& evidence) const {
    return std::max(evidence.by_noise * searches(evidence), evidence.by_spikes) < risks_.confirm;
  }

  [[nodiscard]] std::optional<Finding> weigh(Range reference, Range window, double direction) const {
    const Evidence evidence = scales_.weigh(reference, window, direction, false);
    if (evidence.returned || evidence.by_noise * searches(evidence) >= risks_.suspect) return std::nullopt;
    const bool confirmed = window.size() > 1 && is_beyond(evidence);
    return Finding{evidence, confirmed, Basis::history, window.begin};
  }

  static void keep_stronger(std::optional<Finding>& kept, const std::optional<Finding>& other) {
    if (!other) return;
    if (!kept || (other->confirmed != kept->confirmed ? other->confirmed
                                                      : other->evidence.by_noise < kept->evidence.by_noise)) {
      kept = other;
    }
  }

  /// The latest nights against the level that they would belong to.
  [[nodiscard]] std::optional<Finding> newest_step(double direction) const {
    const auto scores = question_->trend->steady();
    std::optional<Finding> found;
    auto level = levels_.rbegin();
    for (std::size_t nights = 1; nights <= newest_nights; ++nights) {
      const std::size_t begin = scores.size() - nights;
      if (begin <= question_->first) break;
      if (begin <= level->begin && ++level != levels_.rbegin() + 1) break;
      if (level->size() < established_nights && level + 1 != levels_.rend() && level != levels_.rbegin())
        break;
      const Range reference{level->begin, begin};
      // Most windows lie too near a long level to be worth weighing.
      const double rise = direction * (Trend::middle(scores, {begin, scores.size()}) - level->level);
      if (reference.size() > 4 * nights && rise * std::sqrt(nights) < 1.5 * sigma_) continue;
      auto finding = weigh(reference, {begin, scores.size()}, direction);
      if (!finding) continue;
      if (direction * (scores[begin] - Trend::middle(scores, reference)) < finding->evidence.rise / 2)
        continue;
      doubt_modes(*finding, direction);
      keep_stronger(found, finding);
    }
    return found;
  }

  /// The present level against each earlier one, so that a regression stands, and small ones add up.
  [[nodiscard]] std::optional<Finding> standing_step() const {
    const Range present{levels_.back().begin, levels_.back().end};
    std::optional<Finding> found;
    for (std::size_t i = 0; i + 1 < levels_.size(); ++i) {
      if (levels_[i].level >= levels_.back().level) continue;
      if (levels_[i].size() < established_nights && i > 0) continue;
      auto finding = weigh({levels_[i].begin, levels_[i].end}, present, 1);
      if (!finding) continue;
      finding->onset =
          departure(levels_, i, std::max(finding->evidence.threshold, finding->evidence.error * 4));
      doubt_modes(*finding, 1);
      keep_stronger(found, finding);
    }
    return found;
  }

  /// A level that the series has lately visited and left twice counts only once it far outlasts those visits.
  void doubt_modes(Finding& finding, double direction) const {
    const Evidence& evidence = finding.evidence;
    const double base = Trend::middle(question_->trend->steady(), evidence.reference);
    std::size_t visits = 0;
    std::size_t longest = 0;
    std::size_t stay = 0;
    for (const Segment& part : question_->trend->segments()) {
      if (part.end + 200 < evidence.window.begin || part.begin >= evidence.window.begin) continue;
      const double rise = direction * (part.level - base);
      if (rise > 0.7 * evidence.rise) stay += part.size();
      if (rise > 0.3 * evidence.rise || stay == 0) continue;
      ++visits;
      longest = std::max(longest, stay);
      stay = 0;
    }
    if (visits < 2 || evidence.window.size() > 3 * longest) return;
    finding.confirmed = false;
    finding.basis = Basis::two_modes;
  }

  const Question* question_;
  Scales scales_;
  double sigma_;
  double degrees_;
  Risks risks_;
  std::vector<Segment> levels_;
};

}  // namespace

std::vector<Judgement> judge(std::span<const Question> questions, double risk) {
  const SuiteNoise noise = night_noise(questions);
  const auto count = static_cast<double>(questions.size());
  const Risks risks{risk / count, std::max(risk / count, std::min(0.01, 0.3 / count))};
  std::vector<Judgement> found;
  for (std::size_t i = 0; i < questions.size(); ++i) {
    const Question& question = questions[i];
    const Trend& trend = *question.trend;
    if (question.first + 1 >= trend.size()) {
      const double newest = trend.level({trend.size() - 1, trend.size()});
      found.push_back({.basis = Basis::nothing, .before = newest, .after = newest});
    } else if (trend.kind().exact) {
      found.push_back(judge_count(question));
    } else {
      found.push_back(Trial{question, noise.series[i], noise.spikes, risks}.decide());
    }
  }
  return found;
}

}  // namespace launchbench::stats
