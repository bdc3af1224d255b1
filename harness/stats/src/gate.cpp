#include "launchbench/gate.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "evidence.hpp"
#include "finding.hpp"
#include "night_noise.hpp"

namespace launchbench::stats {
namespace {

/// A step this recent may not have been split off yet, so each such night is tried as its start.
constexpr std::size_t newest_nights = 16;

/// The chances below which one series is confirmed, and suspected.
struct Risks {
  double confirm = 0;
  double suspect = 0;
};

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
    if (!worse) worse = creep(*question_, scales_, levels_.back());
    const Finding plain = newest_night();
    if (!worse && is_glaring(plain.evidence)) worse = plain;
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
    return report(trend, plain, Verdict::same, 1, degrees_);
  }

 private:
  [[nodiscard]] Finding newest_night() const {
    const std::size_t last = question_->trend->size() - 1;
    const Range reference{std::min(levels_.back().begin, last - 1), last};
    return {scales_.weigh(reference, {last, last + 1}, 1, false), false, Basis::history, last};
  }

  /// A short history that went up and down passes for very noisy. That is no ground to call any rise `same`.
  [[nodiscard]] bool is_glaring(const Evidence& evidence) const {
    const Trend& trend = *question_->trend;
    const double before = trend.level(evidence.reference);
    const double bar = std::max(10 * question_->threshold.at(before), std::abs(before) / 2);
    return trend.delta(before, evidence.rise) > bar;
  }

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
      if (begin <= level->begin) ++level;
      if (level - levels_.rbegin() > 1) break;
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
