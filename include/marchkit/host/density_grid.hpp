#pragma once

/// @file
/// An occupancy grid that owns its memory and follows a field as that is trained.

#include "../batch/grid_update.hpp"
#include "occupancy_grid.hpp"

namespace marchkit {

/// The whole state of a `density_grid`, in host memory, for you to save and load. The arrays are in the
/// interchange layout, which is [levels, x, y, z].
struct grid_checkpoint {
  static constexpr uint32_t current_version = 1;  ///< The version of the format that this release writes.

  uint32_t version = current_version;  ///< Save it too. A version that is unknown is refused.
  grid_shape shape;           ///< Where the cells lie. Only a grid with the same cells can restore it.
  std::vector<float> values;  ///< [cells] Each cell's opacity per step, which is neither negative nor NaN.
  ///@{
  /// [cells] Whether each cell is marked as invisible, and whether it is occupied. Any byte but 0 means that
  /// it is.
  std::vector<uint8_t> invisible, occupied;
  ///@}
  uint64_t updates = 0;  ///< How many updates the grid has had.
  float mean = 0.0f;     ///< The mean of the values at the last update.
};

/// Owns an occupancy grid, with the state that its updates keep. Pass it wherever a grid or a
/// `density_grid_view` is wanted, and pass `view()` to your own kernels. Its members throw `marchkit::error`
/// on failure.
template <class Executor>
class density_grid : detail::memory_owner {
 public:
  /// Allocates a grid that has had no update, as `reset_grid()` leaves it. `start` says whether its cells
  /// begin occupied or empty.
  density_grid(Executor executor, const grid_shape& shape, occupancy start)
      : grid_(executor, shape, start),
        values_(executor, shape.cells()),
        invisible_(executor, shape.cells()),
        updates_(executor, 1),
        mean_(executor, 1) {
    check(reset_grid(executor, start, state()));
  }

  /// Where the cells lie.
  const grid_shape& shape() const { return grid_.shape(); }
  /// [cells] Each cell's opacity per step, in the interchange layout.
  const buffer<float, Executor>& values() const { return values_; }
  /// [cells] A byte for each cell, which is not 0 if the cell is marked as invisible.
  const buffer<uint8_t, Executor>& invisible() const { return invisible_; }
  /// Points to the mean of the values as of the last update. It is in the executor's memory, for
  /// `visibility_options::alpha_threshold_cap`.
  const float* mean() const { return mean_.data(); }

  /// A view of the grid and its state, as the calls that update a grid take it.
  density_grid_view state() { return {grid_.view(), values_, invisible_, updates_.data(), mean_.data()}; }
  ///@{
  /// A view of the occupancy bits alone, which a kernel can take by value.
  mutable_grid_view view() { return grid_.view(); }
  grid_view view() const { return grid_.view(); }
  ///@}
  /// Lets the owner stand for its `state()` in a call.
  operator density_grid_view() { return state(); }
  ///@{
  /// Lets the owner stand for its `view()` in a call.
  operator mutable_grid_view() { return view(); }
  operator grid_view() const { return view(); }
  operator grid_view() { return view(); }
  ///@}

  /// Copies the whole state to the host. It waits for the executor.
  grid_checkpoint checkpoint() const {
    buffer<uint8_t, Executor> cells(values_.executor(), shape().cells());
    check(export_grid(values_.executor(), view(), cells));
    return {grid_checkpoint::current_version,
            shape(),
            values_.to_host(),
            invisible_.to_host(),
            cells.to_host(),
            updates_.read(0),
            mean_.read(0)};
  }

  /// Continues from a checkpoint of the same shape, in the same memory, so views stay valid. A checkpoint
  /// that is refused changes nothing. It waits for the executor.
  void restore(const grid_checkpoint& saved) {
    check(detail::check_density_grid(values_.executor(), state()));
    check(fits(saved));
    const Executor& executor = values_.executor();
    const buffer<uint8_t, Executor> cells(executor, saved.occupied);
    check(build_grid(executor, cells, view()));
    values_.assign(saved.values);
    invisible_.assign(saved.invisible);
    updates_.assign({&saved.updates, 1});
    mean_.assign({&saved.mean, 1});
  }

 private:
  status fits(const grid_checkpoint& saved) const {
    if (saved.version != grid_checkpoint::current_version)
      return detail::invalid("checkpoint.version", "is unknown", grid_checkpoint::current_version,
                             saved.version);
    const grid_shape &own = shape(), &other = saved.shape;
    const auto cells = static_cast<size_t>(own.cells());
    const char* const uneven = "must have an element for each cell";
    detail::arguments verify(values_.executor());
    verify.require(detail::same_cells(own, other), "checkpoint.shape", "differs from the grid's");
    verify.require(saved.values.size() == cells, "checkpoint.values", uneven);
    verify.require(saved.invisible.size() == cells, "checkpoint.invisible", uneven);
    verify.require(saved.occupied.size() == cells, "checkpoint.occupied", uneven);
    for (const float value : saved.values)
      verify.require(!detail::is_nan(value) && value >= 0.0f, "checkpoint.values",
                     "holds a negative value or NaN");
    return verify.result();
  }

  occupancy_grid<Executor> grid_;
  buffer<float, Executor> values_;
  buffer<uint8_t, Executor> invisible_;
  buffer<uint64_t, Executor> updates_;
  buffer<float, Executor> mean_;
};

}  // namespace marchkit
