#include "launchbench/gate.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

#include "counts.hpp"
#include "launchbench/estimate.hpp"
#include "onset.hpp"

namespace launchbench::stats {
namespace {

/// So many series of an unchanged run may be suspected, which costs only their rechecks. A lone series gets
/// no more than the second chance. A fall is not measured again, so it gets a tenth of either.
constexpr double suspects_a_run = 1;
constexpr double most_suspicion = 0.03;
/// The chance that one run passes for a fix, so that a regression that stands seems to flicker.
constexpr double risk_of_false_fix = 1e-3;

/// So many earlier runs are judged again as they were on their day.
constexpr std::size_t replayed_runs = 8;

/// A change that is at least suspected.
struct Finding {
  Contrast change;
  bool confirmed = false;
  bool alternating = false;
};

class Trial {
 public:
  Trial(const Model& model, std::size_t first)
      : model_{&model}, end_{model.trend().size()}, first_{first}, levels_{model.levels_since(first)} {
    for (const Level& level : levels_) stretches_.push_back(model.stretch(level.runs));
  }

  [[nodiscard]] Judgement decide() const {
    auto worse = rise();
    if (!worse || !worse->confirmed) keep_stronger(worse, confirmed_lately());
    if (!worse || !worse->confirmed) keep_stronger(worse, behind_change_of_speed());
    if (worse) return report(*worse, Verdict::slower, 1);
    const Contrast newest = newest_run();
    // A recheck that refutes a spike is not also a gain.
    const bool was_spike = model_->trend().effort(end_ - 1).excess >= newest.threshold;
    if (const auto better = was_spike ? std::nullopt : fall()) return report(*better, Verdict::faster, -1);
    return report({newest}, Verdict::same, 1);
  }

 private:
  [[nodiscard]] Range present() const { return levels_.back().runs; }
  [[nodiscard]] bool is_held(Range runs) const {
    return runs.size() >= established_runs || runs.begin == first_;
  }

  [[nodiscard]] Contrast newest_run() const {
    const Range before = present().size() > 1 ? Range{present().begin, end_ - 1} : levels_.rbegin()[1].runs;
    return model_->contrast(before, {end_ - 1, end_}, 1);
  }

  /// The present level, and then its latest runs, against each level that the series is held to.
  [[nodiscard]] std::optional<Finding> rise() const {
    std::vector<Stretch> held;
    std::copy_if(stretches_.begin(), stretches_.end() - 1, std::back_inserter(held),
                 [&](const Stretch& level) { return is_held(level.runs); });
    std::ranges::sort(held, {}, &Stretch::score);
    const auto may_matter = [&](const Stretch& level, double score) {
      return score - level.score >= model_->threshold_at(level.value) / 2;
    };
    std::optional<Finding> found;
    for (const Stretch& level : held) {
      if (may_matter(level, stretches_.back().score)) keep_stronger(found, weigh(level.runs, present(), 1));
      if (found && found->confirmed) return found;
    }
    for (std::size_t runs = 1; runs < present().size(); runs += runs < nearest_runs ? 1 : runs / 4) {
      const Range window = present().latest(runs);
      if (const Range before{present().begin, window.begin}; is_held(before))
        keep_stronger(found, weigh_latest(before, window, 1));
      if (!held.empty() && may_matter(held.front(), median(window.of(model_->trend().scores()))))
        keep_stronger(found, weigh_latest(held.front().runs, window, 1));
    }
    return found ? found : gross_rise();
  }

  /// A gain is news only while it is recent.
  [[nodiscard]] std::optional<Finding> fall() const {
    std::optional<Finding> found;
    if (levels_.size() > 1 && present().size() <= nearest_runs && is_held(levels_.rbegin()[1].runs))
      found = weigh(levels_.rbegin()[1].runs, present(), -1);
    if (found && found->confirmed) return found;
    for (std::size_t runs = 1; runs <= nearest_runs && runs < present().size(); ++runs) {
      if (const Range before{present().begin, end_ - runs}; is_held(before))
        keep_stronger(found, weigh_latest(before, present().latest(runs), -1));
    }
    return found;
  }

  static void keep_stronger(std::optional<Finding>& kept, const std::optional<Finding>& other) {
    const auto weakness = [](const Finding& each) {
      return std::pair{!each.confirmed, each.change.chance_at_one_speed};
    };
    if (other && (!kept || weakness(*other) < weakness(*kept))) kept = other;
  }

  /// For a window that is no level of its own.
  [[nodiscard]] std::optional<Finding> weigh_latest(Range before, Range window, double direction) const {
    const Trend& trend = model_->trend();
    const double level = median(before.latest(noise_runs).of(trend.values()));
    const double rise =
        direction * (median(window.latest(noise_runs).of(trend.scores())) - trend.score(level));
    if (rise < model_->threshold_at(level) / 2) return std::nullopt;
    return weigh(before, window, direction);
  }

  [[nodiscard]] std::optional<Finding> weigh(Range before, Range after, double direction) const {
    Finding found{model_->contrast(before, after, direction)};
    const Contrast& change = found.change;
    if (is_undone(change, direction) || (direction > 0 && was_undone(change))) return std::nullopt;
    // The median of a window hides a first run that has not moved, which would put the step too early.
    const bool is_level = after.begin == present().begin;
    const double opening = direction * (model_->trend().scores()[after.begin] - change.before.score);
    if (!is_level && opening < change.rise / 2) return std::nullopt;
    found.confirmed =
        change.confirmed || (direction > 0 && (is_level || change.chance < 0.5) && was_confirmed(change));
    const double suspicion =
        std::min(suspects_a_run / static_cast<double>(model_->series()), most_suspicion) /
        (direction > 0 ? 1 : 10);
    if (!found.confirmed && (change.rise < change.threshold || change.chance_at_one_speed >= suspicion))
      return std::nullopt;
    found.alternating = alternates(change, direction);
    found.confirmed = found.confirmed && !found.alternating;
    return found;
  }

  /// A rise that was confirmed stands while half of it is left, whatever the noise has done since.
  static bool still_stands(const Contrast& then, const Contrast& now) {
    return now.after.score - now.before.score >= then.rise / 2;
  }

  /// Looks at how the rise stood at each of its first and latest runs, and at ever fewer of those between.
  [[nodiscard]] bool was_confirmed(const Contrast& change) const {
    const auto stood = [&](Range runs) {
      const Contrast then = model_->contrast(change.before.runs, runs, 1);
      return then.confirmed && still_stands(then, change);
    };
    for (const std::size_t begin :
         std::set{departure(*model_, levels_, change, 1).onset, change.after.runs.begin}) {
      for (std::size_t size = 1; begin + size < end_; size += (size + 3) / 4) {
        if (stood({begin, begin + size}) || stood({begin, end_ - size})) return true;
      }
    }
    return false;
  }

  /// The levels of a young rise shift as runs arrive, so today's may not show what yesterday's did.
  [[nodiscard]] std::optional<Finding> confirmed_lately() const {
    if (!is_raised()) return std::nullopt;
    for (std::size_t end = end_ - 1; end > first_ + 1 && end + replayed_runs >= end_; --end) {
      const Model earlier = model_->until(end);
      const auto then = Trial{earlier, first_}.rise();
      if (!then || !then->confirmed) continue;
      const Contrast now =
          model_->contrast(then->change.before.runs, {then->change.after.runs.begin, end_}, 1);
      if (!still_stands(then->change, now) || is_undone(now, 1) || was_undone(now)) break;
      return Finding{now, true};
    }
    return std::nullopt;
  }

  /// A fall that may be only the correction for a slower machine shows no fix.
  [[nodiscard]] std::optional<Finding> behind_change_of_speed() const {
    if (levels_.size() < 3) return std::nullopt;
    const Contrast fall = model_->contrast(levels_.rbegin()[1].runs, present(), -1);
    if (fall.chance < risk_of_false_fix || fall.chance_at_one_speed >= risk_of_false_fix) return std::nullopt;
    const Model earlier = model_->until(present().begin);
    const auto then = Trial{earlier, first_}.rise();
    return then && then->confirmed ? then : std::nullopt;
  }

  /// Whether the latest runs lie clearly above the opening of the present level, or of one just before it.
  /// That spares most series the replay.
  [[nodiscard]] bool is_raised() const {
    const Range latest = Range{first_, end_}.latest(3);
    for (const auto& [runs, gradual] : levels_) {
      for (const std::size_t size : {std::size_t{1}, established_runs}) {
        const Range opening{runs.begin, std::min(runs.begin + size, latest.begin)};
        if (opening.end <= opening.begin || runs.end + 2 * nearest_runs < end_) continue;
        const Contrast change = model_->contrast(opening, latest, 1);
        if (change.rise >= change.threshold / 2 && change.rise > 2 * change.error) return true;
      }
    }
    return false;
  }

  /// Whether the newest run, or the newest two or three, are back at the old level and too far from the new
  /// one for noise.
  [[nodiscard]] bool is_undone(const Contrast& change, double direction) const {
    const Range runs = change.after.runs;
    for (std::size_t back = 1; back <= 3 && back < runs.size(); ++back) {
      const double left = direction * (model_->trend().scores()[end_ - back] - change.before.score);
      if (left >= std::max(change.threshold, 2 * change.before.noise.sigma)) break;
      if (model_->contrast({runs.begin, end_ - back}, runs.latest(back), -direction).chance <
          risk_of_false_fix)
        return true;
    }
    return false;
  }

  /// Not asked of a gain, since noise often makes one run slow.
  [[nodiscard]] bool was_undone(const Contrast& rise) const {
    return after_last_return(*model_, rise, rise.after.runs.begin) != rise.after.runs.begin;
  }

  /// A level that the series has lately visited and left twice is its second mode, until it has stayed there
  /// three times as long as on any visit.
  [[nodiscard]] bool alternates(const Contrast& change, double direction) const {
    const Range runs = change.after.runs;
    std::size_t visits = 0;
    std::size_t longest = 0;
    std::size_t stay = 0;
    for (const Stretch& level : stretches_) {
      if (level.runs.end + 2 * noise_runs < runs.begin || level.runs.begin >= runs.begin) continue;
      const double share = direction * (level.score - change.before.score) / change.rise;
      if (share > 0.7) stay += level.runs.size();
      if (share > 0.3 || stay == 0) continue;
      ++visits;
      longest = std::max(longest, stay);
      stay = 0;
    }
    return visits >= 2 && runs.size() <= 3 * longest;
  }

  /// However noisy the history, a rise of half the value and ten thresholds deserves a second measurement.
  /// It may be the newest run's, or lie anywhere in a history too short to tell steps from noise.
  [[nodiscard]] std::optional<Finding> gross_rise() const {
    std::vector<Contrast> changes{newest_run()};
    for (std::size_t cut = first_ + 1; cut < end_ && end_ - first_ <= first_runs; ++cut)
      changes.push_back(model_->contrast({first_, cut}, {cut, end_}, 1));
    std::optional<Finding> found;
    for (const Contrast& change : changes) {
      const double before = change.before.value;
      const auto values = model_->trend().values();
      const double rise =
          std::min({change.after.value, values[change.after.runs.begin], values.back()}) - before;
      if (rise > std::max(10 * model_->threshold().at(before), std::abs(before) / 2))
        keep_stronger(found, Finding{change});
    }
    return found;
  }

  [[nodiscard]] Judgement report(const Finding& finding, Verdict verdict, double direction) const {
    const Contrast& change = finding.change;
    const double rise = change.after.score - change.before.score;
    // Heavy tails hardly move the 95% point of noise with a given variance.
    const double degrees = std::max(change.before.noise.degrees, change.after.noise.degrees);
    const double margin = student_t(0.95, degrees) * change.error;
    Judgement found{
        .verdict = finding.confirmed || verdict == Verdict::same ? verdict : Verdict::inconclusive,
        .before = change.before.value,
        .after = change.after.value,
        .low = model_->trend().delta(change.before.value, rise - margin),
        .high = model_->trend().delta(change.before.value, rise + margin),
        .settled = change.after.runs.begin};
    // A series that was no suspect may have been measured again along with others.
    const Trend::Effort effort = model_->trend().effort(end_ - 1);
    if (effort.measurements > 1 && (verdict != Verdict::same || rise + effort.excess >= change.threshold))
      found.basis = Basis::recheck;
    const bool by_speed = 2 * change.speed_error * change.speed_error > change.error * change.error;
    if (found.verdict == Verdict::inconclusive && by_speed && change.after.measurements > 1)
      found.basis = Basis::speed;
    if (finding.alternating) found.basis = Basis::two_modes;
    if (verdict != Verdict::same) {
      const auto [good, onset] = departure(*model_, levels_, change, direction);
      found.good = good;
      found.onset = onset;
    }
    return found;
  }

  const Model* model_;
  std::size_t end_;
  std::size_t first_;
  std::vector<Level> levels_;
  std::vector<Stretch> stretches_;
};

}  // namespace

Judgement judge(const Model& model, std::size_t first) {
  const Trend& trend = model.trend();
  if (first + 1 >= trend.size()) {
    const double newest = trend.values().back();
    return {.basis = Basis::nothing, .before = newest, .after = newest};
  }
  if (trend.kind().exact) return judge_count(model, first);
  Judgement found = Trial{model, first}.decide();
  // A drift goes on within its last level. Accepting from `settled` on must leave nothing that can fail.
  if (found.verdict == Verdict::slower && found.settled != found.onset) {
    const Stretch latest = model.stretch(Range{found.settled, trend.size()}.latest(3));
    const double bar = latest.score - model.threshold_at(latest.value) / 4;
    while (found.settled + 1 < trend.size() && trend.scores()[found.settled] < bar) ++found.settled;
  }
  return found;
}

}  // namespace launchbench::stats
