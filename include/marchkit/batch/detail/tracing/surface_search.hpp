#pragma once

// Surfaces of a field, with a thread for each ray.

#include "../../../ray/find_surface.hpp"
#include "../grid/grid_arguments.hpp"
#include "field_arguments.hpp"

namespace marchkit::detail {

template <class Grid, class Field, class Options, class Outputs>
struct surface_search {
  ray_batch rays;
  Grid grid;
  Field field;
  Options options;
  Outputs out;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    const surface_hit found = rays.enabled(i) ? search(static_cast<int>(i)) : surface_hit{};
    if (out.t.present()) out.t(i) = found.t;
    if (out.evaluations.present()) out.evaluations(i) = found.evaluations;
    if (out.ending.present()) out.ending(i) = found.ending;
  }

 private:
  MARCHKIT_INLINE surface_hit search(int i) const {
    if (!has_grid_for(grid, i)) return {infinity, 0, ray_end::invalid};
    if constexpr (is_same<Options, surface_options>) {
      return marchkit::find_surface(rays[i], grid_for(grid, i), field, options, i);
    } else {
      return marchkit::sphere_trace(rays[i], grid_for(grid, i), field, options, i);
    }
  }
};

template <class Executor, class Grid, class Field, class Options, class Outputs>
status search_surfaces(const Executor& executor, arguments<Executor>& check,
                       const surface_search<Grid, Field, Options, Outputs>& task) {
  require_point_field<Executor, Field>();
  const int64_t n = task.rays.size();
  check.also(validate(task.options))
      .absent_or_exactly("output.t", task.out.t, n)
      .absent_or_exactly("output.evaluations", task.out.evaluations, n);
  MARCHKIT_TRY(check.absent_or_exactly("output.ending", task.out.ending, n).result());
  return executor.for_each(n, task);
}

}  // namespace marchkit::detail
