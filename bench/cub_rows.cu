// CUB's calls for the work of the exclusive_sum and reduce rows, on the same samples and values.

#include "bench/rows.hpp"

#if defined(__CUDACC__)
// Some toolkits' CUB has parameters that shadow members.
#if defined(__GNUC__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
#endif
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cuda/std/functional>
#if defined(__GNUC__)
#pragma GCC diagnostic pop
#endif

namespace bench {
namespace {

using gpu_row = row<mk::gpu>;
using gpu_samples = sample_set<mk::gpu>;
using floats = mk::buffer<float, mk::gpu>;

// Every toolkit has these, and CUB picks its tuned kernels by the operator's type.
using plus = cuda::std::plus<>;
using equal_to = cuda::std::equal_to<>;

/// Times `cudaError_t algorithm(void* memory, size_t& bytes)`, whose memory is sized and allocated
/// beforehand.
template <class Algorithm>
void measure_cub(gpu_row& r, int64_t bytes_moved, const Algorithm& algorithm,
                 const std::function<void()>& verify) {
  size_t bytes = 0;
  check_cuda(algorithm(nullptr, bytes));
  void* memory = nullptr;
  const mk::scratch_view scratch = r.scratch;
  mk::check(scratch.acquire(std::max<int64_t>(static_cast<int64_t>(bytes), 1), &memory));
  r.measure(bytes_moved, [&] { return mk::cuda_status(algorithm(memory, bytes), "CUB"); }, verify);
}

double sum_of(const floats& values, const checked_ray& ray) {
  double sum = 0.0;
  for (const float term : fetch(values, ray.begin, ray.count)) sum += term;
  return sum;
}

void exclusive_sum_by_key(gpu_row& r, const gpu_samples& set) {
  const floats values = random_buffer<float>(r.executor, set.size(), 1);
  floats sums(r.executor, set.size());
  measure_cub(
      r, 12 * set.size(),
      [&](void* memory, size_t& bytes) {
        return cub::DeviceScan::ExclusiveSumByKey(memory, bytes, set.samples.ray_indices().data(),
                                                  values.data(), sums.data(), static_cast<int>(set.size()),
                                                  equal_to{}, r.executor.stream());
      },
      [&] {
        for (const checked_ray& ray : rays_to_check(set)) {
          const auto terms = fetch(values, ray.begin, ray.count), actual = fetch(sums, ray.begin, ray.count);
          double sum = 0.0;
          for (int i = 0; i < ray.count; sum += terms[i++]) expect_close(actual[i], sum, "a sum");
        }
      });
}

/// It lists only the rays that have samples. Scattering their sums to all rays is not timed.
void reduce_by_key(gpu_row& r, const gpu_samples& set) {
  const floats values = random_buffer<float>(r.executor, set.size(), 1);
  floats sums(r.executor, set.rays());
  auto keys = mk::make_buffer<int32_t>(r.executor, set.rays()),
       count = mk::make_buffer<int32_t>(r.executor, 1);
  const std::vector<int32_t> offsets = set.samples.offsets().to_host();
  std::vector<int32_t> listed;
  for (int ray = 0; ray < set.rays(); ++ray) {
    if (offsets[ray + 1] > offsets[ray]) listed.push_back(ray);
  }
  const auto runs = static_cast<int64_t>(listed.size());
  measure_cub(
      r, 8 * set.size() + 8 * runs,
      [&](void* memory, size_t& bytes) {
        return cub::DeviceReduce::ReduceByKey(memory, bytes, set.samples.ray_indices().data(), keys.data(),
                                              values.data(), sums.data(), count.data(), plus{},
                                              static_cast<int>(set.size()), r.executor.stream());
      },
      [&] {
        expect(count.read(0) == runs && fetch(keys, 0, runs) == listed, "the rays listed");
        for (const checked_ray& ray : rays_to_check(set)) {
          if (ray.count == 0) continue;
          const auto place = std::lower_bound(listed.begin(), listed.end(), ray.index) - listed.begin();
          expect_close(sums.read(place), sum_of(values, ray), "a sum");
        }
      });
}

void segmented_reduce(gpu_row& r, const gpu_samples& set) {
  const floats values = random_buffer<float>(r.executor, set.size(), 1);
  floats sums(r.executor, set.rays());
  const int32_t* const offsets = set.samples.offsets().data();
  measure_cub(
      r, 4 * set.size() + 8 * set.rays(),
      [&](void* memory, size_t& bytes) {
        return cub::DeviceSegmentedReduce::Sum(memory, bytes, values.data(), sums.data(),
                                               static_cast<int>(set.rays()), offsets, offsets + 1,
                                               r.executor.stream());
      },
      [&] {
        for (const checked_ray& ray : rays_to_check(set))
          expect_close(sums.read(ray.index), sum_of(values, ray), "a sum");
      });
}

}  // namespace

template <class Executor>
void add_cub_rows(context<Executor>& shared) {
  add_sample_rows(shared, "cub/exclusive_sum_by_key", exclusive_sum_by_key);
  add_sample_rows(shared, "cub/reduce_by_key", reduce_by_key);
  add_sample_rows(shared, "cub/segmented_reduce", segmented_reduce);
}

template void add_cub_rows(context<mk::gpu>&);

}  // namespace bench
#endif
