#pragma once

/// @file
/// An occupancy grid that owns its memory.

#include "../batch/grid.hpp"
#include "buffer.hpp"

namespace marchkit {

/// Owns a grid with one bit for each cell, which says whether marching takes samples there. Pass it wherever
/// a grid is wanted, and pass `view()` to your own kernels. Its constructors throw `marchkit::error` on
/// failure.
template <class Executor>
class occupancy_grid : detail::memory_owner {
 public:
  /// Allocates a grid whose cells are all occupied or all empty, as `state` says.
  occupancy_grid(Executor executor, const grid_shape& shape, occupancy state)
      : occupancy_grid(executor, shape) {
    check(fill_grid(executor, state, view()));
  }

  /// Allocates a grid, and fills it from `bool predicate(vec3)` as `build_grid_where()` does.
  template <class Predicate>
  occupancy_grid(Executor executor, const grid_shape& shape, const Predicate& predicate)
      : occupancy_grid(executor, shape) {
    check(build_grid_where(executor, predicate, view()));
  }

  /// Where the cells lie.
  const grid_shape& shape() const { return shape_; }
  ///@{
  /// A view of the grid, which a kernel can take by value. It is valid as long as the owner's memory is.
  mutable_grid_view view() { return {shape_, words_}; }
  grid_view view() const { return {shape_, words_}; }
  ///@}
  ///@{
  /// Lets the owner stand for its `view()` in a call.
  operator mutable_grid_view() { return view(); }
  operator grid_view() const { return view(); }
  operator grid_view() { return view(); }
  ///@}

 private:
  occupancy_grid(Executor executor, const grid_shape& shape) : shape_(shape), words_(executor) {
    check(validate(shape));
    words_.resize(grid_words(shape));
  }

  grid_shape shape_;
  buffer<uint64_t, Executor> words_;
};

}  // namespace marchkit
