#pragma once

// Checks of the types in core/bins.hpp.

#include "../../../core/bins.hpp"
#include "../arguments.hpp"
#include "../ray_rows.hpp"

namespace marchkit::detail {

template <class Executor>
void check_rays(arguments<Executor>& check, const char* name, const segments& layout, int64_t rays) {
  check.sample_count(name, layout.capacity()).layout(layout, name);
  if (layout.rays() != rays) check.also(invalid(name, "has the wrong number of rays", rays, layout.rays()));
}

template <class Executor>
void check_values(arguments<Executor>& check, const char* name, const ray_values& input, int64_t rays) {
  check_rays(check, name, input.layout, rays);
  check.at_least(name, input.values, input.layout.capacity());
}
template <class Executor>
void check_values(arguments<Executor>& check, const char* name, const ray_values& input) {
  check_values(check, name, input, input.layout.rays());
}

/// Values that must ascend on each ray.
template <class Executor>
void check_edges(arguments<Executor>& check, const char* name, const ray_values& input, int64_t rays) {
  check_values(check, name, input, rays);
  check.ascending(name, input.layout, input.values);
}

template <class Executor>
void check_edge_layout(arguments<Executor>& check, const char* name, const bin_layout& layout) {
  check_rays(check, name, layout.edges, layout.bins.rays());
  const int64_t needed = layout.bins.samples_per_ray() + 1, given = layout.edges.samples_per_ray();
  if (layout.bins.rays() > 0 && layout.bins.is_dense() && layout.edges.is_dense() && given != needed)
    check.also(invalid(name, "must have one more edge than bins on each ray", needed, given));
}

template <class Executor>
void check_bin_layout(arguments<Executor>& check, const bin_layout& layout) {
  check.layout(layout.bins, "layout.bins");
  check_edge_layout(check, "layout.edges", layout);
}

template <class Executor>
void check_bins(arguments<Executor>& check, const ray_bins& out, int64_t rays) {
  const segments& bins = out.layout.bins;
  check_rays(check, "output.layout.bins", bins, rays);
  check.require(rays == 0 || bins.samples_per_ray() != 0, "output.layout.bins",
                "must have a bin on each ray");
  check.absent_or_at_least("output.t_starts", out.t_starts, bins.capacity())
      .absent_or_at_least("output.t_ends", out.t_ends, bins.capacity())
      .absent_or_at_least("output.centers", out.centers, bins.capacity());
  if (out.edges.data() == nullptr && out.edges.empty()) return;
  check_edge_layout(check, "output.layout.edges", out.layout);
  check.at_least("output.edges", out.edges, out.layout.edges.capacity());
}

}  // namespace marchkit::detail
