#pragma once

#include "../batch/grid_update.hpp"
#include "occupancy_grid.hpp"

namespace marchkit {

/// A density_grid's whole state in host memory. The arrays are in the interchange layout.
struct grid_checkpoint {
  static constexpr uint32_t current_version = 1;

  uint32_t version = current_version;
  grid_shape shape;
  std::vector<float> values;
  std::vector<uint8_t> invisible, occupied;
  uint64_t updates = 0;
  float mean = 0.0f;
};

/// Owns a grid with the state of its updates. Pass it wherever a grid or a density_grid_view is wanted, and
/// view() to your own kernels.
template <class Executor>
class density_grid : detail::memory_owner {
 public:
  density_grid(Executor executor, const grid_shape& shape, occupancy start)
      : grid_(executor, shape, start),
        values_(executor, shape.cells()),
        invisible_(executor, shape.cells()),
        updates_(executor, 1),
        mean_(executor, 1) {
    check(reset_grid(executor, start, state()));
  }

  const grid_shape& shape() const { return grid_.shape(); }
  const buffer<float, Executor>& values() const { return values_; }
  const buffer<uint8_t, Executor>& invisible() const { return invisible_; }
  /// In the executor's memory, for visibility_options::alpha_threshold_cap.
  const float* mean() const { return mean_.data(); }

  density_grid_view state() { return {grid_.view(), values_, invisible_, updates_.data(), mean_.data()}; }
  mutable_grid_view view() { return grid_.view(); }
  grid_view view() const { return grid_.view(); }
  operator density_grid_view() { return state(); }
  operator mutable_grid_view() { return view(); }
  operator grid_view() const { return view(); }
  operator grid_view() { return view(); }

  /// Waits for the executor.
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

  /// Continues from a checkpoint of the same shape, in the same memory. One that is refused changes nothing.
  /// Waits for the executor.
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
