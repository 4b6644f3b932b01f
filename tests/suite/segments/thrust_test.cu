#if defined(__CUDACC__)

#include <thrust/device_vector.h>
#include <thrust/fill.h>
#include <thrust/host_vector.h>

#include <marchkit/batch/scan.hpp>
#include <marchkit/host/thrust.cuh>

#include "tests/support/test.hpp"

namespace {

using namespace testing;

template <template <class...> class Vector, class Executor>
void check_thrust_vectors(const Executor& executor) {
  const Vector<int32_t> offsets(std::vector<int32_t>{0, 3, 3, 5});
  const Vector<float> values(std::vector<float>{1, 2, 3, 4, 5});
  Vector<float> sums(std::vector<float>(5));
  Vector<uint8_t> scratch;
  mk::check(mk::inclusive_sum(executor, mk::segments::packed(offsets, 5), values, sums, scratch));
  thrust::fill(mk::thrust_policy(executor), sums.begin(), sums.begin() + 1, 7.0f);
  std::vector<float> host(5);
  mk::check(executor.copy(host.data(), mk::span<float>(sums).data(), host.size() * sizeof(float)));
  CHECK(host == std::vector<float>{7, 3, 6, 4, 9});
  CHECK(refused(mk::inclusive_sum(executor, mk::segments::packed(offsets, 6), values, sums, scratch),
                "values"));
}

static_assert(std::is_convertible_v<thrust::device_vector<float3>&, mk::view<float, 3>>);
static_assert(std::is_convertible_v<const thrust::device_vector<bool>&, mk::view<const uint8_t>>);
static_assert(std::is_convertible_v<thrust::device_vector<float>&, mk::per_ray<float>>);
static_assert(!std::is_convertible_v<const thrust::device_vector<float>&, mk::view<float>>);

}  // namespace

TEST_CASE("Thrust's host vectors are arguments" * doctest::test_suite("cpu")) {
  check_thrust_vectors<thrust::host_vector>(mk::cpu{});
}

GPU_TEST_IN("gpu", "Thrust's device vectors are arguments, and Thrust runs on buffers") {
  check_thrust_vectors<thrust::device_vector>(mk::gpu{});
  const auto on = gpu_backend(false);
  auto values = on.upload(std::vector<float>{1, 2, 4});
  thrust::fill(mk::thrust_policy(on.executor), mk::device_begin(values) + 1, mk::device_end(values), 7.0f);
  CHECK(values.to_host() == std::vector<float>{1, 7, 7});
}

#endif
