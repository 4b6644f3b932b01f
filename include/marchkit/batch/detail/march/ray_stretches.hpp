#pragma once

// Shares each ray's walk among neighbouring lanes, so that a small batch still fills a GPU.
//
// A walk can start at any time, so a ray is cut at times, into stretches that cross about equally many
// planes. A lane owns the intervals that start after its stretch begins and no later than it ends.
//
// Invariant: the stretches of a ray ascend and touch, so every interval has one owner.

#include "../../../group/scan.hpp"
#include "../../../ray/march_cells.hpp"
#include "../grid/grid_arguments.hpp"
#include "../lane_teams.hpp"

namespace marchkit::detail {

/// As many as fit without spilling.
template <class Grid>
inline constexpr int walking_warps = is_same<Grid, plain_grid> ? 32 : (is_grid_per_ray<Grid> ? 16 : 24);

/// A ray's first stretch is from minus infinity, and its last to infinity.
struct stretch {
  float from = -infinity, to = infinity;

  template <class Walk>
  MARCHKIT_INLINE bool goes_on(const Walk& walk) const {
    return walk.goes_on() && walk.remaining().t_enter <= to;
  }
  MARCHKIT_INLINE bool owns(float t_start) const { return t_start > from; }
};

/// Where a walk's stretches meet. A cascade's cells grow with the distance from its centre, so there the cuts
/// are even in a logarithm of that: a float's bits, which ascend exactly.
class stretch_cuts {
 public:
  MARCHKIT_INLINE stretch_cuts(const ray& r, const grid_shape& shape, hit walked, int count)
      : walked_(walked), count_(count), graded_(shape.levels > 1) {
    if (!graded_) return;
    const vec3 offset = shape.bounds.center() - r.origin;
    nearest_ = divide_roughly(dot(offset, r.direction), dot(r.direction, r.direction));
    const float distance =
        fmaxf(0.5f * max_norm(shape.bounds.size()), max_norm(r.direction * nearest_ - offset));
    octave_ = divide_roughly(0.5f * distance, max_norm(r.direction));
    first_ = octaves_to(walked.t_enter);
    each_ = (octaves_to(walked.t_exit) - first_) >> highest_bit(static_cast<uint32_t>(count));
  }

  MARCHKIT_INLINE stretch operator[](int i) const {
    return {i == 0 ? -infinity : cut(i), i + 1 == count_ ? infinity : cut(i + 1)};
  }

 private:
  static constexpr int bits_of_one = 0x3f800000;

  MARCHKIT_INLINE int octaves_to(float t) const {
    const int octaves =
        bit_cast<int>(1.0f + fminf(fabsf(divide_roughly(t - nearest_, octave_)), 1e6f)) - bits_of_one;
    return t < nearest_ ? -octaves : octaves;
  }

  MARCHKIT_INLINE float cut(int i) const {
    float t = fma_exact(
        multiply_exact(static_cast<float>(i), power_of_two(-highest_bit(static_cast<uint32_t>(count_)))),
        walked_.t_exit - walked_.t_enter, walked_.t_enter);
    if (graded_) {
      const int at = first_ + i * greater(each_, 0);
      const float spans = bit_cast<float>(bits_of_one + (at < 0 ? -at : at)) - 1.0f;
      t = fma_exact(at < 0 ? -spans : spans, fabsf(octave_), nearest_);
    }
    return fminf(fmaxf(t, walked_.t_enter), walked_.t_exit);
  }

  hit walked_;
  int count_;
  bool graded_;
  float nearest_ = 0.0f, octave_ = 0.0f;
  int first_ = 0, each_ = 0;
};

/// The rays of a batch, with a team for each.
template <class Grid>
struct shared_rays {
  using scene = plain<decltype(grid_for(declval<const Grid&>(), 0))>;
  using walk = cell_walk<walked_grid<scene>>;

  ray_batch rays;
  Grid grid;
  lane_teams<> teams;

  /// Or -1.
  template <class Group>
  MARCHKIT_INLINE int ray_of(const Group& group, int task) const {
    const int ray = task * teams.count(Group::size) + teams.index(group);
    return ray < static_cast<int>(rays.size()) ? ray : -1;
  }

  /// Whether walk_of() may be called.
  MARCHKIT_INLINE bool has_walk(int ray) const {
    return ray >= 0 && rays.enabled(ray) && has_grid_for(grid, ray);
  }
  MARCHKIT_INLINE walk walk_of(int ray) const { return {rays[ray], as_walked(grid_for(grid, ray))}; }

  /// Moves a ray's walk to the start of this lane's stretch. Neighbours agree on a cut by the same
  /// arithmetic.
  template <class Group>
  MARCHKIT_INLINE stretch start_own_stretch(const Group& group, walk& cells) const {
    if (Group::size == 1 || teams.size() == 1 || !cells.goes_on()) return {};
    const stretch own =
        stretch_cuts(cells.followed(), cells.shape(), cells.remaining(), teams.size())[teams.rank(group)];
    cells.start_from(own.from);
    return own;
  }
};

}  // namespace marchkit::detail
