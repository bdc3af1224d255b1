#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <optional>
#include <stdexcept>
#include <tuple>
#include <utility>
#include <vector>

#include "launchbench/compare.hpp"
#include "launchbench/estimate.hpp"
#include "launchbench/gate.hpp"

namespace py = pybind11;
namespace stats = launchbench::stats;
using namespace pybind11::literals;

namespace {

using Array = py::array_t<double, py::array::c_style | py::array::forcecast>;
using Values = std::vector<double>;

/// The numbers of a Reading, in its order.
using Fields = std::array<double, sizeof(stats::Reading) / sizeof(double)>;

stats::Reading reading_from(const double* numbers) {
  Fields fields;
  std::copy_n(numbers, fields.size(), fields.begin());
  return std::bit_cast<stats::Reading>(fields);
}

const char* name_of(stats::Verdict verdict) {
  return std::array{"same", "slower", "faster", "inconclusive"}[static_cast<std::size_t>(verdict)];
}

const char* name_of(stats::Basis basis) {
  return std::array{"history", "nothing", "recheck", "two_modes", "speed"}[static_cast<std::size_t>(basis)];
}

void bind_estimates(py::module_& scope) {
  scope.def("median", [](const Values& values) { return stats::median(values); });
  scope.def("mean_interval", [](const Values& values) {
    const auto [value, low, high] = stats::mean_interval(values);
    return std::tuple{value, low, high};
  });
  scope.def("spread", [](const Values& values, bool of_mean) {
    const auto [error, degrees] = of_mean ? stats::spread_of_mean(values) : stats::spread_of_median(values);
    return std::tuple{error, degrees};
  });
  scope.def("without_stalls", [](const Values& values) { return stats::without_stalls(values); });
  scope.def("student_t", &stats::student_t);
}

void bind_trend(py::module_& scope) {
  py::class_<stats::Kind>(scope, "Kind").def(py::init<double, bool>(), "offset"_a, "exact"_a);
  py::class_<stats::Threshold>(scope, "Threshold")
      .def(py::init<double, double>(), "relative"_a, "absolute"_a)
      .def("at", &stats::Threshold::at);
  scope.def("reading_of", [](const Values& values, const Values& own, const Values& other, double driver) {
    stats::Reading found = stats::reading_of(values, own, other);
    found.driver = driver;
    return std::bit_cast<Fields>(found);
  });
  py::class_<stats::Recheck>(scope, "Recheck")
      .def(py::init([](std::size_t run, const Fields& fields, double weight) {
        return stats::Recheck{run, reading_from(fields.data()), weight};
      }));
  py::class_<stats::Trend, std::shared_ptr<stats::Trend>>(scope, "Trend")
      .def(py::init(
          [](const Array& table, const stats::Kind& kind, const std::vector<stats::Recheck>& rechecks) {
            if (table.ndim() != 2 || std::cmp_not_equal(table.shape(1), std::tuple_size_v<Fields>))
              throw std::invalid_argument("a table needs a column for each field of a reading");
            const py::gil_scoped_release unlocked;
            std::vector<stats::Reading> readings;
            readings.reserve(static_cast<std::size_t>(table.shape(0)));
            for (py::ssize_t row = 0; row < table.shape(0); ++row)
              readings.push_back(reading_from(table.data(row, 0)));
            return std::make_shared<stats::Trend>(readings, kind, rechecks);
          }));
}

py::list levels_of(const stats::Model& model) {
  py::list found;
  const stats::Level* previous = nullptr;
  for (const stats::Level& level : model.levels()) {
    const double value = model.stretch(level.runs).value;
    const bool listed = previous != nullptr && model.shows_step(previous->runs, level.runs);
    found.append(py::make_tuple(level.runs.begin, level.runs.end, value, listed, level.gradual));
    previous = &level;
  }
  return found;
}

Array points_of(const stats::Model& model) {
  const stats::Trend& trend = model.trend();
  Array found({trend.size(), std::size_t{2}});
  auto cells = found.mutable_unchecked<2>();
  for (std::size_t run = 0; run < trend.size(); ++run) {
    cells(run, 0) = trend.values()[run];
    cells(run, 1) = model.margin(run);
  }
  return found;
}

void bind_gate(py::module_& scope) {
  using stats::Judgement;
  py::class_<Judgement>(scope, "Judgement")
      .def_property_readonly("verdict", [](const Judgement& self) { return name_of(self.verdict); })
      .def_property_readonly("basis", [](const Judgement& self) { return name_of(self.basis); })
      .def_readonly("before", &Judgement::before)
      .def_readonly("after", &Judgement::after)
      .def_readonly("low", &Judgement::low)
      .def_readonly("high", &Judgement::high)
      .def_readonly("good", &Judgement::good)
      .def_readonly("onset", &Judgement::onset)
      .def_readonly("settled", &Judgement::settled);
  // The dashboard sends habits to the processes that write its pages.
  using State = std::array<double, sizeof(stats::Habits) / sizeof(double)>;
  py::class_<stats::Habits>(scope, "Habits")
      .def(py::pickle([](const stats::Habits& habits) { return std::bit_cast<State>(habits); },
                      [](const State& state) { return std::bit_cast<stats::Habits>(state); }));
  py::class_<stats::Model>(scope, "Model")
      .def("levels", &levels_of)
      .def("points", &points_of)
      .def("factor", [](const stats::Model& model, double own,
                        double skew) { return model.trend().factor({own, skew}); })
      .def("habits", &stats::Model::habits)
      .def("judge", &stats::judge);
  scope.def("model_together", [](const std::vector<std::shared_ptr<stats::Trend>>& trends,
                                 const std::vector<stats::Threshold>& thresholds, std::size_t gated) {
    const std::vector<std::shared_ptr<const stats::Trend>> fixed(trends.begin(), trends.end());
    return stats::model_together(fixed, thresholds, gated);
  });
}

py::list as_tuples(const std::vector<stats::Difference>& differences) {
  py::list found;
  for (const stats::Difference& each : differences)
    found.append(py::make_tuple(name_of(each.verdict), each.delta, each.margin));
  return found;
}

void bind_compare(py::module_& scope) {
  py::class_<stats::Side>(scope, "Side")
      .def(py::init([](const Fields& fields, double degrees, std::size_t count, double noise) {
        return stats::Side{reading_from(fields.data()), degrees, count, noise};
      }));
  py::class_<stats::Pair>(scope, "Pair")
      .def(py::init<stats::Side, stats::Side, stats::Kind, stats::Threshold, std::optional<stats::Habits>,
                    double>());
  py::class_<stats::Interleaved>(scope, "Interleaved").def(py::init<Values, double>());
  scope.def("compare", [](const std::vector<stats::Pair>& pairs, double risk) {
    py::list found;
    for (const auto& [verdict, delta, margin, before] : stats::compare(pairs, risk))
      found.append(py::make_tuple(name_of(verdict), before, delta, margin));
    return found;
  });
  scope.def("compare_interleaved", [](const std::vector<stats::Interleaved>& rows, double risk) {
    return as_tuples(stats::compare_interleaved(rows, risk));
  });
}

}  // namespace

PYBIND11_MODULE(_stats, scope, py::mod_gil_not_used()) {
  bind_estimates(scope);
  bind_trend(scope);
  bind_gate(scope);
  bind_compare(scope);
}
