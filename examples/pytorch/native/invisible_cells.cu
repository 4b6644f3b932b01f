#include <marchkit/batch/invisible_cells.hpp>

#include "examples/pytorch/native/scene_words.hpp"

namespace native {

/// From rows of 16 floats: the focal lengths, the principal point and a 3x4 pose with OpenCV's axes.
struct camera_reader {
  const float* numbers;
  int width, height;
  mk::camera* cameras;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    const float* const row = numbers + 16 * i;
    cameras[i] = {width,
                  height,
                  row[0],
                  row[1],
                  row[2],
                  row[3],
                  mk::pose::from_matrix(row + 4, mk::camera_axes::opencv)};
  }
};

template <class Executor>
mk::status mark_invisible_cells(const Executor& executor, const mk::density_grid_view& state,
                                const float* numbers, int64_t count, int width, int height, float near_plane,
                                void* memory, int64_t bytes) {
  mk::detail::scratch_arena arena(memory, bytes);
  auto* const cameras = arena.take<mk::camera>(count);
  MARCHKIT_TRY(executor.for_each(count, camera_reader{numbers, width, height, cameras}));
  return mk::mark_invisible_cells(executor, {cameras, count}, {near_plane, mk::sight_rule::one_point}, state,
                                  arena.rest());
}

}  // namespace native

MARCHKIT_TORCH_EXPORT(mark_invisible_cells)
