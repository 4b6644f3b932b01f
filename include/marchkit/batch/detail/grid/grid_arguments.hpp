#pragma once

#include "../../../ray/detail/cell_walk.hpp"
#include "../../../ray/grid_concept.hpp"
#include "../../../ray/march.hpp"
#include "../arguments.hpp"

namespace marchkit::detail {

template <class Grid, class = void>
inline constexpr bool owns_a_grid = false;
template <class Grid>
inline constexpr bool owns_a_grid<Grid, void_t<decltype(grid_view(declval<const Grid&>().view()))>> = true;

/// What a kernel gets for a grid argument. Owners and mutable views become a grid_view, so that all three
/// share their kernels, and a bare shape becomes a full grid.
template <class Grid>
auto readable_grid(const Grid& grid) {
  if constexpr (owns_a_grid<Grid>) {
    return grid_view(grid.view());
  } else {
    return as_walked(grid);
  }
}

template <class Grid>
inline constexpr bool is_grid_per_ray = false;
template <class Grid>
inline constexpr bool is_grid_per_ray<grid_per_ray<Grid>> = true;

/// A grid may check itself: `template <class Arguments> void check_arguments(Arguments&) const`.
template <class Grid, class Arguments, class = void>
inline constexpr bool checks_itself = false;
template <class Grid, class Arguments>
inline constexpr bool checks_itself<
    Grid, Arguments, void_t<decltype(declval<const Grid&>().check_arguments(declval<Arguments&>()))>> = true;

template <class Executor, class Grid>
void check_grid(arguments<Executor>& check, const Grid& grid, int64_t rays = 0) {
  if constexpr (is_grid_per_ray<Grid>) {
    check.exactly("grid.indices", grid.indices, rays).pointer("grid.grids", grid.grids.data());
    check.require(rays == 0 || (grid.grids.data() != nullptr && grid.grids.size() > 0), "grid.grids",
                  "is missing or empty");
  } else {
    static_assert(is_grid<Grid>,
                  "marchkit: a grid needs the members bool occupied(vec3) const and box bounds() const.");
    static_assert(std::is_trivially_copy_constructible_v<Grid>,
                  "marchkit: a grid must be trivially copyable.");
    Executor::template require_grid<Grid, vec3>();
    if constexpr (has_geometry<Grid>) check.also(validate(grid.geometry().shape()));
    if constexpr (is_same<Grid, grid_view>) {
      check.require(grid.words().data() != nullptr, "grid.words",
                    "is missing, as in a grid that was moved from");
      check.at_least("grid.words", grid.words(), grid_words(grid.shape()));
    }
    if constexpr (is_same<Grid, no_grid>) {
      const box b = grid.region;
      check.require(b.lo.x < b.hi.x && b.lo.y < b.hi.y && b.lo.z < b.hi.z, "grid.region",
                    "must have lo < hi on every axis");
    }
    if constexpr (checks_itself<Grid, arguments<Executor>>) grid.check_arguments(check);
  }
}

template <class Executor>
status check_grid(const Executor& executor, const grid_view& grid) {
  arguments check(executor);
  check_grid(check, grid);
  return check.result();
}

inline bool same_cells(const grid_shape& a, const grid_shape& b) {
  return a.bounds.lo == b.bounds.lo && a.bounds.hi == b.bounds.hi && a.resolution == b.resolution &&
         a.levels == b.levels && a.contraction == b.contraction;
}

template <class Executor, class State>
status check_density_grid(const Executor& executor, const State& state) {
  MARCHKIT_TRY(check_grid(executor, state.view()));
  const int64_t cells = state.grid.shape().cells();
  arguments check(executor);
  check.exactly("state.values", state.values, cells)
      .absent_or_exactly("state.invisible", state.invisible, cells);
  check.required_pointer("state.updates", state.updates);
  check.required_pointer("state.mean", state.mean);
  return check.result();
}

/// Whether the host can see that a grid is contracted or endless. A user's bounds() may read device memory.
template <class Grid>
bool is_visibly_unbounded(const Grid& grid) {
  if constexpr (has_geometry<Grid>) {
    return grid.geometry().contracted();
  } else if constexpr (is_same<Grid, no_grid>) {
    return !is_bounded(grid);
  } else {
    return false;
  }
}

/// Gives run(grid), with a plain_grid in its place where it is one and the caller's other arguments allow.
template <class Grid, class Run>
status with_simplest_grid(const Grid& grid, [[maybe_unused]] bool allowed, Run run) {
  if constexpr (is_same<Grid, grid_view>) {
    if (allowed && grid.geometry().is_plain()) return run(plain_grid{grid});
  }
  return run(grid);
}

template <class Executor, class Grid>
void check_cell_walk(arguments<Executor>& check, const ray_batch& rays, const Grid& grid) {
  check_grid(check.rays(rays), grid, rays.size());
  check.require(!is_visibly_unbounded(grid), "grid", "must not be contracted in cell mode");
}

}  // namespace marchkit::detail
