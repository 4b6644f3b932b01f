#pragma once

/// @file
/// Renders with a batched network a chunk of samples at a time, so that opaque rays stop early.
///
/// Call `start_rays()`. Then, until `*live_count` is 0, repeat `march_chunk()`, your network and
/// `composite_chunk()`. No call makes the host wait, and a round with no live rays changes nothing.

#include "composite.hpp"
#include "detail/march/chunks.hpp"
#include "march.hpp"

namespace marchkit {

/// Returns the bytes of scratch for `march_chunk()`, `composite_chunk()` and `retire_rays()`.
///
/// @param rays The number of rays in the state. The result serves any number of slots.
/// @param capacity The capacity of a chunk's samples, over all rays.
/// @param channels The channels of the state's colour.
constexpr int64_t resumable_scratch_bytes(int64_t rays, int64_t capacity, int channels = 3) {
  return detail::greater(
      detail::march_chunk_scratch_bytes(rays),
      detail::composite_chunk_scratch_bytes(segments::packed({nullptr, rays + 1}, capacity), rays, channels));
}

/// Makes every ray live and at its start, with transmittance 1 and sums of 0. Then, until `*state.live_count`
/// is 0, repeat `march_chunk()`, your network and `composite_chunk()`.
///
/// @param state The arrays to set.
///
/// It needs no scratch. With no rays, the live count becomes 0.
template <class Executor>
status start_rays(const Executor& executor, const resumable_state& state) {
  MARCHKIT_TRY(detail::check_resumable(executor, state));
  return executor.for_each(detail::greater<int64_t>(state.rays(), 1), detail::ray_starter{state});
}

/// Marches the next chunk of samples of each live ray, and moves those rays on.
///
/// The output's offsets are by slot, where slot `i` holds the `i`-th live ray. Its ray indices, and the
/// writer's, name the rays themselves. While the rays, the grid and the other options stay the same, a ray's
/// chunks are exactly its samples in `march()`.
///
/// @param rays All of the state's rays, live or not.
/// @param grid Any grid that `march()` takes.
/// @param options As for `march()`, but `max_samples_per_ray` is the size of a ray's chunk. That must be from
///   1 to the output's capacity, and may change from round to round.
/// @param state Says which rays are live, and where each goes on.
/// @param output A `packed_samples` or a `sample_buffer` with [slots + 1] offsets, for any number of slots up
///   to that of the rays. Live rays that get no slot, or whose chunk does not fit, wait for a later round.
/// @param writer As for `march()`.
///
/// The scratch is `resumable_scratch_bytes(rays, capacity, channels)`. No output may overlap an input or the
/// state. With no live rays, every slot is empty and the state does not change.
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
  const bool chunk_fits = options.max_samples_per_ray <= samples.capacity() || state.rays() == 0;
  check.require(options.max_samples_per_ray >= 1 && chunk_fits, "options.max_samples_per_ray",
                "is the size of a chunk, and must be between 1 and the capacity");
  MARCHKIT_TRY(check.scratch(scratch, detail::march_chunk_scratch_bytes(slots), arena).result());
  const detail::live_selection selection{state, arena.take<int32_t>(slots)};
  if (samples.report == nullptr) samples.report = arena.take<sample_report>(1);
  MARCHKIT_TRY(detail::march_selected<true>(executor, rays, detail::readable_grid(grid), options, selection,
                                            slots, samples, writer, arena.rest()));
  return executor.for_each(slots, detail::ray_advancer{selection, samples.report});
}

/// Marches a chunk without a writer.
///
/// @param rays,grid,options,state,output As in the overload with a writer.
///
/// The scratch, overlap and empty input are as in that overload.
template <class Executor, class Grid, class Output = packed_samples>
status march_chunk(const Executor& executor, const ray_batch& rays, const Grid& grid,
                   const march_options& options, const resumable_state& state, Output&& output,
                   const scratch_view& scratch) {
  return march_chunk(executor, rays, grid, options, state, output, detail::nothing{}, scratch);
}

/// Takes the rays that have no samples left, or are opaque, out of the live list. It adds
/// `transmittance * background` to their colour. `composite_chunk()` ends with this, so call it only after
/// your own compositing.
///
/// @param options When a ray counts as opaque, and the background.
/// @param state The batch, which changes in place.
///
/// The scratch is `resumable_scratch_bytes(rays, capacity, channels)`. The background must not overlap the
/// state. With no live rays, nothing changes.
template <class Executor>
status retire_rays(const Executor& executor, const resumable_options& options, const resumable_state& state,
                   const scratch_view& scratch) {
  MARCHKIT_TRY(detail::check_resumable(executor, state, 0, options));
  detail::arguments check(executor);
  detail::scratch_arena arena;
  MARCHKIT_TRY(check.scratch(scratch, detail::ray_retirer::scratch_bytes(state.rays()), arena).result());
  return detail::ray_retirer(state, options, arena).run(executor);
}

/// Composites a chunk's samples behind the picture so far, and then calls `retire_rays()`. With `T` as the
/// ray's transmittance, each sum becomes `sum + T * chunk's sum`, and `T` becomes `T * chunk's T`.
///
/// @param samples The samples of the last `march_chunk()`, pruned or not.
/// @param source [samples] `from_density(array)` or `from_alpha(array)`.
/// @param values [samples, channels] As for `composite()`, with the channels of `state.color`.
/// @param options When a ray counts as opaque, and the background.
/// @param state The batch, which changes in place. It must have a colour.
///
/// The scratch is `resumable_scratch_bytes(rays, capacity, channels)`. The state must not overlap an input. A
/// ray with no samples at all retires with the background. With no live rays, nothing changes.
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

/// Composites a chunk without values, for a state without a colour.
///
/// @param state The batch, which changes in place. Its `color` must be left out.
/// @param samples,source,options As in the overload with values.
///
/// The scratch, overlap and empty input are as in that overload.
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
