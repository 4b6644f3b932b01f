#pragma once

// The stated baseline: a thread per ray, written plainly, as a project without marchkit would.

#if defined(__CUDACC__)
#include <cub/device/device_scan.cuh>
#endif
#include <utility>

#include "bench/scene.hpp"

namespace bench {

/// Counts, or writes once the offsets are known. It tests one bool per step, and where steps are uniform and
/// the grid is a plain box it jumps to the far side of each empty cell.
struct baseline_marcher {
  mk::ray_batch rays;
  mk::grid_geometry geometry;
  const uint8_t* cells;
  float step, cone_angle;
  mk::packed_samples out;
  bool writing;

  MARCHKIT_HOST_DEVICE void operator()(int64_t i) const {
    const mk::ray ray = rays[i];
    const mk::hit inside =
        geometry.contracted() ? mk::hit{ray.t_min, ray.t_max} : intersect(ray, geometry.bounds());
    const bool jumps = cone_angle == 0.0f && geometry.is_plain();
    const mk::vec3 cell_size = geometry.bounds().size() / mk::vec3(geometry.shape().resolution);
    const mk::vec3 inverse = mk::vec3(1.0f) / ray.direction;
    const auto step_before = [&](float t) { return floorf((t - ray.t_min) / step - 0.5f); };
    int index = writing ? out.offsets[i] : 0;
    const int end = writing ? out.offsets[i + 1] : INT32_MAX;
    float k = jumps ? fmaxf(step_before(inside.t_enter), 0.0f) : 0.0f, t = fmaf(k, step, ray.t_min);
    while (inside && index < end) {
      float next = jumps ? fmaf(k + 1.0f, step, ray.t_min) : t + fmaxf(step, cone_angle * t);
      const float middle = 0.5f * (t + next);
      if (middle >= fminf(ray.t_max, inside.t_exit)) break;
      const mk::vec3 p = ray.at(middle);
      const mk::grid_cell cell =
          geometry.is_plain() ? mk::grid_cell{0, geometry.cell_in_first_level(p)} : geometry.locate(p);
      k += 1.0f;
      const bool covered = geometry.contracted() || geometry.bounds().contains(p);
      if (covered && cells[geometry.linear_index(cell)] != 0) {
        if (writing) {
          out.t_starts[index] = t;
          out.t_ends[index] = next;
          out.ray_indices[index] = static_cast<int32_t>(i);
        }
        ++index;
      } else if (jumps && covered) {
        const mk::vec3 ahead{inverse.x > 0 ? 1.0f : 0.0f, inverse.y > 0 ? 1.0f : 0.0f,
                             inverse.z > 0 ? 1.0f : 0.0f};
        const mk::vec3 exits =
            (geometry.bounds().lo + (mk::vec3(cell.index) + ahead) * cell_size - ray.origin) * inverse;
        k = fmaxf(k, step_before(fminf(fminf(exits.x, exits.y), exits.z)) + 1.0f);
        next = fmaf(k, step, ray.t_min);
      }
      t = next;
    }
    if (!writing) out.offsets[i] = index;
  }
};

inline mk::status exclusive_sum_in_place(const mk::cpu& /*executor*/, mk::span<int32_t> values,
                                         const mk::scratch_view& /*scratch*/) {
  int32_t sum = 0;
  for (int32_t& value : values) sum += std::exchange(value, sum);
  return {};
}

#if defined(__CUDACC__)
inline mk::status exclusive_sum_in_place(const mk::gpu& executor, mk::span<int32_t> values,
                                         const mk::scratch_view& scratch) {
  void* memory = nullptr;
  size_t bytes = 0;
  const auto scan = [&] {
    return cub::DeviceScan::ExclusiveSum(memory, bytes, values.data(), values.data(),
                                         static_cast<int>(values.size()), executor.stream());
  };
  MARCHKIT_TRY(mk::cuda_status(scan(), "cub::DeviceScan"));
  MARCHKIT_TRY(scratch.acquire(static_cast<int64_t>(bytes), &memory));
  return mk::cuda_status(scan(), "cub::DeviceScan");
}
#endif

/// The output must have room for every sample.
template <class Executor, class Marcher>
mk::status baseline_march(const Executor& executor, Marcher marcher, const mk::scratch_view& scratch) {
  marcher.writing = false;
  MARCHKIT_TRY(executor.for_each(marcher.rays.size(), marcher));
  MARCHKIT_TRY(exclusive_sum_in_place(executor, marcher.out.offsets, scratch));
  marcher.writing = true;
  return marcher.out.capacity() > 0 ? executor.for_each(marcher.rays.size(), marcher) : mk::status{};
}

}  // namespace bench
