#pragma once

// Tracking over stored candidates, as a segmented reduction.

#include "../segments/segment_engine.hpp"
#include "ray_tracking.hpp"

namespace marchkit::detail {

/// A stretch of candidates, up to the one that ends the ray if there is one.
struct tracked_stretch {
  attenuation light;
  int candidates = 0, above_majorant = 0;

  friend MARCHKIT_INLINE tracked_stretch operator+(const tracked_stretch& front,
                                                   const tracked_stretch& back) {
    if (front.light.transmittance == 0.0f) return front;
    return {over(front.light, back.light), front.candidates + back.candidates,
            front.above_majorant + back.above_majorant};
  }
};

/// Without draws it is ratio tracking.
template <class T, class Outputs>
struct tracking_operation : segment_operation {
  static_assert(is_real_storage<T>, "marchkit: density must be float, half or bfloat16.");
  static constexpr int resident_warps = 24;

  monoid<tracked_stretch, plus> forward;
  intervals samples;
  view<const T> density;
  view<const float> majorants, draws;
  Outputs out;

  struct data {
    float chances[items];
    packet<float, items> draws;
  };

  template <class Group>
  MARCHKIT_INLINE data load(const Group& /*group*/, nothing& /*shared*/, const tile<items>& at) const {
    const auto densities = load_rows(density, at);
    const auto rates = load_rows(majorants, at);
    data d{{}, load_rows_if_present(draws, at)};
    MARCHKIT_UNROLL
    for (int j = 0; j < items; ++j) d.chances[j] = collision_chance(densities[j], rates[j]);
    return d;
  }
  MARCHKIT_INLINE tracked_stretch forward_term(const data& d, int j) const {
    const float chance = d.chances[j], stopped = d.draws[j] < chance ? 1.0f : 0.0f;
    return {attenuation::of_alpha(draws.present() ? stopped : chance), 1, chance > 1.0f ? 1 : 0};
  }

  MARCHKIT_INLINE void finish(int ray, const tracked_stretch& all) const {
    const bool collides = draws.present() && all.light.transmittance == 0.0f;
    const float t = collides ? samples.t_starts(samples.layout.offset(ray) + all.candidates - 1) : infinity;
    store_tracking(out, ray, {all.light.transmittance, t, all.candidates, all.above_majorant});
  }
};

template <class Executor, class T, class Outputs>
status track_samples(const Executor& executor, const tracking_operation<T, Outputs>& op, bool needs_draws,
                     const scratch_view& scratch) {
  const segments& layout = op.samples.layout;
  arguments check(executor);
  scratch_arena arena;
  check.samples(op.samples, needs_draws)
      .at_least("density", op.density, layout.capacity())
      .at_least("majorants", op.majorants, layout.capacity());
  if (needs_draws) check.at_least("draws", op.draws, layout.capacity());
  check_tracking_outputs(check, op.out, layout.rays());
  // The report must not be cleared for a call that is then refused for its scratch.
  MARCHKIT_TRY(check.scratch(scratch, piece_scratch_bytes(layout, 0), arena).result());
  MARCHKIT_TRY(clear_report(executor, op.out.report));
  return run_segments(executor, check, layout, op, arena.rest());
}

}  // namespace marchkit::detail
