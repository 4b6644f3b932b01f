#pragma once

// Moves rows between samples and those that a prune kept, with a thread for each element.

#include "../live_rows.hpp"

namespace marchkit::detail {

template <class Index, class T>
struct gathering {
  view<const Index> source_indices;
  segments kept;
  view<const T, dynamic_channels> from;
  view<T, dynamic_channels> to;
  bool scattering;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    const int64_t row = i / to.channels();
    const int c = static_cast<int>(i % to.channels());
    if (!is_live(kept, row)) return;
    const int64_t source = source_indices(row);
    if (source < 0 || source >= (scattering ? to.rows() : from.rows())) return;
    to(scattering ? source : row, c) = from(scattering ? row : source, c);
  }
};

template <class Executor, class Indices, class T>
status move_samples(const Executor& executor, const segments& kept, const Indices& source_indices,
                    view<const T, dynamic_channels> from, view<T, dynamic_channels> to, bool scattering) {
  const view<const index_in<const Indices>> indices = source_indices;
  const int64_t n = kept.capacity();
  arguments check(executor);
  check.layout(kept).at_least("source_indices", indices, n);
  check.at_least(scattering ? "grad_kept" : "values", from, scattering ? n : from.rows());
  check.at_least(scattering ? "grad_values" : "output", to, scattering ? to.rows() : n, from.channels());
  if (scattering)
    check.values(
        [&](auto&& inspector) { return inspector.distinct("source_indices", kept, indices, to.rows()); });
  MARCHKIT_TRY(check.result());
  if (scattering) MARCHKIT_TRY(executor.for_each(to.rows() * to.channels(), zeroing<T>{to}));
  const gathering<index_in<const Indices>, T> task{indices, kept, from, to, scattering};
  return executor.for_each(n * to.channels(), task);
}

}  // namespace marchkit::detail
