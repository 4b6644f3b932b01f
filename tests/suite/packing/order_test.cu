// Sorting and merging against the standard library's, and objects that overlap.

#include <marchkit/batch/composite.hpp>
#include <marchkit/batch/map_rays.hpp>
#include <marchkit/batch/merge_parts.hpp>
#include <marchkit/batch/merge_samples.hpp>
#include <marchkit/batch/prune.hpp>
#include <marchkit/batch/sort_samples.hpp>
#if defined(__CUDACC__)
#include <marchkit/host/sort.cuh>
#endif

#include "tests/suite/march/march_harness.hpp"
#include "tests/support/packed_rays.hpp"

namespace {

using namespace testing;
using namespace testing::marching;
using rows = std::vector<int32_t>;

/// With many ties, both zeros, infinities and NaN of either sign.
reals awkward_keys(size_t count, uint64_t seed) {
  dice draw(seed);
  reals keys(count);
  for (double& key : keys)
    key = draw.chance(0.2f) ? draw.one_of({0.0, -0.0, HUGE_VAL, -HUGE_VAL, std::nan(""), -std::nan("")})
                            : (draw.below(41) - 20) / 8.0;
  return keys;
}

bool goes_before(double a, double b) { return !std::isnan(a) && (std::isnan(b) || a < b); }

void sort_rows(rows::iterator first, rows::iterator last, const reals& keys) {
  std::sort(first, last, [&](int32_t a, int32_t b) {
    return goes_before(keys[a], keys[b]) || (!goes_before(keys[b], keys[a]) && a < b);
  });
}

reals keys_in_order(const ray_shape& shape, uint64_t seed) {
  reals keys = awkward_keys(shape.capacity, seed);
  for (int ray = 0; ray < shape.rays(); ++ray)
    std::sort(keys.begin() + shape.offsets[ray], keys.begin() + shape.offsets[ray + 1], goes_before);
  return keys;
}

}  // namespace

BACKEND_TEST("samples are sorted within their rays, stably and with NaN last") {
  for (const ray_shape& shape : stress_shapes()) {
    CAPTURE(shape.name);
    const device_rays rays(on, shape);
    const reals host_keys = awkward_keys(shape.capacity, 1);
    const auto keys = upload_as(on, host_keys);
    auto order = rays.template per_sample<int32_t>();
    auto scratch = on.template allocate<uint8_t>(mk::sort_scratch_bytes(shape.capacity));
    on.run([&] { return mk::sort_samples(on.executor, rays.samples, keys, order, scratch); });
    rows expected(shape.capacity, -1);
    shape.each_sample([&](int /*ray*/, int i) { expected[i] = i; });
    for (int ray = 0; ray < shape.rays(); ++ray)
      sort_rows(expected.begin() + shape.offsets[ray], expected.begin() + shape.offsets[ray + 1], host_keys);
    CHECK(order.to_host() == expected);
  }
}

BACKEND_TEST("samples are sorted from unsorted ray indices, and those of no ray are dropped") {
  dice draw(2);
  for (const auto& [ray_count, count] : {std::pair{0, 5}, {3, 0}, {1, 70}, {64, 3000}, {5000, 70000}}) {
    std::vector<int64_t> host_indices(count);
    std::vector<rows> by_ray(ray_count);
    for (int i = 0; i < count; ++i) {
      const int64_t ray = host_indices[i] =
          draw.chance(0.02f) ? int64_t{1} << 32 : draw.below(ray_count + 2) - 1;
      if (ray >= 0 && ray < ray_count) by_ray[ray].push_back(i);
    }
    const reals host_keys = awkward_keys(count, 3);
    rows expected, expected_offsets{0};
    for (rows& own : by_ray) {
      sort_rows(own.begin(), own.end(), host_keys);
      expected.insert(expected.end(), own.begin(), own.end());
      expected_offsets.push_back(static_cast<int32_t>(expected.size()));
    }
    expected.resize(count, -1);
    const auto indices = on.upload(host_indices);
    const auto keys = upload_as(on, host_keys);
    auto offsets = on.template allocate<int32_t>(ray_count + 1), order = on.template allocate<int32_t>(count);
    auto scratch = on.template allocate<uint8_t>(mk::sort_scratch_bytes(count));
    on.run([&] { return mk::sort_samples(on.executor, indices, keys, offsets, order, scratch); });
    CHECK(offsets.to_host() == expected_offsets);
    CHECK(order.to_host() == expected);
  }
}

BACKEND_TEST("two ordered sets merge as a stable sort of both would") {
  dice draw(4);
  for (const ray_shape& first : stress_shapes()) {
    CAPTURE(first.name);
    std::vector<int> counts(first.rays());
    for (int& count : counts) count = draw.one_of({0, 0, 1, 7, first.rays() < 10 ? 2100 : 20});
    const ray_shape second("second", counts, 3, 2);
    const device_rays a(on, first), b(on, second);
    reals both = keys_in_order(first, 5);
    const reals later = keys_in_order(second, 6);
    const auto keys_a = upload_as(on, both), keys_b = upload_as(on, later);
    both.insert(both.end(), later.begin(), later.end());
    auto offsets = on.template allocate<int32_t>(first.rays() + 1),
         order = on.template allocate<int32_t>(keys_a.size() + keys_b.size());
    on.run([&] {
      return mk::merge_samples(on.executor, {a.samples, keys_a}, {b.samples, keys_b}, offsets, order);
    });
    rows expected, expected_offsets{0};
    for (int ray = 0; ray < first.rays(); ++ray) {
      for (int i = first.offsets[ray]; i < first.offsets[ray + 1]; ++i) expected.push_back(i);
      for (int i = second.offsets[ray]; i < second.offsets[ray + 1]; ++i)
        expected.push_back(first.capacity + i);
      sort_rows(expected.begin() + expected_offsets.back(), expected.end(), both);
      expected_offsets.push_back(static_cast<int32_t>(expected.size()));
    }
    expected.resize(both.size(), -1);
    CHECK(offsets.to_host() == expected_offsets);
    CHECK(order.to_host() == expected);
  }
}

BACKEND_TEST(
    "ordering stays within its arrays whatever the offsets hold, and refuses bad arguments by name") {
  const device_rays a(on, corrupt_shape(1)), b(on, corrupt_shape(3)), fewer(on, corrupt_shape(2));
  const auto keys = upload_as(on, awkward_keys(2400, 7));
  auto offsets = on.template allocate<int32_t>(40), order = on.template allocate<int32_t>(4800);
  auto scratch = on.template allocate<uint8_t>(mk::sort_scratch_bytes(2400));
  const Executor& ex = on.executor;
  CHECK(refused(mk::sort_samples(ex, a.samples, keys.first(5), order, scratch), "keys"));
  CHECK(refused(mk::sort_samples(ex, a.samples, keys, order.first(5), scratch), "order"));
  CHECK(refused(mk::sort_samples(ex, a.samples, keys, order, scratch.first(99)), "scratch"));
  CHECK(refused(mk::sort_samples(ex, a.offsets, keys, {}, order, scratch), "offsets"));
  CHECK(refused(mk::merge_samples(ex, {a.samples, keys}, {fewer.samples, keys}, offsets, order),
                "second.layout"));
  CHECK(refused(mk::merge_samples(ex, {a.samples, keys}, {b.samples, keys}, offsets.first(5), order),
                "offsets"));
  CHECK(refused(mk::merge_samples(ex, {a.samples, keys}, {b.samples, keys}, offsets, order.first(4799)),
                "order"));
  CHECK((untouched(offsets) && untouched(order)));
  on.run([&] {
    MARCHKIT_TRY(mk::sort_samples(ex, a.samples, keys, order, scratch));
    return mk::merge_samples(ex, {a.samples, keys}, {b.samples, keys}, offsets, order);
  });
  const rows found = order.to_host();
  CHECK(std::all_of(found.begin(), found.end(), [](int32_t row) { return row >= -1 && row < 4800; }));
}

BACKEND_TEST("overlapping objects composite rightly once merged, and not as parts") {
  // A white and a black fog of density 3 fill the same unit of a ray, so each gives half of its colour.
  constexpr int n = 500;
  reals starts, ends, shades;
  for (int i = 0; i < 2 * n; ++i) {
    starts.push_back(i % n / double{n});
    ends.push_back((i % n + 1.0) / n);
    shades.push_back(i < n ? 1 : 0);
  }
  const auto t_starts = upload_as(on, starts), t_ends = upload_as(on, ends), colors = upload_as(on, shades),
             density = upload_as(on, reals(starts.size(), 3));
  auto offsets = on.template allocate<int32_t>(2), order = on.template allocate<int32_t>(density.size());
  const auto floats = [&](int count) { return on.template allocate<float>(count); };
  auto merged_starts = floats(2 * n), merged_ends = floats(2 * n), merged_colors = floats(2 * n);
  auto merged = floats(1), stacked = floats(1), part_colors = floats(2), part_opacities = floats(2);
  const mk::view<const float> all_starts = t_starts;
  const mk::segments one = mk::segments::dense(1, n), both = mk::segments::packed(offsets, order.size());
  on.run([&] {
    const Executor& ex = on.executor;
    MARCHKIT_TRY(
        mk::merge_samples(ex, {one, all_starts.slice(0, n)}, {one, all_starts.slice(n, n)}, offsets, order));
    MARCHKIT_TRY(mk::gather_samples(ex, both, order, t_starts, merged_starts));
    MARCHKIT_TRY(mk::gather_samples(ex, both, order, t_ends, merged_ends));
    MARCHKIT_TRY(mk::gather_samples(ex, mk::segments::dense(1, order.size()), order, colors, merged_colors));
    MARCHKIT_TRY(mk::composite(ex, {both, merged_starts, merged_ends}, mk::from_density(density),
                               merged_colors, {}, {merged}, {}));
    MARCHKIT_TRY(mk::composite(ex, {mk::segments::dense(2, n), t_starts, t_ends}, mk::from_density(density),
                               colors, {}, {part_colors, part_opacities}, {}));
    return mk::merge_parts(ex, 2, {part_colors, part_opacities}, {}, {stacked});
  });
  // Of two samples that coincide the first is in front, which is worth half a sample's opacity.
  const double right = -std::expm1(-6.0) / 2;
  CHECK_CLOSE(merged.to_host(), reals{right * 2 / (1 + std::exp(-3.0 / n))});
  CHECK(stacked.read(0) - right > 0.4);
}

BACKEND_TEST("an affine map moves rays and keeps t, and its gradient is the transpose") {
  dice draw(8);
  const float m[12] = {0.5f, 2, 0, 1, -1, 0.25f, 3, -2, 0, 1, 4, 0.5f};
  const mk::affine_map map = mk::affine_map::from_matrix(m);
  const std::vector<mk::ray> host_rays = random_rays(draw, 20);
  const uploaded_rays rays(on, host_rays);
  auto origins = on.template allocate<float>(60), directions = on.template allocate<float>(60);
  const auto o = mk::interleaved<3>(origins), d = mk::interleaved<3>(directions);
  CHECK(refused(mk::map_rays(on.executor, rays.batch(), mk::affine_map{{}, {}, {}, {}}.inverse(), o, d),
                "map"));
  CHECK(refused(mk::map_rays(on.executor, rays.batch(), map, o, d.slice(0, 3)), "directions"));
  CHECK(untouched(origins));
  on.run([&] { return mk::map_rays(on.executor, rays.batch(), map, o, d); });
  reals moved, turned, pulled(60), given;
  for (size_t i = 0; i < 60; ++i) {
    const mk::ray& r = host_rays[i / 3];
    const float* const row = m + 4 * (i % 3);
    moved.push_back(double{row[0]} * r.origin.x + double{row[1]} * r.origin.y + double{row[2]} * r.origin.z +
                    row[3]);
    turned.push_back(double{row[0]} * r.direction.x + double{row[1]} * r.direction.y +
                     double{row[2]} * r.direction.z);
    for (size_t a = 0; a < 3; ++a) pulled[i - i % 3 + a] += row[a] * moved[i];
    given.push_back(r.origin[static_cast<int>(i % 3)]);
  }
  CHECK_CLOSE(origins.to_host(), moved);
  CHECK_CLOSE(directions.to_host(), turned);
  auto back = on.template allocate<float>(60);
  on.run([&] { return mk::map_rays_backward(on.executor, map, o, d, mk::interleaved<3>(back), d); });
  CHECK_CLOSE(back.to_host(), pulled);
  on.run([&] { return mk::map_rays(on.executor, {o, d}, map.inverse(), o, d); });
  CHECK_CLOSE(origins.to_host(), given);
}
