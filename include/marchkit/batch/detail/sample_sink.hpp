#pragma once

#include "../../core/segments.hpp"
#include "../../exec/executor.hpp"
#include "../../ray/path.hpp"

namespace marchkit::detail {

template <class Output>
using packed_output = decltype(declval<Output&>().view());

/// The output as a view, whether it is one or owns one.
template <class Index>
basic_packed_samples<Index> writable_samples(const basic_packed_samples<Index>& output) {
  return output;
}
template <class Output>
packed_output<Output> writable_samples(Output& output) {
  return output.view();
}

/// Stores one sample in the output arrays and tells the caller's writer, if there is one.
template <class Index, class Writer>
struct sample_sink {
  static constexpr bool has_writer = !is_same<Writer, nothing>;

  float *t_starts, *t_ends;
  Index* ray_indices;
  Writer writer;

  sample_sink(const basic_packed_samples<Index>& out, const Writer& user_writer)
      : t_starts(out.t_starts.data()),
        t_ends(out.t_ends.data()),
        ray_indices(out.ray_indices.data()),
        writer(user_writer) {}

  template <class Executor>
  static void require_writer() {
    if constexpr (has_writer) {
      static_assert(std::is_invocable_v<const Writer&, int, int, const sample&>,
                    "marchkit: a writer must have operator()(int index, int ray, const sample&) const.");
      require_functor<Executor, Writer, int, int, sample>();
    }
  }

  MARCHKIT_INLINE void operator()(int index, int ray, const sample& s) const {
    t_starts[index] = s.t_start;
    t_ends[index] = s.t_end;
    if (ray_indices != nullptr) ray_indices[index] = static_cast<Index>(ray);
    if constexpr (has_writer) writer(index, ray, s);
  }
};

}  // namespace marchkit::detail
