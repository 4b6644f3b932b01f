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
  ray_buffer(Executor executor, const camera& source)
      : ray_buffer(executor, validate(source).ok() && source.pixels() <= limits::rays ? source.pixels() : 0) {
    check(camera_rays(executor, source, origins, directions));
  }

  int64_t size() const { return origins.size(); }
  ray_batch view() const { return {origins, directions}; }
  operator ray_batch() const { return view(); }

  buffer<vec3, Executor> origins, directions;
};

}  // namespace marchkit
