// The gradients that training follows.
#pragma once

#include <marchkit/marchkit.hpp>

#include "examples/train_nerf/field/batch.hpp"

namespace nerf {

/// The mean over rays and channels of the squared error, made linear past 0.1 (Huber's loss), plus a multiple
/// of the mean distortion. Rays that are not live, or whose samples did not fit, are left out.
struct pixel_loss {
  const int32_t *live_rays, *whole_rays;
  const vec3 *color, *target;
  float distortion_weight;
  vec3* grad_color;
  float* grad_distortion;
  float* squared_error;  ///< Negative for a ray that was left out.

  MARCHKIT_INLINE void operator()(int64_t i) const {
    const int32_t rays = *live_rays < *whole_rays ? *live_rays : *whole_rays;
    const float share = i < rays ? 1 / static_cast<float>(rays) : 0;
    const vec3 error = color[i] - target[i];
    grad_color[i] = vec3{limit(error.x), limit(error.y), limit(error.z)} * (2 * share / 3);
    grad_distortion[i] = distortion_weight * share;
    squared_error[i] = i < rays ? dot(error, error) / 3 : -1;
  }

  MARCHKIT_INLINE static float limit(float error) { return fminf(fmaxf(error, -0.1F), 0.1F); }
};

/// Rays crowd together near their camera, so space there would learn fastest and fill with floaters. Scaling
/// by the squared distance evens that out (Philip and Deschaintre 2023).
struct damp_near_samples {
  marchkit::view<const float> t;
  float distance;
  float *grad_density, *grad_rgb;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    const float share = fminf(t(i) / distance, 1);
    grad_density[i] *= share * share;
    for (int c = 0; c < 3; ++c) grad_rgb[3 * i + c] *= share * share;
  }
};

}  // namespace nerf
