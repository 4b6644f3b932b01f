#include <marchkit/batch/convert.hpp>
#include <marchkit/batch/march.hpp>
#include <marchkit/batch/padded.hpp>

#include "tests/support/packed_rays.hpp"

namespace {

using namespace testing;
using indices = std::vector<int32_t>;
using wide_indices = std::vector<int64_t>;

struct converted {
  indices offsets;
  mk::conversion_report report;
};

template <class Executor>
converted from_ray_indices(const backend<Executor>& on, const wide_indices& host, int rays) {
  const auto input = on.upload(host);
  auto offsets = on.template allocate<int32_t>(rays + 1);
  auto report = on.template allocate<mk::conversion_report>(1);
  on.run([&] { return mk::offsets_from_ray_indices(on.executor, input, offsets, report.data()); });
  return {offsets.to_host(), report.read(0)};
}

template <class Executor>
converted from_packed_info(const backend<Executor>& on, const wide_indices& host, int capacity) {
  const auto input = on.upload(host);
  auto offsets = on.template allocate<int32_t>(input.size() / 2 + 1);
  auto report = on.template allocate<mk::conversion_report>(1);
  on.run([&] {
    return mk::offsets_from_packed_info(on.executor, mk::interleaved<2>(input), capacity, offsets,
                                        report.data());
  });
  return {offsets.to_host(), report.read(0)};
}

template <class Executor>
std::pair<indices, mk::sample_report> from_counts(const backend<Executor>& on, const wide_indices& host,
                                                  int64_t capacity) {
  const auto counts = on.upload(host);
  auto offsets = on.template allocate<int32_t>(counts.size() + 1);
  auto report = on.template allocate<mk::sample_report>(1);
  auto scratch = on.template allocate<uint8_t>(mk::march_scratch_bytes(counts.size()));
  on.run([&] {
    return mk::offsets_from_counts(on.executor, counts, capacity, offsets, report.data(), scratch);
  });
  return {offsets.to_host(), report.read(0)};
}

}  // namespace

BACKEND_TEST("offsets convert to ray indices, packed_info and counts, and back") {
  for (const ray_shape& shape : stress_shapes()) {
    INFO(shape.name);
    device_rays rays(on, shape);
    auto ray_indices = rays.template per_sample<int64_t>(), packed_info = rays.template per_ray<int64_t>(2);
    on.run([&] {
      MARCHKIT_TRY(mk::ray_indices_from_offsets(on.executor, rays.samples, ray_indices));
      return mk::packed_info_from_offsets(on.executor, rays.samples, mk::interleaved<2>(packed_info));
    });
    wide_indices padded(shape.capacity, -1), live, info, counts;
    shape.each_sample([&](int ray, int i) { live.push_back(padded[i] = ray); });
    for (int ray = 0; ray < shape.rays(); ++ray) {
      counts.push_back(shape.count(ray));
      info.insert(info.end(), {shape.offsets[ray], shape.count(ray)});
    }
    CHECK(ray_indices.to_host() == padded);
    CHECK(packed_info.to_host() == info);

    indices from_zero = shape.offsets;
    for (int32_t& offset : from_zero) offset -= shape.offsets[0];
    const converted first = from_ray_indices(on, live, shape.rays()),
                    second = from_packed_info(on, info, shape.capacity);
    CHECK((first.report.ok() && second.report.ok()));
    CHECK(first.offsets == from_zero);
    CHECK(second.offsets == shape.offsets);
    CHECK(from_counts(on, counts, shape.capacity).first == from_zero);
  }
}

BACKEND_TEST("conversions report input that is not sorted or out of range") {
  const auto found = [](const converted& result, int capacity) {
    for (const int32_t offset : result.offsets) CHECK((offset >= 0 && offset <= capacity));
    return std::string(result.report.unsorted != 0 ? "unsorted" : "") +
           (result.report.out_of_range != 0 ? "range" : "");
  };
  CHECK(found(from_ray_indices(on, {0, 1, 0}, 2), 3) == "unsorted");
  CHECK(found(from_ray_indices(on, {-1, 0}, 2), 2) == "range");
  CHECK(found(from_ray_indices(on, {0, 2}, 2), 2) == "range");
  CHECK(found(from_ray_indices(on, {0, int64_t{1} << 32}, 2), 2) == "range");
  CHECK(found(from_packed_info(on, {0, 2, 3, 1}, 9), 9) == "unsorted");
  CHECK(found(from_packed_info(on, {2, 2, 0, 2}, 9), 9) == "unsorted");
  CHECK(found(from_packed_info(on, {0, 5, 5, 5}, 9), 9) == "range");
  CHECK(found(from_packed_info(on, {0, -1}, 9), 9) == "range");
  CHECK(found(from_packed_info(on, {INT64_MAX, INT64_MAX}, 9), 9) == "range");
}

BACKEND_TEST("counts past the capacity keep the leading rays, and the need is reported in 64 bits") {
  const int64_t huge = 2000000000;
  const auto result = from_counts(on, {2, -1, 3, huge, huge, 1}, 7);
  CHECK(result.first == indices{0, 2, 2, 5, 5, 5, 5});
  CHECK(result.second.samples_needed == 2 * huge + 6);
  CHECK(result.second.samples == 5);
  CHECK(result.second.whole_rays == 3);
  CHECK(result.second.invalid_rays == 1);
}

BACKEND_TEST("padding fills short rays and cuts long ones") {
  constexpr int channels = 3;
  for (const ray_shape& shape :
       {mixed_shape(), long_shape(), ray_shape("no samples", {0, 0}), ray_shape::of_dense(3, 4)}) {
    for (const int width : {0, 6, 150}) {
      INFO(shape.name, ", width: ", width);
      device_rays rays(on, shape);
      const reals x = shape.random_rows(0, 1, 3, channels);
      const auto values = upload_as(on, x);
      auto padded = rays.per_ray(width * channels), packed = rays.per_sample(channels);
      const auto rows = [](auto& array) { return mk::interleaved<channels>(array); };
      on.run([&] {
        MARCHKIT_TRY(mk::to_padded(on.executor, rays.samples, rows(values), width, -2.0f, rows(padded)));
        return mk::from_padded(on.executor, rays.samples, rows(padded), width, rows(packed));
      });
      reals expected(padded.size(), -2), kept(x.size());
      shape.each_sample([&](int ray, int i) {
        const int place = i - shape.offsets[ray];
        for (int c = 0; c < channels && place < width; ++c)
          expected[(ray * width + place) * channels + c] = kept[i * channels + c] = x[i * channels + c];
      });
      CHECK(download(padded) == expected);
      CHECK(rays.written(packed, channels) == kept);
    }
  }
}

BACKEND_TEST("conversions stay within their arrays whatever the offsets hold") {
  for (unsigned seed = 0; seed < 4; ++seed) {
    const ray_shape shape = corrupt_shape(seed);
    device_rays rays(on, shape);
    auto ray_indices = rays.template per_sample<int64_t>();
    auto padded = rays.per_ray(70), packed = rays.per_sample();
    on.run([&] {
      MARCHKIT_TRY(mk::to_padded(on.executor, rays.samples, rays.t_starts, 70, 0.0f, padded));
      MARCHKIT_TRY(mk::from_padded(on.executor, rays.samples, padded, 70, packed));
      return mk::ray_indices_from_offsets(on.executor, rays.samples, ray_indices);
    });
    const wide_indices found = ray_indices.to_host();
    CHECK(std::all_of(found.begin(), found.end(),
                      [&](int64_t ray) { return ray >= -1 && ray < shape.rays(); }));
  }
}

BACKEND_TEST("conversions refuse bad arguments") {
  device_rays rays(on, tiny_shape());
  auto few = on.template allocate<int64_t>(4);
  auto offsets = on.template allocate<int32_t>(4);
  auto report = on.template allocate<mk::conversion_report>(1);
  auto padded = rays.per_ray(4);
  const auto& ex = on.executor;
  CHECK(refused(mk::ray_indices_from_offsets(ex, rays.samples, few), "ray_indices"));
  CHECK(refused(mk::offsets_from_ray_indices(ex, few, {}, report.data()), "offsets"));
  CHECK(refused(mk::offsets_from_ray_indices(ex, few, offsets, nullptr), "report"));
  CHECK(refused(mk::packed_info_from_offsets(ex, rays.samples, mk::interleaved<2>(few)), "packed_info"));
  CHECK(refused(mk::offsets_from_packed_info(ex, mk::interleaved<2>(few), 9, offsets, report.data()),
                "offsets"));
  CHECK(refused(mk::offsets_from_counts(ex, few.first(3), -1, offsets, nullptr, {}), "capacity"));
  CHECK(refused(mk::offsets_from_counts(ex, few.first(3), 9, offsets, nullptr, {}), "scratch"));
  CHECK(refused(mk::to_padded(ex, rays.samples, rays.t_starts, -1, 0.0f, padded), "samples_per_ray"));
  CHECK(refused(mk::to_padded(ex, rays.samples, rays.t_starts, 5, 0.0f, padded), "padded"));
  CHECK(refused(mk::from_padded(ex, rays.samples, padded, 4, padded), "packed"));
  CHECK((untouched(few) && untouched(offsets) && untouched(report) && untouched(padded)));
}
