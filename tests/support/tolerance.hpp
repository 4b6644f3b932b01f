#pragma once

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

namespace testing {

/// "" if each element is within 1e-5 + 1e-4 * magnitude(i), else the first mismatch. An infinity must match
/// exactly, and a NaN never does.
template <class Actual, class Expected, class Magnitude>
std::string first_mismatch(const std::vector<Actual>& actual, const std::vector<Expected>& expected,
                           Magnitude magnitude) {
  if (actual.size() != expected.size()) {
    return "got " + std::to_string(actual.size()) + " values, expected " + std::to_string(expected.size());
  }
  for (size_t i = 0; i < actual.size(); ++i) {
    const double got = actual[i], wanted = expected[i];
    if (std::isinf(wanted) ? got == wanted : std::fabs(got - wanted) <= 1e-5 + 1e-4 * magnitude(i)) continue;
    char text[96];
    std::snprintf(text, sizeof(text), "got %.9g, expected %.9g, at ", got, wanted);
    return text + std::to_string(i);
  }
  return "";
}

/// The magnitude is each expected value's or, for a gradient, the largest.
template <class Actual, class Expected>
std::string mismatch(const std::vector<Actual>& actual, const std::vector<Expected>& expected,
                     bool gradient = false) {
  double largest = 0.0;
  for (const double value : expected)
    largest = std::isfinite(value) ? std::fmax(largest, std::fabs(value)) : largest;
  return first_mismatch(actual, expected, [&](size_t i) {
    return gradient ? largest : std::fabs(static_cast<double>(expected[i]));
  });
}

/// For sums whose terms may cancel. `sizes` has each one's sum of magnitudes, so that a huge element
/// elsewhere in the array excuses nothing.
inline std::string mismatch_of_sums(const std::vector<double>& actual, const std::vector<double>& expected,
                                    const std::vector<double>& sizes) {
  return first_mismatch(actual, expected, [&](size_t i) {
    return std::isfinite(sizes[i]) ? std::fabs(sizes[i]) : std::fabs(expected[i]);
  });
}

}  // namespace testing
