// Finds the range of a volume's values that is worth showing, from its histogram.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <optional>
#include <stdexcept>
#include <vector>

#include "examples/io/nrrd.hpp"

namespace common {

/// Values up to `low` are clear. Colour and opacity grow from there to `high`.
struct window {
  double low = 0, high = 1;
};

/// 0 at the window's low end and 1 at its high end, clamped to [least, most]. NaN gives 0.
inline std::vector<float> to_levels(std::vector<float> values, window shown, double least, double most) {
  for (float& value : values) {
    const double level = (value - shown.low) / (shown.high - shown.low);
    value = std::isnan(level) ? 0.0f : static_cast<float>(std::clamp(level, least, most));
  }
  return values;
}

/// From the least finite value to the greatest. A constant volume is at the top of its range.
inline window whole_range(const std::vector<float>& values) {
  window range{HUGE_VAL, -HUGE_VAL};
  for (const float value : values) {
    if (std::isfinite(value)) range = {std::fmin(range.low, value), std::fmax(range.high, value)};
  }
  if (range.low > range.high) throw std::runtime_error("the volume has no finite value");
  if (range.low == range.high) range.low -= std::max(1.0, std::fabs(range.low));
  return range;
}

/// Of a label map, as a segmentation is: whole numbers on a background of 0, most of them beside their like.
inline std::optional<double> smallest_label(const io::volume& volume) {
  std::size_t labelled = 0, repeated = 0;
  double smallest = HUGE_VAL;
  float previous = 0;
  for (const float value : volume.values) {
    if (value < 0 || value != std::floor(value)) return std::nullopt;
    if (value == 0) continue;
    ++labelled;
    repeated += value == previous ? 1 : 0;
    smallest = std::fmin(smallest, previous = value);
  }
  if (labelled == 0 || labelled == volume.values.size() || 10 * repeated < 7 * labelled) return std::nullopt;
  return smallest;
}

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
  const window whole = whole_range(values);
  // The histogram leaves out the extremes, so that a few wild voxels cannot squeeze the rest into one bin.
  std::vector<float> sorted;
  std::copy_if(values.begin(), values.end(), std::back_inserter(sorted),
               [](float value) { return std::isfinite(value); });
  const auto ranked = [&sorted](std::size_t rank) {
    const auto at = sorted.begin() + static_cast<std::ptrdiff_t>(rank);
    std::nth_element(sorted.begin(), at, sorted.end());
    return static_cast<double>(*at);
  };
  const std::size_t last = sorted.size() - 1, wild = sorted.size() / 10000;
  double least = ranked(wild), most = ranked(last - wild);
  if (least == most && ranked(0) == ranked(last)) return whole;
  if (least == most) {
    least = whole.low;
    most = whole.high;
  }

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

/// The same, but every label of a label map is well within the window.
inline window find_window(const io::volume& volume) {
  const std::optional<double> label = smallest_label(volume);
  if (!label) return find_window(volume.values);
  return {*label / 2, std::fmin(whole_range(volume.values).high, 2.5 * *label)};
}

}  // namespace common
