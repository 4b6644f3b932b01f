#include <marchkit/batch/invisible_cells.hpp>

#include "scene_words.hpp"

namespace native {

/// From rows of 16 floats: the focal lengths, the principal point and a 3x4 pose with OpenCV's axes.
struct camera_reader {
  const float* numbers;
  int width, height;
  mk::camera* cameras;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    const float* const row = numbers + 16 * i;
    mk::camera camera;
    camera.width = width;
    camera.height = height;
    camera.focal_x = row[0];
    camera.focal_y = row[1];
    camera.center_x = row[2];
    camera.center_y = row[3];
    camera.to_world = mk::pose::from_matrix(row + 4, mk::camera_axes::opencv);
    cameras[i] = camera;
  }
};

constexpr int64_t camera_array_bytes(int64_t count) { return count * int64_t{sizeof(mk::camera)}; }

/// The memory, which PyTorch has aligned, holds the cameras and then the call's own scratch.
template <class Executor>
mk::status mark_invisible_cells(const Executor& executor, const mk::density_grid_view& state,
                                const float* numbers, int64_t count, int width, int height, float near_plane,
                                mk::camera* cameras, int64_t bytes) {
  const mk::scratch_view scratch(cameras + count, bytes - camera_array_bytes(count));
  MARCHKIT_TRY(executor.for_each(count, camera_reader{numbers, width, height, cameras}));
  mk::invisible_cell_options options;
  options.near_plane = near_plane;
  options.rule = mk::sight_rule::one_point;
  return mk::mark_invisible_cells(executor, {cameras, count}, options, state, scratch);
}

}  // namespace native

MARCHKIT_TORCH_EXPORT(mark_invisible_cells)

MARCHKIT_TORCH_API int64_t marchkit_camera_bytes(int64_t cameras) {
  return native::camera_array_bytes(cameras) + marchkit::invisible_cell_scratch_bytes(cameras);
}
