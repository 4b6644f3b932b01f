// Finds the range of a volume's values that is worth showing, from its histogram.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <stdexcept>
#include <vector>

namespace common {

/// Values up to `low` are clear. Colour and opacity grow from there to `high`.
struct window {
  double low = 0, high = 1;
};

/// Otsu's method: the number of leading bins that best splits a histogram into two classes.
inline std::size_t best_split(const std::vector<double>& counts) {
  double total = 0, total_moment = 0;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    total += counts[i];
    total_moment += counts[i] * static_cast<double>(i);
  }
  double below = 0, moment = 0, best = 0;
  std::size_t first = 1, last = 1;  // Empty bins make ties; take their middle.
  for (std::size_t i = 0; i + 1 < counts.size(); ++i) {
    below += counts[i];
    moment += counts[i] * static_cast<double>(i);
    if (below == 0 || below == total) continue;
    const double gap = moment / below - (total_moment - moment) / (total - below);
    const double separation = below * (total - below) * gap * gap;
    if (separation > best) first = i + 1;
    if (separation >= best) last = i + 1;
    best = std::max(best, separation);
  }
  return (first + last) / 2;
}

/// `low` parts the background from the object, and `high` is the object's 99th percentile. Values that
/// are not finite are ignored. A constant volume is shown whole.
inline window find_window(const std::vector<float>& values) {
  constexpr std::size_t bins = 1024;
  // The histogram leaves out the extremes, so that a few wild voxels cannot squeeze the rest into one bin.
  std::vector<float> sorted;
  std::copy_if(values.begin(), values.end(), std::back_inserter(sorted),
               [](float value) { return std::isfinite(value); });
  if (sorted.empty()) throw std::runtime_error("the volume has no finite value");
  const auto ranked = [&sorted](std::size_t rank) {
    const auto at = sorted.begin() + static_cast<std::ptrdiff_t>(rank);
    std::nth_element(sorted.begin(), at, sorted.end());
    return static_cast<double>(*at);
  };
  const std::size_t last = sorted.size() - 1, wild = sorted.size() / 10000;
  double least = ranked(wild), most = ranked(last - wild);
  if (least == most) {
    least = ranked(0);
    most = ranked(last);
  }
  if (least == most) return {least - std::max(1.0, std::fabs(least)), most};

  const double width = (most - least) / bins;
  std::vector<double> counts(bins);
  for (const float value : sorted)
    ++counts[static_cast<std::size_t>(std::clamp((value - least) / width, 0.0, bins - 1.0))];
  const std::size_t split = best_split(counts);
  double object = 0;
  for (std::size_t i = split; i < bins; ++i) object += counts[i];
  std::size_t top = split;
  for (double seen = 0; top < bins && seen < 0.99 * object; ++top) seen += counts[top];
  return {least + width * static_cast<double>(split), least + width * static_cast<double>(top)};
}

}  // namespace common
