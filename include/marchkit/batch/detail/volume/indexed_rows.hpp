#pragma once

// Samples that each name a cell, with a thread for each sample.

#include "../live_rows.hpp"

namespace marchkit::detail {

template <class Index>
struct cell_indices {
  segments layout;
  view<const Index> indices;
  int64_t cells;

  /// Of a live sample. It is -1 for one that is skipped.
  MARCHKIT_INLINE int operator[](int64_t i) const {
    const Index cell = indices(i);
    return cell >= 0 && cell < cells ? static_cast<int>(cell) : -1;
  }

  template <class Executor>
  void check_arguments(arguments<Executor>& check, const char* name_of_cells) const {
    check.layout(layout).at_least("indices", indices, layout.capacity()).sample_count(name_of_cells, cells);
    check.values([&](auto&& inspector) { return inspector.below("indices", layout, indices, cells); });
  }
};

template <class Index, class T>
struct indexed_terms {
  cell_indices<Index> cell_of;
  view<const T, dynamic_channels> values;

  template <class Add>
  MARCHKIT_INLINE void operator()(int64_t i, const Add& add) const {
    const int cell = is_live(cell_of.layout, i) ? cell_of[i] : -1;
    if (cell < 0) return;
    MARCHKIT_NO_UNROLL
    for (int c = 0; c < values.channels(); ++c) add(cell, c, values.load(i, c));
  }
};

template <class Index, class T>
struct cell_reader {
  cell_indices<Index> cell_of;
  view<const float, dynamic_channels> cells;
  view<T, dynamic_channels> output;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    if (!is_live(cell_of.layout, i)) return;
    const int cell = cell_of[i];
    MARCHKIT_NO_UNROLL
    for (int c = 0; c < output.channels(); ++c) output.store(i, c, cell >= 0 ? cells(cell, c) : 0.0f);
  }
};

}  // namespace marchkit::detail
