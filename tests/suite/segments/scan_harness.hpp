#pragma once

// Sums and products with their gradients, in float64 and on a backend.

#include <marchkit/batch/scan_backward.hpp>

#include "tests/support/packed_rays.hpp"

namespace testing {

inline reals scanned(const ray_shape& shape, const reals& x, bool product, bool inclusive) {
  reals result(x.size());
  double running = 0;
  shape.each_sample([&](int ray, int i) {
    if (i == shape.offsets[ray]) running = product ? 1 : 0;
    const double next = product ? running * x[i] : running + x[i];
    result[i] = inclusive ? next : running;
    running = next;
  });
  return result;
}

inline reals scan_gradient(const ray_shape& shape, const reals& x, const reals& grad, bool product,
                           bool inclusive) {
  const reals before = scanned(shape, x, product, false);
  reals result(x.size());
  for (int ray = 0; ray < shape.rays(); ++ray) {
    double by_running = 0;
    for (int i = shape.offsets[ray + 1] - 1; i >= shape.offsets[ray]; --i) {
      by_running += inclusive ? grad[i] : 0;
      result[i] = product ? by_running * before[i] : by_running;
      by_running = by_running * (product ? x[i] : 1) + (inclusive ? 0 : grad[i]);
    }
  }
  return result;
}

/// The scan and its gradient. With `in_place`, each overwrites its input.
template <class Executor>
std::pair<reals, reals> run_scan(const backend<Executor>& on, const ray_shape& shape, const reals& x,
                                 const reals& grad, bool product, bool inclusive, bool in_place = false) {
  device_rays rays(on, shape);
  auto values = upload_as(on, x), upstream = upload_as(on, grad);
  auto output = rays.per_sample(), grad_values = rays.per_sample();
  auto& y = in_place ? values : output;
  auto& dx = in_place ? upstream : grad_values;
  const auto& ex = on.executor;
  const mk::segments layout = rays.samples;
  on.run([&] {
    if (product) {
      MARCHKIT_TRY(inclusive
                       ? mk::inclusive_product_backward(ex, layout, values, upstream, dx, rays.scratch)
                       : mk::exclusive_product_backward(ex, layout, values, upstream, dx, rays.scratch));
      return inclusive ? mk::inclusive_product(ex, layout, values, y, rays.scratch)
                       : mk::exclusive_product(ex, layout, values, y, rays.scratch);
    }
    MARCHKIT_TRY(inclusive ? mk::inclusive_sum_backward(ex, layout, upstream, dx, rays.scratch)
                           : mk::exclusive_sum_backward(ex, layout, upstream, dx, rays.scratch));
    return inclusive ? mk::inclusive_sum(ex, layout, values, y, rays.scratch)
                     : mk::exclusive_sum(ex, layout, values, y, rays.scratch);
  });
  if (in_place) return {download(y), download(dx)};
  return {rays.written(y), rays.written(dx)};
}

}  // namespace testing
