#pragma once

// What the checking mode asks of the contents of arrays, whose shapes and offsets it has already passed.

#include <algorithm>

#include "../../core/segments.hpp"
#include "host_reader.hpp"
#include "inspector.hpp"

namespace marchkit::detail {

/// Each member stops at the first fault. During a graph capture nothing can be read, and all pass.
template <class Executor>
class value_inspector {
 public:
  explicit value_inspector(const Executor& executor) : executor_(executor) {}

  status widths(const intervals& samples) {
    auto starts = reader(samples.t_starts), ends = reader(samples.t_ends);
    return each_sample(samples.layout, [&](int i, bool /*first*/) {
      if (ends(i) < starts(i))
        fail("samples.t_ends", "holds an end that is below its start in samples.t_starts");
    });
  }

  /// A sample whose entry in `shares` is 0 is padding, and may lie anywhere. So may one of no width, if that
  /// gives it no weight.
  template <class T>
  status order(const intervals& samples, view<const T> shares, bool needs_width) {
    auto starts = reader(samples.t_starts), ends = reader(samples.t_ends);
    auto share = reader(shares);
    float previous = -infinity;
    return each_sample(samples.layout, [&](int i, bool first) {
      if (first) previous = -infinity;
      if (share(i) == 0.0f || (needs_width && starts(i) == ends(i))) return;
      const float midpoint = halfway(starts(i), ends(i));
      if (midpoint < previous)
        fail("samples.t_starts", "is not sorted: a sample lies in front of the one before it on its ray");
      previous = midpoint;
    });
  }

  status ascending(const char* name, const segments& layout, view<const float> array) {
    auto values = reader(array);
    float previous = 0.0f;
    return each_sample(layout, [&](int i, bool first) {
      if (!first && values(i) < previous)
        fail(name, "is not sorted: a value is below the one before it on its ray");
      previous = values(i);
    });
  }

  /// The same in the order of a sort, where NaN is last.
  status sorted(const char* name, const segments& layout, view<const float> array) {
    auto values = reader(array);
    uint32_t previous = 0;
    return each_sample(layout, [&](int i, bool first) {
      if (!first && ordered_bits(values(i)) < previous)
        fail(name, "is not sorted: a value is below the one before it on its ray, or follows NaN");
      previous = ordered_bits(values(i));
    });
  }

  template <class Index>
  status below(const char* name, const segments& layout, view<const Index> array, int64_t bound) {
    auto indices = reader(array);
    return each_sample(layout, [&](int i, bool /*first*/) {
      if (indices(i) >= bound) fail(name, "holds an index that is too large");
    });
  }

  /// Over the live rows of `kept`. Indices outside [0, bound) are skipped by the call, and so here.
  template <class Index>
  status distinct(const char* name, const segments& kept, view<const Index> array, int64_t bound) {
    if (!readable()) return {};
    auto indices = reader(array);
    std::vector<bool> seen(static_cast<size_t>(bound));
    return each_sample(kept, [&](int i, bool /*first*/) { note(name, seen, indices(i)); });
  }

  /// The same within each row.
  status distinct_in_rows(const char* name, view<const int32_t, dynamic_channels> array, int bound) {
    if (!readable()) return {};
    auto indices = reader(array);
    std::vector<bool> seen(static_cast<size_t>(bound));
    for (int64_t row = 0; row < array.rows() && result_.ok(); ++row) {
      std::fill(seen.begin(), seen.end(), false);
      for (int c = 0; c < array.channels(); ++c) note(name, seen, indices(row, c));
    }
    return result_;
  }

 private:
  bool readable() const { return inspector<Executor>::can_read(executor_, "").ok(); }

  template <class T, int Channels>
  host_reader<Executor, T, Channels> reader(view<const T, Channels> array) {
    return {executor_, array, result_};
  }

  void fail(const char* name, const char* reason) {
    if (result_.ok()) result_ = invalid(name, reason);
  }

  void note(const char* name, std::vector<bool>& seen, int64_t index) {
    if (index < 0 || index >= static_cast<int64_t>(seen.size())) return;
    if (seen[static_cast<size_t>(index)]) fail(name, "holds an index twice");
    seen[static_cast<size_t>(index)] = true;
  }

  /// Calls visit(row, whether it is its ray's first).
  template <class Visit>
  status each_sample(const segments& layout, Visit visit) {
    if (!readable()) return {};
    auto offsets = reader(view<const int32_t>(layout.offsets()));
    const auto offset = [&](int ray) { return layout.is_dense() ? layout.offset(ray) : offsets(ray); };
    for (int ray = 0; ray < layout.rays() && result_.ok(); ++ray) {
      const int begin = offset(ray), end = offset(ray + 1);
      for (int i = begin; i < end && result_.ok(); ++i) visit(i, i == begin);
    }
    return result_;
  }

  const Executor& executor_;
  status result_;
};

}  // namespace marchkit::detail
