#pragma once

// Runs an operation along packed rays, by whichever sweep suits the layout.
//
// Invariant: each sample is swept once, and the order in which terms combine depends only on the layout.
// Nothing is atomic, so the same call gives the same bits.

#include "../arguments.hpp"
#include "ray_sweep.hpp"
#include "slice_sweep.hpp"

namespace marchkit::detail {

/// About as many as a large GPU holds at once. Placing more takes longer than their work.
inline constexpr int most_ray_groups = 4096;

/// A group for each ray would waste most of its lanes on these.
constexpr bool has_tiny_rays(const segments& layout) { return layout.capacity() < 16 * layout.rays(); }

/// Whether a group for each ray beats a group for each slice.
constexpr bool suits_ray_sweep(const segments& layout) {
  return layout.rays() <= 32768 && !has_tiny_rays(layout);
}

/// Cuts a layout of at least one ray into slices, and takes room for its long rays if it may have any.
template <class Executor, class Operation>
long_pieces<Operation> plan_pieces(const segments& layout, const Operation& op, bool by_rays,
                                   scratch_arena& arena) {
  using engine = long_pieces<Operation>;
  // Every piece combines the summaries of all the others, which a lone lane does one by one.
  int slices = lesser(slicing::count(layout), Executor::group_size == 1 ? 1024 : int{Operation::most_slices});
  if (by_rays)
    slices = lesser(slices, static_cast<int>(clamp<int64_t>(layout.capacity() / longest_unsplit_ray,
                                                            Operation::fewest_scouts, 4096)));
  engine plan{op, slicing(layout, slices)};
  const bool short_rays = layout.longest_ray() <= longest_unsplit_ray ||
                          (layout.is_dense() && layout.samples_per_ray() <= longest_unsplit_ray);
  if (engine::summarises && Operation::splits_long_rays && !short_rays) {
    plan.pieces = arena.take<long_rays>(slices);
    plan.summaries = arena.take<typename engine::carries>(2 * int64_t{slices});
  }
  return plan;
}

/// For groups of 32 lanes.
template <class Operation>
ray_sweep<Operation> ray_sweep_of(const long_pieces<Operation>& plan) {
  const int bunch_bits = highest_bit(static_cast<uint32_t>((plan.cut.layout.rays() - 1) / 32)) + 1;
  return {plan, plan.pieces != nullptr ? plan.cut.slices : 0, bunch_bits,
          lesser(highest_bit(most_ray_groups) - bunch_bits, 5)};
}

/// The second launch, for the long rays that the first has summarised.
template <class Executor, class Operation>
status sweep_pieces(const Executor& executor, const long_pieces<Operation>& plan, bool by_rays) {
  if (plan.pieces == nullptr) return {};
  const int slices = plan.cut.slices;
  const int groups = greater(
      divide_up(slices, lesser(Executor::group_size, 8)),
      lesser(slices, by_rays ? int{Operation::groups_after_rays} : int{Operation::fewest_second_groups}));
  return executor.for_each_group(groups, slice_sweep<Operation>{plan, groups});
}

/// Runs an operation, if `check` has found nothing wrong with the call's other arguments.
template <class Executor, class Operation>
status run_segments(const Executor& executor, arguments<Executor>& check, const segments& layout,
                    const Operation& op, const scratch_view& scratch = {}) {
  static_assert(stores<Operation> || finishes<Operation>, "An operation needs store() or finish().");
  using engine = long_pieces<Operation>;
  using carries = typename engine::carries;
  constexpr bool may_split = engine::summarises && Operation::splits_long_rays;
  constexpr int64_t value_bytes =
      sizeof(carries) <= 32 ? 0
                            : greater(sizeof(forward_value<Operation>), sizeof(backward_value<Operation>));
  static_assert(sizeof(carries) <= 32 || sizeof(carries) <= value_bytes + 16);
  scratch_arena arena;
  MARCHKIT_TRY(
      check.scratch(scratch, engine::summarises ? piece_scratch_bytes(layout, value_bytes) : 0, arena)
          .result());
  if (layout.rays() == 0) return {};

  // Only whole warps gain from a sweep by rays, so for other groups it is not compiled.
  constexpr bool has_ray_sweep = may_split && Operation::ray_items > 0 && Executor::group_size == 32;
  bool by_rays = false;
  if constexpr (has_ray_sweep) by_rays = suits_ray_sweep(layout) && op.all_tight();
  const engine plan = plan_pieces<Executor>(layout, op, by_rays, arena);
  if (!by_rays) {
    MARCHKIT_TRY(executor.for_each_group(plan.cut.slices, slice_sweep<Operation>{plan, 0}));
  } else if constexpr (has_ray_sweep) {
    const ray_sweep<Operation> sweep = ray_sweep_of(plan);
    MARCHKIT_TRY(executor.for_each_group(sweep.groups(), sweep));
  }
  return sweep_pieces(executor, plan, by_rays);
}

}  // namespace marchkit::detail
