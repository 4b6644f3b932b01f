#pragma once

/// @file
/// Marching one ray in one thread, inside your own kernel.

#include "detail/step_walk.hpp"

namespace marchkit {
namespace detail {

struct end_of_samples {};

/// Range-for, and nothing else, over anything with bool next(Sample&). The comparison fetches the sample, so
/// that a loop holds one copy of the marcher's code and not two.
template <class Marcher, class Sample = sample>
class sample_iterator {
 public:
  MARCHKIT_INLINE explicit sample_iterator(Marcher& marcher) : marcher_(&marcher) {}
  MARCHKIT_INLINE const Sample& operator*() const { return current_; }
  MARCHKIT_INLINE sample_iterator& operator++() {
    fetched_ = false;
    return *this;
  }
  MARCHKIT_INLINE bool operator!=(end_of_samples /*end*/) {
    if (!fetched_) fetched_ = marcher_->next(current_);
    return fetched_;
  }

 private:
  Marcher* marcher_;
  Sample current_;
  bool fetched_ = false;
};

template <class Grid>
MARCHKIT_INLINE bool is_bounded(const Grid& grid) {
  return is_finite(grid.bounds().size());
}

/// Plans a ray inside a user's kernel, where nobody has checked the options.
template <bool Trims = true, class Grid>
MARCHKIT_INLINE planned_path plan_unchecked(const ray& r, const Grid& grid, const march_options& options,
                                            const stepping& s, int64_t index) {
  if (!validate(options).ok() || (options.start_at_box && !is_bounded(grid))) return {{}, ray_end::invalid};
  return plan_path<Trims>(r, grid, s, options.start_at_box,
                          options.jitter ? options.random.uniform(index) : 0.0f);
}

}  // namespace detail

/// Gives the samples of one ray, one at a time and from near to far. Make it with `march_ray()`, and then use
/// a range-for loop or `next()`.
template <class Grid>
class ray_marcher {
 public:
  /// Takes the arguments of `march_ray()`, and keeps a copy of the grid's view.
  MARCHKIT_INLINE ray_marcher(const ray& r, const Grid& grid, const march_options& options, int64_t index)
      : grid_(grid),
        stepping_(options),
        plan_(detail::plan_unchecked</*Trims=*/false>(r, grid_, options, stepping_, index)),
        jumper_(r.direction, grid_),
        step_(plan_.steps.k_begin),
        allowance_(options.max_samples_per_ray) {}

  /// Writes the next sample to `result`. It returns false once there are no more.
  MARCHKIT_INLINE bool next(sample& result) {
    sample found;
    step_ = find_sample(found);
    if (step_ >= plan_.steps.k_end) return false;
    if (allowance_ == 0) {
      plan_.end = ray_end::sample_cap;
      return false;
    }
    --allowance_;
    ++step_;
    result = found;
    return true;
  }

  /// Why the ray ended. It is final once `next()` has returned false.
  MARCHKIT_INLINE ray_end ending() const { return plan_.end; }

  ///@{
  /// Iterators that serve a range-for loop and nothing else. The loop uses the samples up.
  MARCHKIT_INLINE detail::sample_iterator<ray_marcher> begin() {
    return detail::sample_iterator<ray_marcher>(*this);
  }
  MARCHKIT_INLINE detail::end_of_samples end() const { return {}; }
  ///@}

 private:
  MARCHKIT_INLINE int find_sample(sample& found) const {
    if constexpr (detail::is_same<detail::read_only<Grid>, grid_view>) {
      // The commonest case gets a loop without the others' branches.
      if (stepping_.uniform() && grid_.geometry().is_plain())
        return jumper_.jump_to_sample(plan_.steps, detail::grid_access::as_plain(grid_),
                                      stepping_.as_uniform(), step_, found);
    }
    return detail::pass_to_sample(plan_.steps, grid_, stepping_, jumper_, step_, found);
  }

  detail::read_only<Grid> grid_;
  detail::stepping stepping_;
  detail::planned_path plan_;
  detail::step_jumper jumper_;
  int step_, allowance_;
};

/// Marches one ray in one thread. It gives exactly the samples of `march()`, in batch/march.hpp:
///
///     for (sample s : march_ray(r, grid, options)) optical_depth += fog(s.position) * s.width();
///
/// `grid` is a view, not an owner. `index` is the ray's place in its batch, which picks its jitter. A ray or
/// options that are not valid give no samples, and `ray_end::invalid`.
template <class Grid>
MARCHKIT_INLINE ray_marcher<typename detail::unowned<Grid>::type> march_ray(const ray& r, const Grid& grid,
                                                                            const march_options& options,
                                                                            int64_t index = 0) {
  return {r, detail::unowned<Grid>::of(grid), options, index};
}

}  // namespace marchkit
