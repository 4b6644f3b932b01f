// Makes batches of rays: through random pixels of the training images, or through a run of one camera's.
#pragma once

#include <marchkit/marchkit.hpp>
#include <vector>

#include "examples/train_nerf/field/batch.hpp"
#include "examples/train_nerf/scene.hpp"

namespace nerf {

struct alignas(4) texel {
  uint8_t red, green, blue, alpha;

  MARCHKIT_INLINE vec3 over(vec3 background) const {
    const float opacity = static_cast<float>(alpha) / 255;
    return vec3(marchkit::ivec3{red, green, blue}) * (opacity / 255) + background * (1 - opacity);
  }
};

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

struct random_pixels {
  span<const marchkit::camera> cameras;
  const int64_t* first_texel;
  const texel* texels;
  marchkit::random_stream random;
  const int32_t* live_rays;
  ray_arrays rays;
  vec3 *background, *target;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    const auto view = static_cast<int64_t>(random.bits(5 * i) % cameras.size());
    const auto pixel = static_cast<int>(random.bits(5 * i + 1) % cameras[view].pixels());
    rays.store(i, cameras[view], pixel, i < *live_rays);
    // Against a background that keeps changing, the field can match a pixel only with the right opacity.
    background[i] = {random.uniform(5 * i + 2), random.uniform(5 * i + 3), random.uniform(5 * i + 4)};
    target[i] = texels[first_texel[view] + pixel].over(background[i]);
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

/// The training images in the executor's memory, at 8 bits a channel.
template <class Executor>
struct album {
  marchkit::buffer<marchkit::camera, Executor> cameras;
  marchkit::buffer<int64_t, Executor> first_texel;
  marchkit::buffer<texel, Executor> texels;

  album(const Executor& ex, const std::vector<photo>& photos) : cameras(ex), first_texel(ex), texels(ex) {
    std::vector<marchkit::camera> all;
    std::vector<int64_t> starts{0};
    for (const photo& view : photos) {
      all.push_back(view.camera);
      starts.push_back(starts.back() + view.camera.pixels());
    }
    cameras.assign(all);
    first_texel.assign(starts);
    texels.resize(starts.back());
    for (size_t i = 0; i < photos.size(); ++i) {
      const std::vector<uint8_t>& bytes = photos[i].picture.rgba;
      marchkit::check(ex.copy(texels.data() + starts[i], bytes.data(), bytes.size()));
    }
  }
};

/// A batch always has `size` rays, and its mask says which are live. So the launches never change.
template <class Executor>
class ray_source {
 public:
  ray_source(const Executor& ex, int size)
      : background(ex, size), target(ex, size), ex_(ex), rays_(ex, size), mask_(ex, size) {}

  /// Also fills `background` and `target`.
  marchkit::ray_batch draw(const album<Executor>& images, const marchkit::random_stream& random,
                           const int32_t* live_rays) {
    return fill(random_pixels{images.cameras, images.first_texel.data(), images.texels.data(), random,
                              live_rays, arrays(), background.data(), target.data()});
  }

  marchkit::ray_batch through(const marchkit::camera& camera, int first_pixel, int count) {
    return fill(pixel_run{camera, first_pixel, count, arrays()});
  }

  marchkit::buffer<vec3, Executor> background, target;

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
};

}  // namespace nerf
