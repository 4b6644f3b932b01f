#pragma once

#include "../../../ray/grid_concept.hpp"
#include "../../../ray/march.hpp"
#include "../arguments.hpp"

namespace marchkit::detail {

template <class Grid, class = void>
inline constexpr bool owns_a_grid = false;
template <class Grid>
inline constexpr bool owns_a_grid<Grid, void_t<decltype(grid_view(declval<const Grid&>().view()))>> = true;

/// What a kernel gets for a grid argument. Owners and mutable views become a grid_view, so that all three
/// share their kernels.
template <class Grid>
auto readable_grid(const Grid& grid) {
  if constexpr (owns_a_grid<Grid>) {
    return grid_view(grid.view());
  } else if constexpr (is_same<Grid, mutable_grid_view>) {
    return grid_view(grid);
  } else {
    return grid;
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
    if constexpr (is_same<Grid, grid_view>)
      check.at_least("grid.words", grid.words(), grid_words(grid.shape()));
    if constexpr (is_same<Grid, no_grid>) {
      const box b = grid.region;
      check.require(b.lo.x < b.hi.x && b.lo.y < b.hi.y && b.lo.z < b.hi.z, "grid.region",
                    "must have lo < hi on every axis");
    }
    if constexpr (checks_itself<Grid, arguments<Executor>>) grid.check_arguments(check);
  }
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

template <class Executor, class Grid>
void check_marching(arguments<Executor>& check, const ray_batch& rays, const Grid& grid,
                    const march_options& options) {
  check_grid(check.rays(rays), grid, rays.size());
  check.also(validate(options)).random(options.random);
  check.require(!options.start_at_box || !is_visibly_unbounded(grid), "options.start_at_box",
                "needs a grid that is bounded and not contracted");
}

/// How many rays a group takes: few enough that a training batch still fills a large GPU.
inline int rays_per_task(int64_t rays, int most) {
  int size = 1;
  while (size < most && rays >= int64_t{8192} * size) size *= 2;
  return size;
}

/// A batch of rays with its grid and options, as the kernels see it.
template <class Grid>
struct marching_task {
  ray_batch rays;
  Grid grid;
  stepping steps;
  random_stream random;
  int sample_cap;
  bool start_at_box, jitter;

  marching_task(const ray_batch& batch, const Grid& scene, const march_options& options)
      : rays(batch),
        grid(scene),
        steps(options),
        random(options.random),
        sample_cap(options.max_samples_per_ray),
        start_at_box(options.start_at_box),
        jitter(options.jitter) {}

  MARCHKIT_INLINE planned_path plan(int ray_index) const {
    if (!rays.enabled(ray_index)) return {};
    if (!has_grid_for(grid, ray_index)) return {{}, ray_end::invalid};
    const auto& scene = grid_for(grid, ray_index);
    if (start_at_box && !is_bounded(scene)) return {{}, ray_end::invalid};
    return plan_path(rays[ray_index], scene, steps, start_at_box, jitter ? random.uniform(ray_index) : 0.0f);
  }
};

}  // namespace marchkit::detail
