// The gradients that training follows.
#pragma once

#include <marchkit/marchkit.hpp>

#include "examples/train_nerf/field/batch.hpp"

namespace nerf {

/// The squared error of a ray's colour, made linear past 0.1 (Huber's loss).
struct pixel_loss {
  const vec3* target;
  const float* share;         ///< Of the batch's loss.
  const int32_t* whole_rays;  ///< The samples of later rays did not fit.
  float* squared_error;       ///< Negative for a ray that was left out.

  MARCHKIT_INLINE marchkit::ray_result<3> operator()(int ray, const marchkit::ray_result<3>& found) const {
    const vec3 error = vec3{found.color[0], found.color[1], found.color[2]} - target[ray];
    squared_error[ray] = share[ray] > 0 && ray < *whole_rays ? dot(error, error) / 3 : -1;
    marchkit::ray_result<3> gradient;
    for (int c = 0; c < 3; ++c) gradient.color[c] = fminf(fmaxf(error[c], -0.1F), 0.1F) * share[ray] * 2 / 3;
    return gradient;
  }
};

/// Rays crowd together near their camera, so space there would learn fastest and fill with floaters. Scaling
/// by the squared distance evens that out (Philip and Deschaintre 2023).
struct damp_near_samples {
  marchkit::view<const float> t;
  float distance;
  marchkit::sample_gradients<> gradients;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    const float share = fminf(t(i) / distance, 1);
    gradients.source(i) *= share * share;
    for (int c = 0; c < 3; ++c) gradients.values(i, c) *= share * share;
  }
};

}  // namespace nerf
