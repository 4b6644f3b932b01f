// Makes batches of rays: through random pixels of the training images, or through a run of one camera's.
#pragma once

#include "examples/train_nerf/album.hpp"
#include "examples/train_nerf/settings.hpp"

namespace nerf {

struct ray_arrays {
  vec3 *origins, *directions;
  uint8_t* mask;

  MARCHKIT_INLINE void store(int64_t i, const marchkit::camera& camera, int pixel, bool live) const {
    const int row = pixel / camera.width, column = pixel % camera.width;
    const marchkit::ray r =
        camera.ray_through(static_cast<float>(column) + 0.5F, static_cast<float>(row) + 0.5F);
    origins[i] = r.origin;
    directions[i] = r.direction;
    mask[i] = live ? 1 : 0;
  }
};

/// Each ray takes one of a few random pixels, with a chance that follows the error there. Samples then go
/// where there is most to learn, and a smaller share of the loss makes up for most of the bias.
struct random_pixels {
  static constexpr int candidates = 8, draws = 2 * candidates + 3;

  span<const album_page> pages;
  marchkit::random_stream random;
  const int32_t* live_rays;
  pixel_choice choice;
  float distortion;
  ray_arrays rays;
  vec3 *background, *target;
  float *share, *distortion_share, **errors;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    int64_t draw = draws * i;
    const album_page* chosen = pages.data();
    int pixel = 0;
    float interest = 0, total = 0;
    for (int k = 0; k < candidates && i < *live_rays; ++k) {
      const uint64_t bits = random.bits(draw++);
      const album_page& page = pages[static_cast<uint32_t>(bits >> 32) % static_cast<uint32_t>(pages.size())];
      const auto at =
          static_cast<int>(static_cast<uint32_t>(bits) % static_cast<uint32_t>(page.camera.pixels()));
      if (page.mask != nullptr && page.mask[at] == 0) continue;
      const float own = *page.error_at(at) + choice.error_floor;
      total += own;
      if (random.uniform(draw++) * total >= own) continue;
      chosen = &page;
      pixel = at;
      interest = own;
    }
    rays.store(i, chosen->camera, pixel, interest > 0);
    errors[i] = chosen->error_at(pixel);
    share[i] = interest > 0
                   ? powf(total / (candidates * interest), choice.correction) / static_cast<float>(*live_rays)
                   : 0;
    distortion_share[i] = distortion * share[i];
    // Against a background that keeps changing, the field can match a pixel only with the right opacity.
    background[i] = {random.uniform(draw), random.uniform(draw + 1), random.uniform(draw + 2)};
    target[i] = chosen->texels[pixel].over(background[i]);
  }
};

/// Where two threads meet in a tile, one of their errors is lost, which does no harm.
struct remember_errors {
  span<const float> squared_errors;
  float* const* errors;
  int64_t threads;

  MARCHKIT_INLINE void operator()(int64_t first) const {
    for (int64_t i = first; i < squared_errors.size(); i += threads) {
      if (squared_errors[i] >= 0) *errors[i] += 0.25F * (fminf(sqrtf(squared_errors[i]), 0.1F) - *errors[i]);
    }
  }
};

struct pixel_run {
  marchkit::camera camera;
  int first, count;
  ray_arrays rays;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    rays.store(i, camera, i < count ? first + static_cast<int>(i) : first, i < count);
  }
};

/// A batch always has `size` rays, and its mask says which are live. So the launches never change.
template <class Executor>
class ray_source {
 public:
  ray_source(const Executor& ex, int size)
      : background(ex, size),
        target(ex, size),
        share(ex, size),
        distortion_share(ex, size),
        ex_(ex),
        rays_(ex, size),
        mask_(ex, size),
        errors_(ex, size) {}

  /// Also fills the arrays below.
  marchkit::ray_batch draw(const album<Executor>& images, const settings& config,
                           const marchkit::random_stream& random, const int32_t* live_rays) {
    return fill(random_pixels{images.pages(), random, live_rays, config.pixels, config.distortion, arrays(),
                              background.data(), target.data(), share.data(), distortion_share.data(),
                              errors_.data()});
  }

  /// Tells the album how the last draw went. A negative error is passed over.
  void learn(span<const float> squared_errors) {
    // One thread keeps the CPU's runs repeatable.
    const int64_t threads = std::is_same_v<Executor, marchkit::cpu> ? 1 : squared_errors.size();
    marchkit::check(ex_.for_each(threads, remember_errors{squared_errors, errors_.data(), threads}));
  }

  marchkit::ray_batch through(const marchkit::camera& camera, int first_pixel, int count) {
    return fill(pixel_run{camera, first_pixel, count, arrays()});
  }

  marchkit::buffer<vec3, Executor> background, target;
  marchkit::buffer<float, Executor> share, distortion_share;  ///< Each ray's weight in the two losses.

 private:
  ray_arrays arrays() { return {rays_.origins.data(), rays_.directions.data(), mask_.data()}; }

  template <class Pixels>
  marchkit::ray_batch fill(const Pixels& pixels) {
    marchkit::check(ex_.for_each(rays_.size(), pixels));
    marchkit::ray_batch batch = rays_;
    batch.mask = mask_;
    return batch;
  }

  Executor ex_;
  marchkit::ray_buffer<Executor> rays_;
  marchkit::buffer<uint8_t, Executor> mask_;
  marchkit::buffer<float*, Executor> errors_;
};

}  // namespace nerf
