#pragma once

// Maps between s and t, with a group for each ray.

#include "../../../ray/spacing.hpp"
#include "bin_arguments.hpp"

namespace marchkit::detail {

template <class Executor, class Along>
void check_spacing(arguments<Executor>& check, const Along& along, int64_t rays) {
  const spacing& f = along.function;
  check.require(f.kind >= spacing_kind::uniform && f.kind <= spacing_kind::power, "spacing.kind",
                "is not a spacing_kind");
  check.require(is_finite(f.knee) && f.knee > 0.0f, "spacing.knee", "must be positive and finite");
  check.require(is_finite(f.power), "spacing.power", "must be finite")
      .require(is_finite(f.scale) && f.scale > 0.0f, "spacing.scale", "must be positive and finite");
  check.each_ray("spacing.t_min", along.t_min, rays).each_ray("spacing.t_max", along.t_max, rays);
  check.require(
      along.t_min.is_array() || f.allows_t_min(along.t_min[0]), "spacing.t_min",
      "must be finite, and positive for a disparity or logarithmic spacing, or not negative for a power");
  check.require(along.t_max.is_array() || f.allows_t_max(along.t_max[0]), "spacing.t_max",
                "must be a number, and finite for a uniform or logarithmic spacing or a power of 0 or more");
  check.require(along.t_min.is_array() || along.t_max.is_array() || along.t_min[0] < along.t_max[0],
                "spacing.t_max", "must be above t_min");
}

template <class Along>
struct spacing_pass : without_shared_memory {
  ray_values input;
  Along along;
  view<float> output;
  bool to_t;

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, nothing& /*shared*/, int64_t ray) const {
    const ray_rows rows(input.layout, ray);
    const spacing_map map = along[ray];
    for (int i = rows.first + group.rank(); i < rows.first + rows.count; i += Group::size)
      output(i) = to_t ? map.to_t(input.values(i)) : map.to_s(input.values(i));
  }
};

template <class Along, class Executor>
status run_spacing(const Executor& executor, const spacing_pass<Along>& pass) {
  arguments check(executor);
  check_values(check, pass.to_t ? "s" : "t", pass.input);
  check_spacing(check, pass.along, pass.input.layout.rays());
  MARCHKIT_TRY(check.at_least(pass.to_t ? "t" : "s", pass.output, pass.input.layout.capacity()).result());
  return executor.for_each_group(pass.input.layout.rays(), pass);
}

}  // namespace marchkit::detail
