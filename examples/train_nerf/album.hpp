// The training images in the executor's memory, with how wrong the field has lately been about each part.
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

/// One image.
struct album_page {
  static constexpr int tile_side = 8;

  marchkit::camera camera;
  const texel* texels = nullptr;
  const uint8_t* mask = nullptr;  ///< Null, or 0 at each pixel that stays out of the loss.
  float* errors = nullptr;        ///< One for each square tile of pixels.

  MARCHKIT_INLINE static int tiles(int pixels) { return (pixels + tile_side - 1) / tile_side; }
  MARCHKIT_INLINE float* error_at(int pixel) const {
    const int tile =
        pixel / camera.width / tile_side * tiles(camera.width) + pixel % camera.width / tile_side;
    return errors + tile;
  }
};

template <class Executor>
class album {
 public:
  album(const Executor& ex, const std::vector<photo>& photos)
      : cameras_(ex), pages_(ex), texels_(ex), masks_(ex), errors_(ex) {
    int64_t texel_count = 0, mask_count = 0, tile_count = 0;
    for (const photo& view : photos) {
      texel_count += view.camera.pixels();
      mask_count += static_cast<int64_t>(view.mask.size());
      tile_count += tiles_of(view.camera);
    }
    texels_.resize(texel_count);
    masks_.resize(mask_count);
    errors_.assign(std::vector<float>(static_cast<size_t>(tile_count), first_error));

    std::vector<marchkit::camera> cameras;
    std::vector<album_page> pages;
    texel* texels = texels_.data();
    uint8_t* mask = masks_.data();
    float* errors = errors_.data();
    for (const photo& view : photos) {
      marchkit::check(ex.copy(texels, view.picture.rgba.data(), view.picture.rgba.size()));
      marchkit::check(ex.copy(mask, view.mask.data(), view.mask.size()));
      cameras.push_back(view.camera);
      pages.push_back({view.camera, texels, view.mask.empty() ? nullptr : mask, errors});
      texels += view.camera.pixels();
      mask += view.mask.size();
      errors += tiles_of(view.camera);
    }
    cameras_.assign(cameras);
    pages_.assign(pages);
  }

  span<const marchkit::camera> cameras() const { return cameras_; }
  span<const album_page> pages() const { return pages_; }

 private:
  static constexpr float first_error = 0.05F;

  static int64_t tiles_of(const marchkit::camera& camera) {
    return int64_t{album_page::tiles(camera.width)} * album_page::tiles(camera.height);
  }

  marchkit::buffer<marchkit::camera, Executor> cameras_;
  marchkit::buffer<album_page, Executor> pages_;
  marchkit::buffer<texel, Executor> texels_;
  marchkit::buffer<uint8_t, Executor> masks_;
  marchkit::buffer<float, Executor> errors_;
};

}  // namespace nerf
