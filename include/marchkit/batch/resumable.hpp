#pragma once

// Renders with a batched network a chunk of samples at a time, so that opaque rays stop early:
//
//   start_rays(), then until *live_count is 0: march_chunk(), the network, composite_chunk().
//
// No call waits for the host, and a round with no live rays changes nothing.

#include "composite.hpp"
#include "detail/march/chunks.hpp"
#include "march.hpp"

namespace marchkit {

/// The scratch that any call of this header needs, for chunks of this capacity with any number of slots.
constexpr int64_t resumable_scratch_bytes(int64_t rays, int64_t capacity, int channels = 3) {
  return detail::greater(
      detail::march_chunk_scratch_bytes(rays),
      detail::composite_chunk_scratch_bytes(segments::packed({nullptr, rays + 1}, capacity), rays, channels));
}

/// Makes every ray live and at its start, with transmittance 1 and sums of 0.
template <class Executor>
status start_rays(const Executor& executor, const resumable_state& state) {
  MARCHKIT_TRY(detail::check_resumable(executor, state));
  return executor.for_each(detail::greater<int64_t>(state.rays(), 1), detail::ray_starter{state});
}

/// As march(), for the next options.max_samples_per_ray samples of each live ray; the capacity must hold
/// that many. The output's offsets are by slot, where slot i has the i-th live ray, while its ray indices and
/// the writer's name the rays themselves. There may be any number of slots up to that of the rays. Live rays
/// that get no slot, or whose chunk does not fit, wait for a later round.
///
/// While the rays, the grid and the other options stay the same, a ray's chunks are exactly its samples in
/// march(). The chunk's size may change from round to round.
template <class Executor, class Grid, class Output = packed_samples, class Writer>
status march_chunk(const Executor& executor, const ray_batch& rays, const Grid& grid,
                   const march_options& options, const resumable_state& state, Output&& output,
                   const Writer& writer, const scratch_view& scratch) {
  auto samples = detail::writable_samples(output);
  const int64_t slots = samples.offsets.size() - 1;
  MARCHKIT_TRY(detail::check_resumable(executor, state, slots));
  detail::arguments check(executor);
  detail::scratch_arena arena;
  check.exactly("rays.origins", rays.origins, state.rays());
  check.require(options.max_samples_per_ray >= 1 && options.max_samples_per_ray <= samples.capacity(),
                "options.max_samples_per_ray",
                "is the size of a chunk, and must be between 1 and the capacity");
  MARCHKIT_TRY(check.scratch(scratch, detail::march_chunk_scratch_bytes(slots), arena).result());
  const detail::live_selection selection{state, arena.take<int32_t>(slots)};
  if (samples.report == nullptr) samples.report = arena.take<sample_report>(1);
  MARCHKIT_TRY(detail::march_selected<true>(executor, rays, detail::readable_grid(grid), options, selection,
                                            slots, samples, writer, arena.rest()));
  return executor.for_each(slots, detail::ray_advancer{selection, samples.report});
}

template <class Executor, class Grid, class Output = packed_samples>
status march_chunk(const Executor& executor, const ray_batch& rays, const Grid& grid,
                   const march_options& options, const resumable_state& state, Output&& output,
                   const scratch_view& scratch) {
  return march_chunk(executor, rays, grid, options, state, output, detail::nothing{}, scratch);
}

/// Takes out of the live list the rays that have no samples left or are opaque, and adds transmittance *
/// background to their colour. composite_chunk() ends with this; call it yourself after your own compositing.
template <class Executor>
status retire_rays(const Executor& executor, const resumable_options& options, const resumable_state& state,
                   const scratch_view& scratch) {
  MARCHKIT_TRY(detail::check_resumable(executor, state, 0, options));
  detail::arguments check(executor);
  detail::scratch_arena arena;
  MARCHKIT_TRY(check.scratch(scratch, detail::ray_retirer::scratch_bytes(state.rays()), arena).result());
  return detail::ray_retirer(state, options, arena).run(executor);
}

/// Composites the last march_chunk()'s samples, pruned or not, behind the picture so far, and retires rays:
/// each sum becomes sum + T * the chunk's sum, and T becomes T * the chunk's T. `source` and `values` are as
/// for composite().
template <class Executor, class Source, class Values>
status composite_chunk(const Executor& executor, const intervals& samples, const Source& source,
                       const Values& values, const resumable_options& options, const resumable_state& state,
                       const scratch_view& scratch) {
  MARCHKIT_TRY(
      detail::arguments(executor)
          .exactly("state.color", state.color, state.rays(), detail::as_activated(values).raw.channels())
          .result());
  const auto composite_slots = [&](const composite_outputs& part, const scratch_view& rest,
                                   view<float> remaining) {
    return detail::composite_values(executor, samples, source, values, {}, part, rest, remaining);
  };
  return detail::add_chunk<composite_outputs>(executor, samples, composite_slots, options, state, scratch);
}

/// The same without values, for a state without colour.
template <class Executor, class Source>
status composite_chunk(const Executor& executor, const intervals& samples, const Source& source,
                       const resumable_options& options, const resumable_state& state,
                       const scratch_view& scratch) {
  if (state.color.present()) return detail::invalid("state.color", "needs values to composite");
  const auto composite_slots = [&](const composite_outputs& part, const scratch_view& rest,
                                   view<float> remaining) {
    return detail::run_composite<0>(executor, samples, source, detail::any_values<float>{}, {}, part, rest,
                                    remaining);
  };
  return detail::add_chunk<composite_outputs>(executor, samples, composite_slots, options, state, scratch);
}

}  // namespace marchkit
