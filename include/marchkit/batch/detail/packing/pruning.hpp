#pragma once

// The checks and launches of a prune.

#include "../segments/ray_indices.hpp"
#include "compaction.hpp"
#include "packed_output.hpp"

namespace marchkit::detail {

template <class Output>
using output_index = typename decltype(writable_samples(declval<Output&>()))::index_type;

// It compares the elements, because nvcc 12.0 aborts on a trial conversion to a span that fails.
template <class Samples>
using owned_ray_index = plain<element_of<decltype(declval<const Samples&>().ray_indices())>>;
template <class Samples, class Index, class = int>
inline constexpr bool owns_ray_indices = false;
template <class Samples, class Index>
inline constexpr bool owns_ray_indices<Samples, Index, enable_if<is_same<owned_ray_index<Samples>, Index>>> =
    true;

/// The input's ray indices, if it has any of the output's type. Copying them saves a launch.
template <class Index, class Samples>
span<const Index> ray_indices_of([[maybe_unused]] const Samples& samples) {
  if constexpr (is_same<Samples, basic_packed_samples<Index>>) {
    return samples.ray_indices;
  } else if constexpr (owns_ray_indices<Samples, Index>) {
    return samples.ray_indices();
  } else {
    return {};
  }
}

template <class Executor, class Index>
struct pruning {
  intervals input;
  span<const Index> ray_indices;
  basic_packed_samples<Index> output;
  span<Index> source_indices;
  scratch_arena arena = {};

  status prepare(arguments<Executor>& check, const scratch_view& scratch, int64_t scratch_bytes) {
    MARCHKIT_TRY(check.samples(input)
                     .absent_or_at_least("samples.ray_indices", ray_indices, input.layout.capacity())
                     .result());
    check.output(output, input.layout.rays())
        .absent_or_exactly("source_indices", source_indices, output.capacity());
    check.require(output.offsets.data() != input.layout.offsets().data() &&
                      (output.capacity() == 0 || output.t_starts.data() != input.t_starts.base()),
                  "output", "must not be the same arrays as the input");
    return check.scratch(scratch, scratch_bytes, arena).result();
  }

  status run(const Executor& executor, view<const uint8_t> keep) {
    const compaction state(input.layout, arena);
    const bool wants_rays = output.ray_indices.data() != nullptr;
    const kept_copier<Index> copier{state,        input.t_starts,
                                    input.t_ends, wants_rays ? ray_indices.data() : nullptr,
                                    output,       source_indices.data()};
    MARCHKIT_TRY(executor.for_each_group(divide_up(state.sums.count, kept_counter::blocks_per_group),
                                         kept_counter{{}, state, keep}));
    MARCHKIT_TRY(state.sums.scan(executor));
    MARCHKIT_TRY(executor.for_each_group(copier.offset_groups() + state.sums.count, copier));
    return wants_rays && ray_indices.data() == nullptr
               ? write_ray_indices(executor, output, view<Index>(output.ray_indices))
               : status{};
  }
};

}  // namespace marchkit::detail
