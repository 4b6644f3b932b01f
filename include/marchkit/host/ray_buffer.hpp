#pragma once

#include "../batch/rays.hpp"
#include "buffer.hpp"

namespace marchkit {

/// Owns origins and directions. Converts to a ray_batch over [0, infinity).
template <class Executor>
class ray_buffer : detail::memory_owner {
 public:
  /// `size` uninitialised rays.
  ray_buffer(Executor executor, int64_t size) : origins(executor, size), directions(executor, size) {}
  /// A copy of host arrays.
  ray_buffer(Executor executor, span<const vec3> host_origins, span<const vec3> host_directions)
      : origins(executor, host_origins), directions(executor, host_directions) {}
  /// A camera's rays, as camera_rays().
  ray_buffer(Executor executor, const camera& source) : ray_buffer(executor, 0) { take_rays(source); }
  template <class Camera, detail::if_lensless<Camera> = 0>
  ray_buffer(Executor executor, const Camera& source) : ray_buffer(executor, 0) {
    take_rays(source);
  }

  int64_t size() const { return origins.size(); }
  ray_batch view() const { return {origins, directions}; }
  operator ray_batch() const { return view(); }

  buffer<vec3, Executor> origins, directions;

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
