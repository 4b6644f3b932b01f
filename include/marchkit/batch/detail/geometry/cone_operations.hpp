#pragma once

// Gaussians and six points for packed samples. The engine finds each sample's ray. The lanes then take the
// results in turn, so that neighbouring lanes write neighbouring rows.

#include "../../../ray/cone.hpp"
#include "sample_points.hpp"

namespace marchkit::detail {

template <class Options>
struct sampled_cones {
  ray_batch rays;
  per_ray<float> radii;
  intervals samples;
  Options options;

  template <class Executor>
  void check_arguments(arguments<Executor>& check) const {
    check_sampled_rays<float>(check, rays, samples);
    check.each_ray("radii", radii, rays.size())
        .require(radii.is_array() || (is_finite(radii[0]) && radii[0] >= 0.0f), "radii",
                 "must be finite and not negative")
        .random(options.random);
    if (options.contracted) check.also(validate(options.map, "options.map.bounds"));
  }

  MARCHKIT_INLINE ray axis(int index) const {
    return {rays.origins.load3(index), rays.directions.load3(index)};
  }
};

template <int Samples>
struct tile_rays {
  int of_sample[Samples];
};

struct cone_operation : segment_operation {
  static constexpr bool needs_rays = true;
  static constexpr int resident_warps = 24;
  template <int Lanes>
  using shared = tile_rays<items * Lanes>;

  /// Calls write(sample, its ray, j) for each j below Results and each of a tile's samples.
  template <int Results, class Group, class Write>
  MARCHKIT_INLINE static void each_result(const Group& group, shared<Group::size>& memory,
                                          const tile<items>& at, const Write& write) {
    const int slot = group.rank() * items, origin = at.first - slot;
    group.sync();
    MARCHKIT_UNROLL
    for (int j = 0; j < items; ++j) memory.of_sample[slot + j] = at.rays[j];
    group.sync();
    MARCHKIT_NO_UNROLL
    for (int i = group.rank(); i < (at.end - at.begin) * Results; i += Group::size) {
      const int row = at.begin + i / Results;
      write(row, memory.of_sample[row - origin], i % Results);
    }
  }

  template <class Group, class Memory>
  MARCHKIT_INLINE nothing load(const Group& /*group*/, Memory& /*memory*/, const tile<items>& /*at*/) const {
    return {};
  }
};

template <class Options, class Outputs>
struct gaussian_operation : cone_operation {
  sampled_cones<Options> in;
  Outputs out;

  template <class Group, class Unused>
  MARCHKIT_INLINE void store(const Group& group, shared<Group::size>& memory, const tile<items>& at,
                             nothing /*data*/, const Unused& /*before*/, const Unused& /*after*/) const {
    each_result<1>(group, memory, at, [&](int row, int ray, int /*j*/) {
      gaussian found =
          cone_gaussian(in.axis(ray), in.radii[ray], in.samples.t_starts(row), in.samples.t_ends(row));
      if (in.options.contracted) found = contract_gaussian(in.options.map, found);
      const vec3(&rows)[3] = found.covariance;
      if (out.means.present()) out.means.store3(row, found.mean);
      if (out.variances.present()) out.variances.store3(row, {rows[0].x, rows[1].y, rows[2].z});
      if (!out.covariances.present()) return;
      MARCHKIT_UNROLL
      for (int c = 0; c < 9; ++c) out.covariances(row, c) = rows[c / 3][c % 3];
    });
  }
};

template <class Options, class Outputs>
struct cone_point_operation : cone_operation {
  sampled_cones<Options> in;
  Outputs out;

  template <class Group, class Unused>
  MARCHKIT_INLINE void store(const Group& group, shared<Group::size>& memory, const tile<items>& at,
                             nothing /*data*/, const Unused& /*before*/, const Unused& /*after*/) const {
    each_result<points_per_cone>(group, memory, at, [&](int row, int ray, int j) {
      const int place = row - in.samples.layout.offset(ray);
      const cone_pattern pattern =
          in.options.jitter
              ? cone_pattern::drawn(
                    random_key(in.options.random.bits(ray), 0).bits(static_cast<uint32_t>(place)))
              : cone_pattern::alternating(place);
      blurred_point found = cone_point(in.axis(ray), in.radii[ray], in.samples.t_starts(row),
                                       in.samples.t_ends(row), j, pattern);
      if (in.options.contracted) found = contract_point(in.options.map, found);
      const int64_t result = int64_t{points_per_cone} * row + j;
      if (out.positions.present()) out.positions.store3(result, found.position);
      if (out.deviations.present()) out.deviations(result) = found.deviation;
    });
  }
};

}  // namespace marchkit::detail
