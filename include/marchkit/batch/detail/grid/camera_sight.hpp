#pragma once

// Bounds on what a camera sees and on where a cell lies, such that a few plane tests can only err towards
// "seen".

#include "../../../exec/executor.hpp"
#include "../../../group/scan.hpp"
#include "../../../ray/camera.hpp"
#include "../../../ray/grid_geometry.hpp"

namespace marchkit::detail {

/// The points origin + s * p, for p in a box and s in a range. The box and the range may be endless.
struct cell_region {
  vec3 origin;
  box points;
  float least_scale = 1.0f, most_scale = 1.0f;
  bool exists = true;

  /// Holds the part of a cell between two fractions.
  MARCHKIT_INLINE static cell_region of(const grid_shape& shape, const grid_cell& cell, vec3 from, vec3 to) {
    const vec3 size = to_vec3(shape.resolution), corner = to_vec3(cell.index), slack(1e-6f);
    const vec3 lo = (corner + from) / size - slack, hi = (corner + to) / size + slack;
    const box bounds = shape.level_bounds(cell.level);
    const vec3 half = bounds.size() * 0.5f;
    if (shape.contraction == contraction_kind::box)
      return {bounds.lo, {lo * bounds.size(), hi * bounds.size()}};
    if (shape.contraction == contraction_kind::tanh)
      return {bounds.center(), {logit(lo) * half, logit(hi) * half}};
    const box w{lo * 4.0f - vec3(2.0f), hi * 4.0f - vec3(2.0f)};
    const vec3 inner = upper(upper(w.lo, -w.hi), vec3()), outer = upper(-w.lo, w.hi);
    const bool round = shape.contraction == contraction_kind::sphere;
    const float least = round ? length(inner) : max_norm(inner),
                most = round ? length(outer) : max_norm(outer);
    return {bounds.center(), {w.lo * half, w.hi * half}, expansion(least), expansion(most), least < 2.0f};
  }

  /// The most that dot(normal, x - from) can be.
  MARCHKIT_INLINE float extent(vec3 normal, vec3 from) const {
    float along = 0.0f;
    MARCHKIT_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (normal[axis] != 0.0f)
        along += normal[axis] * (normal[axis] > 0.0f ? points.hi[axis] : points.lo[axis]);
    }
    const float rounding = 1e-6f * dot(absolute(normal), absolute(origin) + absolute(from));
    return dot(normal, origin - from) + along * (along > 0.0f ? most_scale : least_scale) + rounding;
  }

 private:
  MARCHKIT_INLINE static float logit(float u) {
    if (u <= 0.0f) return -infinity;
    return u < 1.0f ? logf(u / (1.0f - u)) : infinity;
  }
  MARCHKIT_INLINE static vec3 logit(vec3 u) { return {logit(u.x), logit(u.y), logit(u.z)}; }
  /// |v| / |w| where |w| = norm.
  MARCHKIT_INLINE static float expansion(float norm) {
    const float m = fmaxf(norm, 1.0f);
    return m < 2.0f ? 1.0f / (m * (2.0f - m)) : infinity;
  }
};

/// A pyramid at the camera that holds all that it sees or, for a very wide lens, only what it does not.
struct camera_sight {
  vec3 apex, forward;
  vec3 sides[4];  ///< Normals that point into the pyramid.
  bool blind_side;

  MARCHKIT_INLINE bool may_see(const cell_region& region) const {
    if (!region.exists) return false;
    if (blind_side) {
      bool leaves = false;
      for (const vec3& side : sides) leaves = leaves || !(region.extent(-side, apex) < 0.0f);
      return leaves;
    }
    bool enters = !(region.extent(forward, apex) < 0.0f);
    for (const vec3& side : sides) enters = enters && !(region.extent(side, apex) < 0.0f);
    return enters;
  }
};

/// A group finds the sight of a camera.
struct sight_finder : without_shared_memory {
  const camera* cameras;
  camera_sight* sights;

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, nothing& /*shared*/, int64_t i) const {
    const camera& eye = cameras[i];
    outline seen = group_reduce(group, trace_border(group, eye), outline::join{});
    if (seen.folded) {
      seen.angle =
          group_reduce(group, outline{box::empty(), fold_angle(group, eye.lens)}, outline::join{}).angle;
      seen.slopes = square(seen.angle);
    }
    if (group.rank() != 0) return;
    const bool blind_side = seen.angle > widest_angle && eye.lens.model == lens_model::fisheye;
    const bool half_space = seen.angle > widest_angle && eye.lens.model != lens_model::none && !blind_side;
    // The largest square pyramid inside the cone behind the camera that it cannot see.
    const box slopes =
        blind_side ? square(clamp(half_turn - seen.angle, 0.0f, widest_angle), 0.7f) : seen.slopes;
    const float ahead = blind_side ? -1.0f : 1.0f, keep = half_space ? 0.0f : 1.0f;
    const auto side = [&](float x, float y, float slope) {
      return normal_in_world(eye.to_world, {keep * x, keep * y, half_space ? 1.0f : ahead * slope});
    };
    sights[i] = {eye.to_world.position,
                 normal_in_world(eye.to_world, {0.0f, 0.0f, 1.0f}),
                 {side(1.0f, 0.0f, -slopes.lo.x), side(-1.0f, 0.0f, slopes.hi.x),
                  side(0.0f, 1.0f, -slopes.lo.y), side(0.0f, -1.0f, slopes.hi.y)},
                 blind_side};
  }

 private:
  static constexpr float widest_angle = 1.5f;

  /// Bounds on (right, down) over forward, and on the angle from the axis.
  struct outline {
    box slopes = box::empty();
    float angle = 0.0f;
    bool folded = false;  ///< The lens has no inverse somewhere on the image's border.

    struct join {
      MARCHKIT_INLINE outline operator()(const outline& a, const outline& b) const {
        return {{lower(a.slopes.lo, b.slopes.lo), upper(a.slopes.hi, b.slopes.hi)},
                fmaxf(a.angle, b.angle),
                a.folded || b.folded};
      }
    };
  };

  MARCHKIT_INLINE static box square(float angle, float scale = 1.0f) {
    const vec3 slope(scale * sinf(angle) / cosf(angle));
    return {-slope, slope};
  }
  MARCHKIT_INLINE static float angle_of(vec3 direction) {
    return atan2f(length({direction.x, direction.y, 0.0f}), direction.z);
  }
  MARCHKIT_INLINE static vec3 normal_in_world(const pose& to_world, vec3 normal) {
    return {dot(normal, to_world.from_world({1.0f, 0.0f, 0.0f})),
            dot(normal, to_world.from_world({0.0f, 1.0f, 0.0f})),
            dot(normal, to_world.from_world({0.0f, 0.0f, 1.0f}))};
  }

  /// Follows the image's border in short pieces. A lens can bend each by less than its own length.
  template <class Group>
  MARCHKIT_INLINE static outline trace_border(const Group& group, const camera& eye) {
    constexpr int pieces = 256;
    const float bend = eye.lens.model == lens_model::none ? 0.0f : 1.0f;
    outline seen;
    MARCHKIT_NO_UNROLL
    for (int piece = group.rank(); piece < 4 * pieces; piece += Group::size) {
      const int side = piece / pieces;
      outline ends;
      float least_angle = infinity;
      MARCHKIT_NO_UNROLL
      for (int end = 0; end < 2; ++end) {
        const float along = static_cast<float>(piece % pieces + end) / pieces,
                    across = side % 2 == 0 ? 0.0f : 1.0f;
        const float x = static_cast<float>(eye.width) * (side < 2 ? along : across);
        const float y = static_cast<float>(eye.height) * (side < 2 ? across : along);
        const vec3 d = eye.lens.unproject((x - eye.center_x) / eye.focal_x, (y - eye.center_y) / eye.focal_y);
        const vec3 slope = d / fmaxf(d.z, 1e-3f);
        ends = outline::join{}(ends, {{slope, slope}, angle_of(d), d == vec3()});
        least_angle = fminf(least_angle, angle_of(d));
      }
      const vec3 margin(bend * max_norm(ends.slopes.size()) + 1e-5f * max_norm(ends.slopes.hi));
      seen = outline::join{}(seen, {{ends.slopes.lo - margin, ends.slopes.hi + margin},
                                    2.0f * ends.angle - least_angle + 1e-3f,
                                    ends.folded});
    }
    return seen;
  }

  /// An angle from the axis beyond which the lens images nothing.
  template <class Group>
  MARCHKIT_INLINE static float fold_angle(const Group& group, const lens& optics) {
    constexpr int rings = 128, spokes = 16;
    constexpr float ring_step = half_turn / rings;
    float widest = 0.0f;
    MARCHKIT_NO_UNROLL
    for (int probe = group.rank(); probe < rings * spokes; probe += Group::size) {
      const int ring = probe / spokes;
      const float angle = static_cast<float>(ring) * ring_step;
      const float turn = static_cast<float>(probe % spokes) * (2.0f * half_turn / spokes);
      if (optics.project({sinf(angle) * cosf(turn), sinf(angle) * sinf(turn), cosf(angle)}).valid)
        widest = angle;
    }
    return widest + 2.0f * ring_step;
  }
};

}  // namespace marchkit::detail
