// What CUDA programmers bring: tiles of cooperative groups, mdspan and iterators.
#if defined(__CUDACC__)

#include <cooperative_groups.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cuda/std/mdspan>

#include <marchkit/batch/accumulate.hpp>
#include <marchkit/batch/scan.hpp>
#include <marchkit/group/composite.hpp>
#include <marchkit/group/march.hpp>
#include <marchkit/host/thrust.cuh>

#include "tests/support/packed_rays.hpp"

namespace {

using namespace testing;
namespace cg = cooperative_groups;

struct halved {
  MARCHKIT_HOST_DEVICE float operator()(int i) const { return 0.5f * static_cast<float>(i); }
};

/// Each tile has a ray of its own length through a fog of density 2.
template <int Size>
__global__ void use_tiles(float* out) {
  const auto tile = cg::tiled_partition<Size>(cg::this_thread_block());
  const mk::ray r{{}, {1, 0, 0}, 0.0f, 0.25f * static_cast<float>(tile.meta_group_rank() + 1)};
  mk::group_compositor<1> compositor;
  mk::group_march(tile, r, mk::no_grid{}, {1.0f / 64}, [&](const mk::lane_sample& own) {
    const float white = 1.0f;
    compositor.add(tile, mk::attenuation::of_density(own.present ? 2.0f : 0.0f, own.step.width()), 0.0f,
                   &white);
    return true;
  });
  float* const own = out + size_t{4} * threadIdx.x;
  own[0] = compositor.result(tile).color[0];
  own[1] = mk::group_inclusive_scan(tile, 1.0f);
  own[2] = mk::group_exclusive_scan(tile, 1.0f);
  own[3] = mk::group_reduce(tile, static_cast<float>(threadIdx.x), mk::maximum{});
}

template <int Size>
void check_tiles() {
  const auto on = gpu_backend(false);
  auto out = on.allocate<float>(256);
  use_tiles<Size><<<1, 64, 0, on.executor.stream()>>>(out.data());
  reals expected;
  for (int i = 0; i < 64; ++i) {
    const int tile = i / Size;
    expected.insert(expected.end(), {-std::expm1(-0.5 * (tile + 1)), i % Size + 1.0, i % Size + 0.0,
                                     tile * Size + Size - 1.0});
  }
  CHECK_CLOSE(out.to_host(), expected);
}

}  // namespace

GPU_TEST_IN("gpu", "tiles of cooperative groups are groups") {
  check_tiles<8>();
  check_tiles<32>();
}

BACKEND_TEST("an mdspan of either layout is an array") {
  namespace std_ = cuda::std;
  const auto offsets = on.upload(std::vector<int32_t>{0, 1, 3});
  const auto weights = upload_as(on, {1, 2, 3}), values = upload_as(on, {1, 2, 3, 10, 20, 30});
  auto sums = on.template allocate<float>(4);
  const std_::mdspan<const int32_t, std_::dextents<int, 1>> layout(offsets.data(), 3);
  const std_::mdspan<const float, std_::dextents<size_t, 1>> column(weights.data(), 3);
  const std_::mdspan<const float, std_::extents<int, std_::dynamic_extent, 2>, std_::layout_left> planes(
      values.data(), 3);
  const std_::mdspan<float, std_::dextents<int, 2>> rows(sums.data(), 2, 2), too_few(sums.data(), 1, 2);
  CHECK(refused(mk::accumulate(on.executor, mk::segments::packed(layout, 3), column, planes, too_few, {}),
                "output"));
  on.run(
      [&] { return mk::accumulate(on.executor, mk::segments::packed(layout, 3), column, planes, rows, {}); });
  CHECK(sums.to_host() == std::vector<float>{1, 10, 13, 130});
  static_assert(
      std::is_convertible_v<std_::mdspan<float3, std_::dextents<int, 1>>, mk::view<const float, 3>>);
  static_assert(!std::is_convertible_v<decltype(planes), mk::view<const float, 3>>);
  static_assert(!std::is_convertible_v<decltype(column), mk::view<float>>);
}

BACKEND_TEST("iterators are the input of scans and reductions") {
  for (const ray_shape& shape : {mixed_shape(), long_shape()}) {
    device_rays rays(on, shape);
    const auto halves = thrust::make_transform_iterator(thrust::counting_iterator<int>(0), halved{});
    auto sums = rays.per_sample();
    auto largest = rays.template per_ray<int32_t>();
    on.run([&] {
      MARCHKIT_TRY(mk::inclusive_sum(on.executor, rays.samples, halves, sums, rays.scratch));
      return mk::reduce_rays(on.executor, rays.samples, thrust::counting_iterator<int32_t>(1), mk::maximum{},
                             0, largest, rays.scratch);
    });
    reals expected(shape.capacity), ends(shape.rays());
    shape.each_sample([&](int ray, int i) {
      expected[i] = (i + shape.offsets[ray]) * (i - shape.offsets[ray] + 1) / 4.0;
      ends[ray] = i + 1;
    });
    CHECK_CLOSE(rays.written(sums), expected);
    CHECK(download(largest) == ends);
  }
}

GPU_TEST_IN("gpu", "Thrust's device iterators are the input of a scan") {
  const auto on = gpu_backend(false);
  const auto values = on.upload(std::vector<int>{2, 4, 6});
  auto sums = on.allocate<float>(3);
  const auto halves = thrust::make_transform_iterator(mk::device_begin(values), halved{});
  on.run([&] { return mk::exclusive_sum(on.executor, mk::segments::dense(1, 3), halves, sums, {}); });
  CHECK(sums.to_host() == std::vector<float>{0, 1, 3});
  auto totals = on.allocate<int>(3);
  on.run([&] {
    return mk::inclusive_sum(on.executor, mk::segments::dense(1, 3), mk::device_begin(values), totals, {});
  });
  CHECK(totals.to_host() == std::vector<int>{2, 6, 12});
}

#endif
