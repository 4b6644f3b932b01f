#pragma once

/// @file
/// A batch of rays that owns its memory.

#include "../batch/rays.hpp"
#include "buffer.hpp"

namespace marchkit {

/// Owns the origins and directions of some rays. It converts to a `ray_batch` in which each ray runs from t =
/// 0 to infinity. Its constructors throw `marchkit::error` on failure.
template <class Executor>
class ray_buffer : detail::memory_owner {
 public:
  /// Allocates `size` rays, and leaves them uninitialised.
  ray_buffer(Executor executor, int64_t size) : origins(executor, size), directions(executor, size) {}
  /// Allocates a copy of two host arrays, each of [rays].
  ray_buffer(Executor executor, span<const vec3> host_origins, span<const vec3> host_directions)
      : origins(executor, host_origins), directions(executor, host_directions) {}
  /// Makes a ray through each pixel of a camera, as `camera_rays()` does.
  ray_buffer(Executor executor, const camera& source) : ray_buffer(executor, 0) { take_rays(source); }
  /// The same for an `orthographic_camera` or an `equirectangular_camera`.
  template <class Camera, detail::if_lensless<Camera> = 0>
  ray_buffer(Executor executor, const Camera& source) : ray_buffer(executor, 0) {
    take_rays(source);
  }

  /// The number of rays.
  int64_t size() const { return origins.size(); }
  /// A view of the rays, on which you can set bounds or a mask.
  ray_batch view() const { return {origins, directions}; }
  /// Lets the owner stand for its `view()` in a call.
  operator ray_batch() const { return view(); }

  ///@{
  /// [rays] Where each ray starts, and which way it points.
  buffer<vec3, Executor> origins, directions;
  ///@}

 private:
  template <class Camera>
  void take_rays(const Camera& source) {
    const int64_t count = validate(source).ok() && source.pixels() <= limits::rays ? source.pixels() : 0;
    origins.resize(count);
    directions.resize(count);
    check(camera_rays(origins.executor(), source, origins, directions));
  }
};

}  // namespace marchkit
