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

/// Whether a group for each ray beats a group for each slice: with few rays, unless they are all tiny.
constexpr bool suits_ray_sweep(const segments& layout) {
  return layout.rays() <= 32768 && layout.capacity() >= 16 * layout.rays();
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
  // Every piece combines the summaries of all the others, which a lone lane does one by one.
  int slices = lesser(slicing::count(layout), Executor::group_size == 1 ? 1024 : int{Operation::most_slices});
  if (by_rays)
    slices =
        lesser(slices, static_cast<int>(clamp<int64_t>(layout.capacity() / longest_unsplit_ray, 256, 4096)));
  engine shared_part{op, slicing(layout, slices)};
  const bool short_rays = layout.longest_ray() <= longest_unsplit_ray ||
                          (layout.is_dense() && layout.samples_per_ray() <= longest_unsplit_ray);
  const bool splits = may_split && !short_rays;
  if (splits) {
    shared_part.pieces = arena.take<long_rays>(slices);
    shared_part.summaries = arena.take<carries>(2 * int64_t{slices});
  }
  if (!by_rays) {
    MARCHKIT_TRY(executor.for_each_group(slices, slice_sweep<Operation>{shared_part, 0}));
  } else if constexpr (has_ray_sweep) {
    const int bunch_bits = highest_bit(static_cast<uint32_t>((layout.rays() - 1) / Executor::group_size)) + 1;
    const int turn_bits = lesser(highest_bit(most_ray_groups) - bunch_bits, 5);
    const ray_sweep<Operation> sweep{shared_part, splits ? slices : 0, bunch_bits, turn_bits};
    MARCHKIT_TRY(executor.for_each_group(sweep.groups(), sweep));
  }
  if (!splits) return {};
  const int groups = greater(divide_up(slices, lesser(Executor::group_size, 8)),
                             lesser(slices, by_rays ? 1024 : int{Operation::fewest_second_groups}));
  return executor.for_each_group(groups, slice_sweep<Operation>{shared_part, groups});
}

}  // namespace marchkit::detail
