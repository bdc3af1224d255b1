#include <gtest/gtest.h>

#include <cmath>
#include <memory>
#include <random>
#include <vector>

#include "launchbench/compare.hpp"
#include "launchbench/gate.hpp"

namespace {

using namespace launchbench::stats;
using Values = std::vector<double>;

class Nights : public testing::Test {
 protected:
  /// Appends values with 1% of noise.
  void add(std::size_t count, double level) {
    for (std::size_t i = 0; i < count; ++i) values.push_back(level * noise(random));
  }

  /// `again` are rechecks of the newest value.
  [[nodiscard]] Model model(const Values& again = {}, Kind kind = {}) const {
    std::vector<Reading> readings;
    std::vector<Recheck> rechecks;
    for (const double value : values) readings.push_back({value});
    for (const double value : again) rechecks.push_back({values.size() - 1, {value}});
    return {std::make_shared<Trend>(readings, kind, rechecks), {0.05, 0}, {}, 1};
  }

  [[nodiscard]] Judgement judged(const Values& again = {}, Kind kind = {}) const {
    return judge(model(again, kind), 0);
  }

  std::mt19937 random{1};  // NOLINT(bugprone-random-generator-seed): the test must repeat
  std::normal_distribution<double> noise{1, 0.01};
  Values values;
};

TEST_F(Nights, StepsAreFoundAndSpikesAreNot) {
  add(60, 100);
  add(40, 108);
  add(50, 90);
  values[20] = values[80] = 500;
  const auto levels = model().levels();
  ASSERT_EQ(levels.size(), 3U);
  EXPECT_EQ(levels[1].runs.begin, 60U);
  EXPECT_EQ(levels[2].runs.begin, 100U);
}

TEST_F(Nights, ASlopeIsGradual) {
  for (int night = 0; night < 300; ++night) add(1, 100 + night / 20.0);
  const auto levels = model().levels();
  ASSERT_GT(levels.size(), 1U);
  for (std::size_t i = 1; i < levels.size(); ++i) EXPECT_TRUE(levels[i].gradual) << i;
  EXPECT_EQ(judged().verdict, Verdict::slower);
}

TEST_F(Nights, AStepIsSuspectedThenConfirmedThenStandsUntilFixed) {
  add(40, 100);
  EXPECT_EQ(judged().verdict, Verdict::same);
  add(1, 115);
  EXPECT_EQ(judged().verdict, Verdict::inconclusive);
  for (int night = 0; night < 150; ++night) {
    add(1, 115);
    ASSERT_EQ(judged().verdict, Verdict::slower) << night;
    ASSERT_EQ(judged().onset, 40U) << night;
  }
  for (int night = 0; night < 30; ++night) {
    add(1, 100);
    ASSERT_NE(judged().verdict, Verdict::slower) << night;
  }
}

TEST_F(Nights, ARiseThatReturnsBeginsAfterItsFix) {
  for (const std::size_t before : {2U, 3U, 10U}) {
    for (const std::size_t slow : {1U, 2U, 6U}) {
      for (const std::size_t fixed : {1U, 2U}) {
        values.clear();
        add(before, 100);
        add(slow, 150);
        add(fixed, 100);
        add(1, 150);
        const Judgement found = judged({150});
        EXPECT_EQ(found.verdict, Verdict::slower) << before << ", " << slow << ", " << fixed;
        EXPECT_EQ(found.onset, values.size() - 1) << before << ", " << slow << ", " << fixed;
      }
    }
  }
}

TEST_F(Nights, AStepAfterTheFirstRunStandsForGood) {
  add(1, 100);
  add(2, 130);
  for (std::size_t more = 1; values.size() < 4000; more += values.size() / 20) {
    ASSERT_EQ(judged().verdict, Verdict::slower) << values.size();
    ASSERT_EQ(judged().onset, 1U) << values.size();
    add(more, 130);
  }
}

TEST_F(Nights, ADriftThatWasCaughtStaysCaught) {
  for (int history = 0; history < 30; ++history) {
    values.clear();
    bool caught = false;
    for (int night = 0; night < 80; ++night) {
      add(1, 100 * std::pow(1.005, std::max(night - history, 0)));
      const bool slower = judged().verdict == Verdict::slower;
      ASSERT_TRUE(slower || !caught) << history << ", " << night;
      caught = slower;
    }
    EXPECT_TRUE(caught) << history;
  }
}

TEST_F(Nights, AStepAtTheThresholdDoesNotFlicker) {
  add(30, 100);
  bool caught = false;
  for (int night = 0; night < 300; ++night) {
    add(1, 105.2);
    const bool slower = judged().verdict == Verdict::slower;
    ASSERT_TRUE(slower || !caught) << night;
    caught = slower;
  }
  EXPECT_TRUE(caught);
}

TEST_F(Nights, AStrayLowNightIsNoLevelToHold) {
  for (const std::size_t before : {1U, 2U, 30U}) {
    values.clear();
    add(before, 100);
    add(1, 60);
    for (int night = 0; night < 40; ++night) {
      add(1, 100);
      ASSERT_NE(judged().verdict, Verdict::slower) << before << ", " << night;
    }
  }
}

TEST_F(Nights, TheGoodRunWasItselfAtTheGoodLevel) {
  for (const double third : {349, 300, 250}) {
    values = {137, 148, third, 319, 356, 338};
    const Judgement found = judged();
    EXPECT_NE(found.verdict, Verdict::same) << third;
    EXPECT_EQ(found.good, 1U) << third;
    EXPECT_EQ(found.onset, 2U) << third;
  }
}

TEST_F(Nights, AStepInSixRunsIsPlacedExactly) {
  for (int history = 0; history < 200; ++history) {
    values.clear();
    for (const double level : {100, 100, 210, 215, 222, 215}) add(1, level);
    ASSERT_EQ(judged().onset, 2U) << history;
    ASSERT_EQ(model().levels().at(1).runs.begin, 2U) << history;
  }
}

TEST_F(Nights, RechecksConfirmOrRefute) {
  add(40, 100);
  add(1, 130);
  EXPECT_EQ(judged({129}).verdict, Verdict::slower);
  EXPECT_EQ(judged({101}).verdict, Verdict::same);
}

TEST_F(Nights, ALevelThatComesAndGoesIsNotARegression) {
  for (int visit = 0; visit < 3; ++visit) {
    add(25, 100);
    add(12, 120);
  }
  EXPECT_EQ(judged().basis, Basis::two_modes);
  add(40, 120);
  EXPECT_EQ(judged().verdict, Verdict::slower);
}

TEST_F(Nights, AnyFiniteValuesGiveLevelsThatTileAndAFiniteVerdict) {
  const Values odd{0, 0, -5, 5, 5, 5, 1e-9, 1e18, -1e18, 7.5};
  for (std::size_t trial = 0; trial < 600; ++trial) {
    values.assign(1 + random() % 130, 0);
    for (double& value : values) value = odd[(trial + random() % (1 + trial % 4)) % odd.size()];
    const Kind kind{trial % 3 == 0 ? 10.0 : 0.0, trial % 5 == 0};
    std::size_t end = 0;
    const Model made = model({}, kind);
    for (const auto& [part, gradual] : made.levels()) {
      ASSERT_EQ(part.begin, end);
      ASSERT_GT(part.end, end);
      end = part.end;
    }
    ASSERT_EQ(end, values.size());
    const Judgement found = judged({1}, kind);
    ASSERT_TRUE(std::isfinite(found.before + found.after + found.low + found.high)) << trial;
  }
}

TEST_F(Nights, ComparingUnchangedSuitesSeldomFindsAnything) {
  int alarms = 0;
  for (int suite = 0; suite < 100; ++suite) {
    std::vector<Pair> pairs(20);
    for (Pair& pair : pairs) {
      for (Side* side : {&pair.before, &pair.after}) {
        values.clear();
        add(5, 100);
        *side = {{median(values), spread_of_median(values).error}, spread_of_median(values).degrees, 5};
      }
    }
    const auto found = compare(pairs, 0.05);
    alarms += static_cast<int>(std::any_of(found.begin(), found.end(), [](const Difference& each) {
      return each.verdict == Verdict::slower || each.verdict == Verdict::faster;
    }));
  }
  EXPECT_LE(alarms, 5);
}

}  // namespace
