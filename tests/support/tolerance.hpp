#pragma once

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

namespace testing {

/// "" if the arrays agree within 1e-5 + 1e-4 * m, else the first mismatch. m is each expected magnitude or,
/// for a gradient, the largest. An infinity must match exactly, and a NaN never does.
template <class Actual, class Expected>
std::string mismatch(const std::vector<Actual>& actual, const std::vector<Expected>& expected,
                     bool gradient = false) {
  if (actual.size() != expected.size()) {
    return "got " + std::to_string(actual.size()) + " values, expected " + std::to_string(expected.size());
  }
  double largest = 0.0;
  for (const double value : expected)
    largest = std::isfinite(value) ? std::fmax(largest, std::fabs(value)) : largest;
  for (size_t i = 0; i < actual.size(); ++i) {
    const double got = actual[i], wanted = expected[i];
    const double tolerance = 1e-5 + 1e-4 * (gradient ? largest : std::fabs(wanted));
    if (std::isinf(wanted) ? got == wanted : std::fabs(got - wanted) <= tolerance) continue;
    char text[96];
    std::snprintf(text, sizeof(text), "got %.9g, expected %.9g, at ", got, wanted);
    return text + std::to_string(i);
  }
  return "";
}

}  // namespace testing
