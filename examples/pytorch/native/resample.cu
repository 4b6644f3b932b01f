#include <marchkit/batch/resample.hpp>
#include <marchkit/batch/search.hpp>

#include "bin_words.hpp"
#include "report.hpp"

namespace native {

template <class Executor>
mk::status resampled_offsets(const Executor& executor, const mk::segments& input, const int32_t* counts,
                             int count, int32_t* offsets, const mk::scratch_view& scratch, reply out) {
  using each_ray = mk::per_ray<int32_t>;
  const each_ray wanted = counts != nullptr ? each_ray(rows(counts, input.rays())) : each_ray(count);
  return await_report(executor, out, [&](mk::sample_report* report) {
    mk::bin_offsets output;
    output.capacity = mk::limits::samples - input.rays();
    output.bins = {offsets, input.rays() + 1};
    output.report = report;
    return mk::resampled_offsets(executor, input, wanted, output, scratch);
  });
}

template <class Executor>
mk::status resample_centers(const Executor& executor, const mk::ray_values& edges, const float* cdf,
                            const mk::resample_options& options, const mk::ray_bins& output) {
  return mk::resample_centers(executor, edges, rows(cdf, edges.layout.capacity()), options, output);
}

template <class Executor>
mk::status resample_edges(const Executor& executor, const mk::intervals& samples, const float* weights,
                          const mk::ray_bins& output, const mk::scratch_view& scratch) {
  return mk::resample_edges(executor, samples, rows(weights, samples.layout.capacity()), {}, output, scratch);
}

template <class Executor>
mk::status search_sorted(const Executor& executor, const mk::ray_values& keys, const mk::ray_values& queries,
                         int64_t* left, int64_t* right) {
  const int64_t n = queries.layout.capacity();
  return mk::search_sorted(executor, keys, queries, rows(left, n), rows(right, n));
}

}  // namespace native

MARCHKIT_TORCH_EXPORT(resampled_offsets)
MARCHKIT_TORCH_EXPORT(resample_centers)
MARCHKIT_TORCH_EXPORT(resample_edges)
MARCHKIT_TORCH_EXPORT(search_sorted)
