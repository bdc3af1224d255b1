#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <tuple>
#include <vector>

#include "launchbench/estimate.hpp"

namespace py = pybind11;
namespace stats = launchbench::stats;

PYBIND11_MODULE(_stats, scope, py::mod_gil_not_used()) {
  scope.def("median", [](const std::vector<double>& values) { return stats::median(values); });
  scope.def("mean_interval", [](const std::vector<double>& values) {
    const auto [value, low, high] = stats::mean_interval(values);
    return std::tuple{value, low, high};
  });
}
