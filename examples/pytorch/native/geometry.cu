#include <marchkit/batch/contract.hpp>
#include <marchkit/batch/grid.hpp>
#include <marchkit/batch/lens.hpp>
#include <marchkit/batch/rays.hpp>

#include "scene_words.hpp"

namespace native {

template <class Executor>
mk::status intersect_boxes(const Executor& executor, const mk::ray_batch& rays, const mk::box* boxes,
                           int64_t count, float* t_enter, float* t_exit, uint8_t* hit) {
  const int64_t n = rays.size() * count;
  mk::hit_outputs output;
  output.t_enter = rows(t_enter, n);
  output.t_exit = rows(t_exit, n);
  output.hit = rows(hit, n);
  return mk::intersect_boxes(executor, rays, {boxes, count}, output);
}

template <class Executor>
mk::status contract(const Executor& executor, const mk::contraction& map, bool inverse, int64_t n,
                    const float* points, float* output) {
  return inverse ? mk::contract_inverse(executor, map, rows<3>(points, n), rows<3>(output, n))
                 : mk::contract(executor, map, rows<3>(points, n), rows<3>(output, n));
}

template <class Executor>
mk::status locate_points(const Executor& executor, const mk::grid_shape& shape, int64_t n,
                         const float* points, int32_t* cells) {
  return mk::locate_points(executor, shape, rows<3>(points, n), rows(cells, n));
}

/// A `stride` of 0 gives every point the same lens.
template <class Executor>
mk::status undistort(const Executor& executor, bool fisheye, const float* coefficients, int count,
                     int64_t stride, float tolerance, int iterations, int64_t n, const float* points,
                     float* output) {
  mk::lens_array lenses;
  lenses.model = fisheye ? mk::lens_model::fisheye : mk::lens_model::radial_tangential;
  lenses.coefficients = {coefficients, n, count, stride, 1};
  mk::undistort_options options;
  options.tolerance = tolerance;
  options.max_iterations = iterations;
  return mk::undistort_points(executor, lenses, rows<2>(points, n), options, rows<2>(output, n), {});
}

}  // namespace native

MARCHKIT_TORCH_EXPORT(intersect_boxes)
MARCHKIT_TORCH_EXPORT(contract)
MARCHKIT_TORCH_EXPORT(locate_points)
MARCHKIT_TORCH_EXPORT(undistort)
