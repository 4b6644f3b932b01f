#pragma once

// The checks, scratch and launches that the calls on chunks share.

#include "../../scratch_sizes.hpp"
#include "live_rays.hpp"

namespace marchkit::detail {

constexpr int64_t march_chunk_scratch_bytes(int64_t slots) {
  return march_scratch_bytes(slots) + scratch_arena::bytes_for<int32_t>(slots) +
         scratch_arena::bytes_for<sample_report>(1);
}

constexpr int64_t composite_chunk_scratch_bytes(const segments& chunk, int64_t rays, int channels) {
  return scratch_arena::bytes_for<float>(chunk.rays() * (channels + 3)) +
         greater(segment_scratch_bytes(chunk), ray_retirer::scratch_bytes(rays));
}

template <class Executor>
status check_resumable(const Executor& executor, const resumable_state& state, int64_t slots = 0,
                       const resumable_options& options = {}) {
  const int64_t n = state.rays();
  arguments check(executor);
  check.ray_count("state.live_rays", n).exactly("state.live_rays", state.live_rays, n);
  check.required_pointer("state.live_count", state.live_count);
  check.exactly("state.next_steps", state.next_steps, n)
      .exactly("state.transmittance", state.transmittance, n);
  check.exactly("state.opacity", state.opacity, n).absent_or_exactly("state.color", state.color, n);
  check.absent_or_exactly("state.depth", state.depth, n);
  if (n > 0 && (state.remainders.present() || state.remainders.rows() != 0)) {
    // A channel at a time, since it may have three more than any other array.
    const int channels = color_channels(state) + 3;
    if (state.remainders.channels() != channels)
      check.also(invalid("state.remainders", "has the wrong number of channels", channels,
                         state.remainders.channels()));
    check.exactly("state.remainders", state.remainders.channel(0), n);
  }
  check.require(slots >= 0 && slots <= n, "samples.offsets", "must have between 1 and rays + 1 offsets");
  check.require(!is_nan(options.early_stop_eps), "options.early_stop_eps", "is NaN");
  if (state.color.present()) options.background.check_arguments(check, n, state.color.channels());
  return check.result();
}

/// composite_slots(outputs, scratch, remaining) composites the chunk on its own. `remaining` gets each slot's
/// transmittance, which 1 - opacity would round away.
template <class Outputs, class Executor, class Composite>
status add_chunk(const Executor& executor, const segments& chunk, const Composite& composite_slots,
                 const resumable_options& options, const resumable_state& state,
                 const scratch_view& scratch) {
  const int64_t slots = chunk.rays();
  MARCHKIT_TRY(check_resumable(executor, state, slots, options));
  const int channels = color_channels(state);
  arguments check(executor);
  scratch_arena arena;
  MARCHKIT_TRY(check.layout(chunk).result());
  MARCHKIT_TRY(
      check.scratch(scratch, composite_chunk_scratch_bytes(chunk, state.rays(), channels), arena).result());
  float* const sums = arena.take<float>(slots * (channels + 3));
  const span<float> remaining(sums + 2 * slots, slots);
  Outputs part;
  part.opacity = span<float>(sums, slots);
  if (state.depth.present()) part.depth = span<float>(sums + slots, slots);
  if (channels > 0) part.color = {sums + 3 * slots, slots, channels, channels, 1};
  MARCHKIT_TRY(composite_slots(part, arena.rest(), remaining));
  MARCHKIT_TRY(
      executor.for_each(slots, chunk_merger{state, part.color, remaining, part.opacity, part.depth}));
  return ray_retirer(state, options, arena).run(executor);
}

}  // namespace marchkit::detail
