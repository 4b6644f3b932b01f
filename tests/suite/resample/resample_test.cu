#include "tests/suite/resample/resampler.hpp"

namespace {

using namespace testing;

constexpr mk::resample_options stratified{true, {7, 3, nullptr, 100}};

/// Ray lengths on both sides of what fits in shared memory.
ray_shape varied_shape() { return {"varied", {2, 0, 1, 33, 256, 257, 258, 700, 5, 64}, 3, 4}; }

}  // namespace

BACKEND_TEST("resampling to a dense layout matches float64") {
  const std::vector<ray_shape> shapes{varied_shape(),
                                      ray_shape::of_dense(3, 257),
                                      ray_shape::of_dense(2, 258),
                                      ray_shape::of_dense(3, 20),
                                      ray_shape::of_dense(2, 0),
                                      {"no rays", {}}};
  for (const ray_shape& shape : shapes) {
    for (const bool by_centers : {true, false}) {
      resampler source(on, shape, by_centers);
      for (const int n : {1, 2, 33, 96, 97, 200}) {
        INFO(shape.name, " to ", n, by_centers ? " by centres" : " by edges");
        const mk::resample_options options = n % 2 == 0 ? stratified : mk::resample_options{};
        device_bins out(on, shape.rays(), int64_t{n} * shape.rays());
        source.run(options, out.dense());
        out.check(source.expected(options, std::vector<int32_t>(shape.rays(), n)));
      }
    }
  }
}

BACKEND_TEST("resampling takes a count per ray and keeps the whole rays that fit") {
  const ray_shape shape = varied_shape();
  const auto counts = on.upload(std::vector<int32_t>{3, 9, 2, 0, 130, 1, -4, 40, 25, 1});
  auto scratch = on.template allocate<uint8_t>(mk::bin_offsets_scratch_bytes(shape.rays()));
  for (const bool by_centers : {true, false}) {
    resampler source(on, shape, by_centers);
    for (const int capacity : {210, 200}) {
      const bool fits = capacity >= 202;
      device_bins out(on, shape.rays(), capacity);
      on.run([&] {
        return mk::resampled_offsets(on.executor, source.input.samples, counts, out.packing(), scratch);
      });
      source.run(stratified, out.packed());
      out.check(source.expected(stratified, {3, 0, 2, 0, 130, 1, 0, 40, fits ? 25 : 0, fits ? 1 : 0}));
      CHECK(out.edge_offsets.to_host() ==
            std::vector<int32_t>{0, 4, 4, 7, 7, 138, 140, 140, 181, fits ? 207 : 181, fits ? 209 : 181});
      const mk::sample_report report = out.report.read(0);
      CHECK(report.samples_needed == 202);
      CHECK(report.whole_rays == (fits ? 10 : 8));
      CHECK(report.invalid_rays == 1);
    }
  }
}

BACKEND_TEST("edges (0, 4) with a count of 2 give the centres (1, 3)") {
  const auto table =
      on.upload(std::vector<float>{0, 0, 4, 1});  // Rows of (edge, CDF), so the views are strided.
  const auto counts = on.upload(std::vector<int32_t>{2});
  auto scratch = on.template allocate<uint8_t>(mk::bin_offsets_scratch_bytes(1));
  device_bins out(on, 1, 2);
  const mk::ray_values edges{mk::segments::dense(1, 2), mk::strided(table.data(), 2, 2)};
  on.run([&] {
    MARCHKIT_TRY(mk::resampled_offsets(on.executor, edges.layout, counts, out.packing(), scratch));
    return mk::resample_centers(on.executor, edges, mk::strided(table.data() + 1, 2, 2), {}, out.packed());
  });
  out.check({{{0, 2, 4}, {1, 3}}});
}

BACKEND_TEST("a flat or broken CDF gives uniform centres") {
  const double nan = std::nan("");
  const reals uniform{1, 3, 5, 7};
  for (const reals& cdf : {reals{0, 0, 0}, reals{0, nan, 1}, reals{0, 0.5, nan}, reals{0, 1, HUGE_VAL},
                           reals{1, 0.5, 0}, reals{0, 0, 1e-42}})
    CHECK_CLOSE(centers_of(on, {0, 1, 8}, cdf), uniform);
  reals edges(600), cdf(600);
  for (int i = 0; i < 600; ++i) edges[i] = 8 * std::pow(i / 599.0, 2), cdf[i] = i;
  cdf[411] = nan;
  CHECK_CLOSE(centers_of(on, edges, cdf), uniform);
  CHECK_CLOSE(centers_of(on, {0, 1, 9, 20}, {-3, -3, -1, -1}), reals{2, 4, 6, 8});
}

BACKEND_TEST("weights that are zero, tiny, negative or not finite are padded or ignored") {
  ray_shape shape = ray_shape::of_dense(5, 2);
  for (int i = 0; i < 10; ++i) shape.t_starts[i] = 4 * (i % 2), shape.t_ends[i] = 4 * (i % 2) + 2;
  device_bins out(on, 5, 15);
  resampler(on, shape, false, {0, 0, std::nan(""), 1, 1, HUGE_VAL, -1, 1, 5e-6, 0}).run({}, out.dense());
  const oracle::bins alike = oracle::with_midpoints({0.5, 1.5, 4.5, 5.5});
  out.check({alike, alike, alike, oracle::with_midpoints({4.25, 4.75, 5.25, 5.75}),
             oracle::with_midpoints({1 / 3.0, 1, 5 / 3.0, 5})});
}

BACKEND_TEST("a CDF out of order still gives ascending edges in range") {
  const ray_shape shape = varied_shape();
  constexpr int n = 70;
  for (const bool by_centers : {true, false}) {
    device_bins out(on, shape.rays(), int64_t{n} * shape.rays());
    resampler(on, shape, by_centers, shape.random_rows(-1, 1, 11)).run(stratified, out.dense());
    const reals edges = download(out.edges);
    for (int ray = 0; ray < shape.rays(); ++ray) {
      if (shape.count(ray) == 0) continue;
      const auto first = edges.begin() + int64_t{ray} * (n + 1);
      const double low = shape.t_starts[shape.offsets[ray]];
      const double high = (by_centers ? shape.t_starts : shape.t_ends)[shape.offsets[ray + 1] - 1];
      CHECK(std::is_sorted(first, first + n + 1));
      CHECK(std::all_of(first, first + n + 1, [&](double edge) { return edge >= low && edge <= high; }));
    }
  }
}

BACKEND_TEST("a device counter draws the same offsets as a host counter") {
  const auto counter = on.upload(std::vector<uint64_t>{2});
  resampler source(on, ray_shape::of_dense(4, 9), true);
  device_bins from_host(on, 4, 20), from_device(on, 4, 20);
  source.run(stratified, from_host.dense());
  source.run({true, {7, 1, counter.data(), 100}}, from_device.dense());
  CHECK(from_host.edges.to_host() == from_device.edges.to_host());
}

TEST_CASE("resampling refuses bad arguments by name" * doctest::test_suite("cpu")) {
  const backend<mk::cpu> on;
  std::vector<float> six(6), five(5);
  const mk::segments layout = mk::segments::dense(2, 3);
  device_bins out(on, 2, 8);
  const auto centers = [&](const mk::ray_bins& bins) {
    return mk::resample_centers(on.executor, {layout, six}, six, {}, bins);
  };
  CHECK(refused(mk::resample_centers(on.executor, {layout, five}, six, {}, out.dense()), "edges"));
  CHECK(refused(mk::resample_centers(on.executor, {layout, six}, five, {}, out.dense()), "cdf"));
  CHECK(refused(centers({mk::bin_layout::dense(3, 4)}), "output.layout.bins"));
  CHECK(refused(centers({mk::bin_layout::dense(2, 0)}), "output.layout.bins"));
  CHECK(refused(centers({mk::bin_layout::dense(2, -1)}), "output.layout.bins"));
  CHECK(refused(centers({mk::bin_layout::dense(2, 4), out.t_starts, five}), "output.t_ends"));
  CHECK(refused(centers({mk::bin_layout::dense(2, 4), {}, {}, out.centers}), "output.edges"));
  CHECK(refused(centers({{layout, layout}, {}, {}, out.edges}), "output.layout.edges"));
  CHECK(refused(mk::resample_edges(on.executor, {layout, six, six}, five, {}, out.dense(), {}), "weights"));
  const std::vector<int32_t> offsets{0, 3, 6}, counts{1};
  CHECK(refused(
      mk::resample_edges(on.executor, {mk::segments::packed(offsets, 6), six, six}, six, {}, out.dense(), {}),
      "scratch"));
  CHECK(refused(mk::resampled_offsets(on.executor, layout, -1, out.packing(), {}), "counts"));
  CHECK(refused(mk::resampled_offsets(on.executor, layout, counts, out.packing(), {}), "counts"));
  CHECK(refused(mk::resampled_offsets(on.executor, layout, 2, {8, out.offsets.first(2)}, {}), "output.bins"));
  CHECK(refused(mk::resampled_offsets(on.executor, layout, 2, {-1, out.offsets}, {}), "output.capacity"));
  CHECK(
      (untouched(out.t_starts) && untouched(out.edges) && untouched(out.centers) && untouched(out.offsets)));
}

BACKEND_TEST("resampling stays within its arrays whatever the offsets hold") {
  const auto offsets = on.upload(std::vector<int32_t>{-5, 9, 2, 1 << 30});
  const auto values = upload_as(on, random_reals(9, 1, 2, 1));
  const mk::segments layout = mk::segments::packed(offsets, 9);
  auto scratch = on.template allocate<uint8_t>(mk::resample_scratch_bytes(layout));
  device_bins out(on, 3, 20);
  const mk::ray_bins bins{{layout, mk::segments::packed(offsets, 4)}, out.t_starts, out.t_ends, out.edges};
  on.run([&] {
    MARCHKIT_TRY(mk::resample_centers(on.executor, {layout, values}, values, {}, bins));
    return mk::resample_edges(on.executor, {layout, values, values}, values, {}, bins, scratch);
  });
  CHECK(out.written(out.t_ends).size() == 9);
  CHECK(out.written(out.edges).size() == 4);
}
