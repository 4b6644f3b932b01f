#pragma once

// Which cells an update visits, and at which points.
//
// The uniform quarter is a stratified sample, and the occupied cells are thinned by systematic sampling over
// their ranks.
//
// Invariant: cells and points depend only on the seed, the update's number and the grid's bits and marks, so
// any kernel on any executor can work them out again.

#include "../../../core/random.hpp"
#include "../packing/prefix_sums.hpp"
#include "cell_points.hpp"
#include "grid_planes.hpp"

namespace marchkit::detail {

/// Counts the occupied cells before each bundle of a level. A group scans a part of a level.
struct occupied_ranks : without_shared_memory {
  static constexpr int most_parts = 128;

  grid_bundling bundling;
  const uint64_t* bricks;
  int part_bundles, parts_per_level;
  int32_t *starts_in_part, *part_totals;

  static int64_t scratch_bytes(const grid_bundling& bundling) {
    return scratch_arena::bytes_for<int32_t>(bundling.bundles) +
           scratch_arena::bytes_for<int32_t>(int64_t{most_parts} * limits::levels);
  }

  occupied_ranks(const grid_planes& planes, scratch_arena& arena)
      : bundling(planes.bundling()),
        bricks(planes.bricks()),
        part_bundles(32 * divide_up(bundling.bundles_per_level, 32 * most_parts)),
        parts_per_level(divide_up(bundling.bundles_per_level, part_bundles)),
        starts_in_part(arena.take<int32_t>(bundling.bundles)),
        part_totals(arena.take<int32_t>(int64_t{most_parts} * limits::levels)) {}

  template <class Executor>
  status count(const Executor& executor) const {
    return executor.for_each_group(int64_t{parts_per_level} * (bundling.bundles / bundling.bundles_per_level),
                                   *this);
  }

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, nothing& /*shared*/, int64_t task) const {
    const int level = static_cast<int>(task) / parts_per_level;
    const int begin = static_cast<int>(task) % parts_per_level * part_bundles;
    const int end = lesser(begin + part_bundles, bundling.bundles_per_level);
    int carry = 0;
    for (int first = begin; first < end; first += Group::size) {
      const int bundle = first + group.rank();
      int own = 0;
      MARCHKIT_UNROLL
      for (int j = 0; j < bundle_bricks; ++j) {
        const int brick = bundle * bundle_bricks + j;
        const uint64_t bits =
            brick < bundling.bricks_per_level ? bricks[level * bundling.bricks_per_level + brick] : 0;
        own += count_bits(static_cast<uint32_t>(bits)) + count_bits(static_cast<uint32_t>(bits >> 32));
      }
      const int through = carry + group_inclusive_scan(group, own);
      if (bundle < end) starts_in_part[level * bundling.bundles_per_level + bundle] = through - own;
      carry = group.shuffle(through, Group::size - 1);
    }
    if (group.rank() == 0) part_totals[task] = carry;
  }

  /// The occupied cells in the first `parts` parts of a level.
  template <class Group>
  MARCHKIT_INLINE int in_parts(const Group& group, int level, int parts) const {
    int sum = 0;
    for (int part = group.rank(); part < parts; part += Group::size)
      sum += part_totals[level * parts_per_level + part];
    return group_reduce(group, sum);
  }
  template <class Group>
  MARCHKIT_INLINE int before(const Group& group, int level, int bundle) const {
    return starts_in_part[bundle] +
           in_parts(group, level, (bundle - level * bundling.bundles_per_level) / part_bundles);
  }
};

inline int occupied_quota(const grid_shape& shape) {
  return static_cast<int>(divide_up<int64_t>(shape.cells_per_level(), 4));
}

struct grid_draw {
  /// A draw picks the centre of one of this many parts of its cell, on each axis.
  static constexpr float point_lattice = 1024.0f;

  grid_planes planes;
  occupied_ranks ranks;
  const uint64_t* updates;
  uint64_t seed, warmup_updates;
  int quota;
  bool coarse_floats;

  template <class State, class Options>
  grid_draw(const State& state, const Options& options, scratch_arena& arena)
      : planes(state),
        ranks(planes, arena),
        updates(state.updates),
        seed(options.seed),
        warmup_updates(static_cast<uint64_t>(divide_up(options.warmup_steps, options.interval))),
        quota(occupied_quota(state.grid.shape())),
        coarse_floats(has_coarse_floats(state.grid.shape(), 0.5f / point_lattice)) {}
};

/// The draws of one bundle, once the ranks are counted. Ask about its planes in order, in every lane.
class bundle_draw {
 public:
  template <class Group>
  MARCHKIT_INLINE bundle_draw(const Group& group, const grid_draw& draw, int bundle)
      : key_(draw.seed, *draw.updates), warming_up_(*draw.updates < draw.warmup_updates) {
    const int level = bundle / draw.ranks.bundling.bundles_per_level;
    const int occupied = draw.ranks.in_parts(group, level, draw.ranks.parts_per_level);
    thinned_ = !warming_up_ && occupied > draw.quota;
    if (!thinned_) return;
    // Every occupied cell adds quota / occupied to a random phase, and is taken when that passes a whole
    // number. So all have the same chance, and at most the quota is taken.
    share_ =
        static_cast<uint32_t>((static_cast<uint64_t>(draw.quota) << 32) / static_cast<uint64_t>(occupied));
    phase_ = static_cast<uint32_t>(key_.bits(level_draws + static_cast<uint64_t>(level))) +
             share_ * static_cast<uint32_t>(draw.ranks.before(group, level, bundle));
  }

  /// The cells to visit, before the invisible ones are left out.
  template <class Group>
  MARCHKIT_INLINE uint32_t chosen(const Group& group, const cell_plane& at, uint32_t occupied) {
    if (warming_up_) return at.inside;
    uint32_t cells = thinned_ ? thin_out(group, occupied) : occupied;
    const auto picks = static_cast<uint32_t>(key_.bits(plane_draws + static_cast<uint64_t>(at.number)));
    MARCHKIT_UNROLL
    for (int bit = 0; bit < plane_cells; bit += 4) cells |= 1u << bit << ((picks >> bit) & 3u);
    return cells & at.inside;
  }

  /// Without `MayBeCoarse`, the kernel saves the registers that nudging takes.
  template <bool MayBeCoarse = true>
  MARCHKIT_INLINE maybe_point point(const grid_draw& draw, const cell_plane& at, int bit) const {
    const grid_geometry& geometry = draw.planes.geometry();
    const auto bits =
        static_cast<int>(key_.bits(static_cast<uint64_t>(draw.planes.linear_index(at, bit))) >> 34);
    const vec3 lattice = to_vec3({bits >> 20, (bits >> 10) & 1023, bits & 1023});
    maybe_point drawn =
        geometry.point_in(at.cell(bit), (lattice + vec3(0.5f)) * (1.0f / grid_draw::point_lattice));
    if (MayBeCoarse && draw.coarse_floats && drawn.valid)
      drawn.point = nudge_into(geometry, at.cell(bit), drawn.point);
    return drawn;
  }

 private:
  static constexpr uint64_t plane_draws = uint64_t{1} << 32, level_draws = uint64_t{2} << 32;

  template <class Group>
  MARCHKIT_INLINE uint32_t thin_out(const Group& group, uint32_t occupied) {
    const uint32_t own = share_ * static_cast<uint32_t>(count_bits(occupied));
    const uint32_t through = phase_ + group_inclusive_scan(group, own);
    phase_ = group.shuffle(through, Group::size - 1);
    uint32_t kept = 0;
    for (uint32_t phase = through - own, left = occupied; left != 0; left &= left - 1) {
      phase += share_;
      if (phase < share_) kept |= left & (0u - left);
    }
    return kept;
  }

  random_key key_;
  bool warming_up_, thinned_ = false;
  uint32_t share_ = 0, phase_ = 0;
};

/// Counts each bundle's points or, once those counts are scanned, writes them.
struct point_lister : without_shared_memory {
  grid_draw draw;
  prefix_sums<kept_count> sums;
  view<float, 3> positions;
  view<int32_t> cells;
  int32_t* count;
  bool writes;

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, nothing& /*shared*/, int64_t task) const {
    const int bundle = static_cast<int>(task);
    bundle_draw draws(group, draw, bundle);
    int next = writes ? static_cast<int>(sums.start(group, bundle)) : 0;
    for (int slot = group.rank(); slot < bundle_planes; slot += Group::size) {
      const cell_plane at = draw.planes.plane(bundle, slot);
      const uint32_t chosen = draws.chosen(group, at, draw.planes.occupied(at)) & draw.planes.visible(at);
      const uint32_t listed = with_points(draws, at, chosen);
      const int through = next + group_inclusive_scan(group, count_bits(listed));
      if (writes) write(draws, at, listed, through - count_bits(listed));
      next = group.shuffle(through, Group::size - 1);
    }
    if (group.rank() != 0) return;
    if (!writes) sums.items[bundle].samples = next;
    if (writes && bundle + 1 == sums.count) *count = next;
  }

 private:
  MARCHKIT_INLINE uint32_t with_points(const bundle_draw& draws, const cell_plane& at,
                                       uint32_t chosen) const {
    if (!draw.planes.geometry().contracted()) return chosen;
    for (uint32_t left = chosen; left != 0; left &= left - 1) {
      if (!draws.point(draw, at, lowest_bit(left)).valid) chosen ^= left & (0u - left);
    }
    return chosen;
  }

  MARCHKIT_INLINE void write(const bundle_draw& draws, const cell_plane& at, uint32_t left, int row) const {
    for (; left != 0 && row < cells.rows(); left &= left - 1, ++row) {
      positions.store3(row, draws.point(draw, at, lowest_bit(left)).point);
      cells(row) = draw.planes.linear_index(at, lowest_bit(left));
    }
  }
};

}  // namespace marchkit::detail
