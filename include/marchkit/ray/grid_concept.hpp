#pragma once

/// @file
/// What a type must have to be marched as a grid, and two special grids.
///
/// A grid is any trivially copyable type with these const members, marked `MARCHKIT_HOST_DEVICE`:
///
/// - `bool occupied(vec3 p)` says whether a step whose midpoint is `p` is a sample.
/// - `box bounds()` gives a box outside which nothing is occupied. It may be `box::unbounded()`.
///
/// Two more members are optional, and only make marching faster:
///
/// - `bool may_be_occupied(vec3 a, vec3 b)` may be false only if no point between `a` and `b` is occupied.
/// - `box occupied_bounds()` gives a box around all that is occupied, which is tighter than `bounds()`.

#include "grid_view.hpp"

namespace marchkit {

/// Stands in for a grid where there is none, so that every step inside `region` is a sample.
struct no_grid {
  box region = box::unbounded();  ///< By default all of space, where only a ray's own bounds limit it.

  /// Gives the region.
  MARCHKIT_INLINE box bounds() const { return region; }
  /// Whether `p` is finite and in the region.
  MARCHKIT_INLINE bool occupied(vec3 p) const { return region.contains(p) && detail::is_finite(p); }
};

/// Several scenes or time steps in one batch: ray `i` marches `grids[indices[i]]`. Both arrays are in the
/// executor's memory.
template <class Grid = grid_view>
struct grid_per_ray {
  span<const Grid> grids;  ///< [scenes] The grids, as views. They must be valid, which is not checked.
  /// [rays] The grid of each ray. A ray whose index is out of range counts as invalid.
  view<const int32_t> indices;
};

namespace detail {

template <class Grid>
inline constexpr bool is_owner = __is_base_of(memory_owner, Grid);

/// Refuses an owner in one sentence. It then stands in for its view, so that no other error follows.
template <class Grid, bool = is_owner<Grid>>
struct unowned {
  using type = Grid;
  MARCHKIT_INLINE static const Grid& of(const Grid& grid) { return grid; }
};
template <class Grid>
struct unowned<Grid, true> {
  static_assert(never<Grid>, "marchkit: a call for one ray takes the grid's view, so pass grid.view().");
  using type = grid_view;
  MARCHKIT_INLINE static grid_view of(const Grid& /*grid*/) { return {}; }
};

/// The fast paths know only grid_view, and a grid that is not const gives a mutable view.
template <class Grid>
using read_only = conditional<is_same<Grid, mutable_grid_view>, grid_view, typename unowned<Grid>::type>;

template <class Grid, class = void>
inline constexpr bool is_grid = false;
template <class Grid>
inline constexpr bool is_grid<Grid, void_t<decltype(declval<const Grid&>().occupied(vec3())),
                                           decltype(box(declval<const Grid&>().bounds()))>> = true;

template <class Grid, class = void>
inline constexpr bool can_skip = false;
template <class Grid>
inline constexpr bool
    can_skip<Grid, void_t<decltype(declval<const Grid&>().may_be_occupied(vec3(), vec3()))>> = true;

template <class Grid, class = void>
inline constexpr bool knows_occupied_bounds = false;
template <class Grid>
inline constexpr bool
    knows_occupied_bounds<Grid, void_t<decltype(declval<const Grid&>().occupied_bounds())>> = true;

template <class Grid, class = void>
inline constexpr bool has_geometry = false;
template <class Grid>
inline constexpr bool has_geometry<Grid, void_t<decltype(grid_geometry(declval<const Grid&>().geometry()))>> =
    true;

template <class Grid>
MARCHKIT_INLINE box tightest_bounds(const Grid& grid) {
  if constexpr (knows_occupied_bounds<Grid>) {
    return grid.occupied_bounds();
  } else {
    return grid.bounds();
  }
}

/// A grid_view with one level and no contraction, which is marched with even steps. A kernel over it has none
/// of the other cases' branches or registers.
struct plain_grid {
  grid_view grid;
};

template <class Grid>
MARCHKIT_INLINE bool has_grid_for(const Grid& /*grid*/, int /*ray*/) {
  return true;
}
template <class Grid>
MARCHKIT_INLINE bool has_grid_for(const grid_per_ray<Grid>& set, int ray) {
  return set.indices(ray) >= 0 && set.indices(ray) < set.grids.size();
}

template <class Grid>
MARCHKIT_INLINE const Grid& grid_for(const Grid& grid, int /*ray*/) {
  return grid;  // NOLINT(bugprone-return-const-ref-from-parameter): the grid outlives the kernel
}
MARCHKIT_INLINE grid_view grid_for(const plain_grid& plain_one, int /*ray*/) {
  return grid_access::as_plain(plain_one.grid);
}
template <class Grid>
MARCHKIT_INLINE const Grid& grid_for(const grid_per_ray<Grid>& set, int ray) {
  return set.grids[set.indices(ray)];
}

}  // namespace detail
}  // namespace marchkit
