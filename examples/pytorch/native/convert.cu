#include <marchkit/batch/convert.hpp>
#include <marchkit/batch/padded.hpp>
#include <marchkit/batch/shared_edges.hpp>

#include "report.hpp"

namespace native {

template <class Executor>
mk::status offsets_from_ray_indices(const Executor& executor, const int64_t* indices, int64_t samples,
                                    int32_t* offsets, int64_t rays, mk::conversion_report* report) {
  return mk::offsets_from_ray_indices(executor, rows(indices, samples), {offsets, rays + 1}, report);
}

template <class Executor>
mk::status offsets_from_packed_info(const Executor& executor, const int64_t* info, int64_t samples,
                                    int32_t* offsets, int64_t rays, mk::conversion_report* report) {
  return mk::offsets_from_packed_info(executor, rows<2>(info, rays), samples, {offsets, rays + 1}, report);
}

template <class Executor>
mk::status ray_indices(const Executor& executor, const mk::segments& layout, int64_t* indices) {
  return mk::ray_indices_from_offsets(executor, layout, rows(indices, layout.capacity()));
}

template <class Executor>
mk::status packed_info(const Executor& executor, const mk::segments& layout, int64_t* info) {
  return mk::packed_info_from_offsets(executor, layout, rows<2>(info, layout.rays()));
}

template <class Executor>
mk::status to_padded(const Executor& executor, const mk::segments& layout, int64_t width, int channels,
                     const float* packed, float* padded) {
  return mk::to_padded(executor, layout, rows<mk::dynamic_channels>(packed, layout.capacity(), channels),
                       width, 0.0f, rows<mk::dynamic_channels>(padded, layout.rays() * width, channels));
}

template <class Executor>
mk::status from_padded(const Executor& executor, const mk::segments& layout, int64_t width, int channels,
                       const float* padded, float* packed) {
  return mk::from_padded(executor, layout,
                         rows<mk::dynamic_channels>(padded, layout.rays() * width, channels), width,
                         rows<mk::dynamic_channels>(packed, layout.capacity(), channels));
}

template <class Executor>
mk::status shared_edges(const Executor& executor, const mk::intervals& samples, int64_t capacity,
                        int32_t* offsets, float* values, uint8_t* is_start, uint8_t* is_end,
                        const mk::scratch_view& scratch, reply out) {
  return await_report(executor, out, [&](mk::sample_report* report) {
    mk::edge_list edges;
    edges.offsets = {offsets, samples.layout.rays() + 1};
    edges.values = {values, capacity};
    edges.is_start = rows(is_start, capacity);
    edges.is_end = rows(is_end, capacity);
    edges.report = report;
    return mk::shared_edges(executor, samples, edges, scratch);
  });
}

}  // namespace native

MARCHKIT_TORCH_EXPORT(offsets_from_ray_indices)
MARCHKIT_TORCH_EXPORT(offsets_from_packed_info)
MARCHKIT_TORCH_EXPORT(ray_indices)
MARCHKIT_TORCH_EXPORT(packed_info)
MARCHKIT_TORCH_EXPORT(to_padded)
MARCHKIT_TORCH_EXPORT(from_padded)
MARCHKIT_TORCH_EXPORT(shared_edges)
