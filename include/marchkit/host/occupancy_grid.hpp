#pragma once

#include "../batch/grid.hpp"
#include "buffer.hpp"

namespace marchkit {

/// Owns a bit-packed grid. Pass it wherever a grid is wanted, and view() to your own kernels.
template <class Executor>
class occupancy_grid : detail::memory_owner {
 public:
  occupancy_grid(Executor executor, const grid_shape& shape, occupancy state)
      : occupancy_grid(executor, shape) {
    check(fill_grid(executor, state, view()));
  }

  /// From a predicate, as build_grid_where().
  template <class Predicate>
  occupancy_grid(Executor executor, const grid_shape& shape, const Predicate& predicate)
      : occupancy_grid(executor, shape) {
    check(build_grid_where(executor, predicate, view()));
  }

  const grid_shape& shape() const { return shape_; }
  mutable_grid_view view() { return {shape_, words_}; }
  grid_view view() const { return {shape_, words_}; }
  operator mutable_grid_view() { return view(); }
  operator grid_view() const { return view(); }
  operator grid_view() { return view(); }

 private:
  occupancy_grid(Executor executor, const grid_shape& shape) : shape_(shape), words_(executor) {
    check(validate(shape));
    words_.resize(grid_words(shape));
  }

  grid_shape shape_;
  buffer<uint64_t, Executor> words_;
};

}  // namespace marchkit
