#include <marchkit/batch/contract.hpp>
#include <marchkit/batch/grid.hpp>
#include <marchkit/batch/lens.hpp>
#include <marchkit/batch/rays.hpp>

#include "examples/pytorch/native/scene_words.hpp"

namespace native {

template <class Executor>
mk::status intersect_boxes(const Executor& executor, const mk::ray_batch& rays, const mk::box* boxes,
                           int64_t count, float* t_enter, float* t_exit, uint8_t* hit) {
  const int64_t n = rays.size() * count;
  return mk::intersect_boxes(executor, rays, {boxes, count},
                             {rows(t_enter, n), rows(t_exit, n), rows(hit, n)});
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
  const mk::lens_array lenses{fisheye ? mk::lens_model::fisheye : mk::lens_model::radial_tangential,
                              {coefficients, n, count, stride, 1}};
  return mk::undistort_points(executor, lenses, rows<2>(points, n), {tolerance, iterations},
                              rows<2>(output, n), {});
}

}  // namespace native

MARCHKIT_TORCH_EXPORT(intersect_boxes)
MARCHKIT_TORCH_EXPORT(contract)
MARCHKIT_TORCH_EXPORT(locate_points)
MARCHKIT_TORCH_EXPORT(undistort)
