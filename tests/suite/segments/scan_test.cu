#include "tests/suite/segments/scan_harness.hpp"

namespace {

using namespace testing;

template <class Executor>
void check_scan(const backend<Executor>& on, const ray_shape& shape, bool product, bool inclusive,
                bool in_place) {
  INFO(shape.name, product ? ", product" : ", sum");
  const reals x = shape.random_rows(0.95, 1.05, 3), grad = shape.random_rows(-1, 1, 4);
  const auto result = run_scan(on, shape, x, grad, product, inclusive, in_place);
  CHECK_CLOSE(result.first, scanned(shape, x, product, inclusive));
  CHECK_GRADIENT(result.second, scan_gradient(shape, x, grad, product, inclusive));
}

/// x -> factor * x + offset modulo 2^64: exact, and not commutative. With its count it is over 16 bytes.
struct step {
  uint64_t factor = 1, offset = 0, count = 0;
  bool operator==(const step& other) const {
    return factor == other.factor && offset == other.offset && count == other.count;
  }
};

struct then {
  MARCHKIT_HOST_DEVICE step operator()(step first, step second) const {
    return {first.factor * second.factor, first.offset * second.factor + second.offset,
            first.count + second.count};
  }
};

/// At most `groups` groups share the work.
template <mk::scan_direction Direction, class Executor>
void check_order(const backend<Executor>& on, const ray_shape& shape, bool inclusive,
                 int groups = INT32_MAX) {
  INFO(shape.name, ", groups: ", groups);
  std::vector<step> steps(shape.capacity),
      expected(shape.capacity, {~uint64_t{0}, ~uint64_t{0}, ~uint64_t{0}});
  for (size_t i = 0; i < steps.size(); ++i) steps[i] = {2 * i + 3, i * i + 1, 1};
  std::vector<step> totals(shape.rays());
  shape.each_sample([&](int ray, int place) {
    const int i = Direction == mk::scan_direction::forward
                      ? place
                      : shape.offsets[ray] + shape.offsets[ray + 1] - 1 - place;
    const step next = then{}(totals[ray], steps[i]);
    expected[i] = inclusive ? next : totals[ray];
    totals[ray] = next;
  });

  device_rays rays(on, shape);
  const auto values = on.upload(steps);
  auto output = rays.template per_sample<step>(), reduced = rays.template per_ray<step>();
  auto scratch = on.template allocate<uint8_t>(mk::segment_scratch_bytes(rays.samples, sizeof(step)));
  const few_groups<Executor> ex{on.executor, groups};
  on.run([&] {
    MARCHKIT_TRY(mk::reduce_rays<Direction>(ex, rays.samples, values, then{}, {}, reduced, scratch));
    return inclusive ? mk::inclusive_scan<Direction>(ex, rays.samples, values, then{}, {}, output, scratch)
                     : mk::exclusive_scan<Direction>(ex, rays.samples, values, then{}, {}, output, scratch);
  });
  CHECK(output.to_host() == expected);
  CHECK(reduced.to_host() == totals);
}

}  // namespace

BACKEND_TEST("sums and products match float64 on every shape") {
  for (const ray_shape& shape : stress_shapes()) {
    check_scan(on, shape, false, true, false);
    check_scan(on, shape, true, false, false);
  }
}

TEST_CASE("a layout of short rays needs no scratch" * doctest::test_suite("cpu")) {
  const std::vector<int32_t> offsets{0, 2000, 4000};
  const mk::segments layout = mk::segments::packed(offsets, 4000);
  const std::vector<float> ones(4000, 1.0f);
  std::vector<float> sums(4000);
  for (const mk::segments& unknown : {layout, layout.with_longest_ray(2049)})
    CHECK(refused(mk::inclusive_sum(mk::cpu{}, unknown, ones, sums, {}), "scratch"));
  CHECK(mk::segment_scratch_bytes(layout.with_longest_ray(2048)) == 0);
  CHECK(mk::inclusive_sum(mk::cpu{}, layout.with_longest_ray(2048), ones, sums, {}).ok());
  CHECK((sums[1999] == 2000.0f && sums[2000] == 1.0f));

  mk::packed_samples samples{{}, sums, sums};
  CHECK(mk::segments(samples).longest_ray() == 4000);
  samples.longest_ray = 2000;
  CHECK((mk::segments(samples).longest_ray() == 2000 && mk::intervals(samples).layout.longest_ray() == 2000));
}

BACKEND_TEST("scans run in place") {
  const ray_shape shape("in place", {5, 0, 131, 2100, 3, 70});
  check_scan(on, shape, false, false, true);
  check_scan(on, shape, true, true, true);
}

BACKEND_TEST("scan gradients match finite differences, with zeros among the factors") {
  const ray_shape shape = tiny_shape();
  reals x = shape.random_rows(0.5, 1.5, 3);
  x[3] = x[8] = x[11] = 0;
  const reals grad = shape.random_rows(-1, 1, 4);
  for (const bool product : {false, true}) {
    for (const bool inclusive : {false, true}) {
      CHECK_GRADIENT(run_scan(on, shape, x, grad, product, inclusive).second, oracle::slopes(x, [&] {
                       return oracle::dot(grad, scanned(shape, x, product, inclusive));
                     }));
    }
  }
}

BACKEND_TEST("an operator that does not commute sees samples in order, in both directions") {
  bool inclusive = false;
  for (const ray_shape& shape : stress_shapes()) {
    check_order<mk::scan_direction::forward>(on, shape, inclusive);
    inclusive = !inclusive;
    check_order<mk::scan_direction::reverse>(on, shape, inclusive);
  }
  for (const int groups : {1, 3}) {
    check_order<mk::scan_direction::forward>(on, crowded_shape(), true, groups);
    check_order<mk::scan_direction::reverse>(on, crowded_shape(), false, groups);
  }
}

BACKEND_TEST("a scan each way is right when a group gets thousands of samples") {
  const ray_shape shape = crowded_shape();
  device_rays rays(on, shape);
  const reals x = shape.random_rows(0.95, 1.05, 3), grad = shape.random_rows(-1, 1, 4);
  const auto values = upload_as(on, x), upstream = upload_as(on, grad);
  for (const int groups : {1, 2, 3}) {
    auto dx = rays.per_sample();
    const few_groups<Executor> ex{on.executor, groups};
    on.run(
        [&] { return mk::inclusive_product_backward(ex, rays.samples, values, upstream, dx, rays.scratch); });
    CHECK_GRADIENT(rays.written(dx), scan_gradient(shape, x, grad, true, true));
  }
}

TEST_CASE("rays of random lengths scan in order, however the work is shared" * doctest::test_suite("cpu")) {
  std::mt19937 engine(1);
  for (int round = 0; round < 150; ++round) {
    std::vector<int> counts(engine() % 30);
    for (int& count : counts)
      count = engine() % 4 == 0 ? 0 : static_cast<int>(engine() % (2u << engine() % 12));
    const ray_shape shape("round " + std::to_string(round), counts, static_cast<int>(engine() % 300),
                          round % 7);
    const int groups = round % 2 == 0 ? INT32_MAX : 1 + round / 8;
    check_order<mk::scan_direction::forward>(backend<mk::cpu>(), shape, true, groups);
    check_order<mk::scan_direction::reverse>(backend<mk::cpu>(), shape, false, groups);
  }
}

BACKEND_TEST("an infinite value reaches neither earlier sums nor other rays") {
  const reals sums = run_scan(on, {"two rays", {3, 2}}, {1, HUGE_VAL, 2, 3, 4}, reals(5), false, false).first;
  CHECK(sums == reals{0, 1, HUGE_VAL, 0, 3});
}

BACKEND_TEST("scans take strided and misaligned arrays, and misaligned scratch") {
  const ray_shape shape = long_shape();
  device_rays rays(on, shape);
  const reals x = shape.random_rows(0, 1, 3), expected = scanned(shape, x, false, true);
  for (const int stride : {1, 3}) {
    reals spread(1 + x.size() * stride, std::nan("")), wanted(spread.size(), -1);
    shape.each_sample(
        [&](int /*ray*/, int i) { spread[1 + i * stride] = x[i], wanted[1 + i * stride] = expected[i]; });
    const auto values = upload_as(on, spread);
    auto output = rays.filled(values.size(), -1);
    auto scratch = on.template allocate<uint8_t>(rays.scratch.size() + 1);
    on.run([&] {
      return mk::inclusive_sum(
          on.executor, rays.samples, mk::strided(values.data() + 1, shape.capacity, stride),
          mk::strided(output.data() + 1, shape.capacity, stride), {scratch.data() + 1, rays.scratch.size()});
    });
    CHECK_CLOSE(download(output), wanted);
  }
}

BACKEND_TEST("scans stay within their arrays whatever the offsets hold") {
  for (unsigned seed = 0; seed < 4; ++seed) {
    device_rays rays(on, corrupt_shape(seed));
    const auto& x = rays.t_starts;
    auto output = on.template allocate<float>(x.size() + 16);
    on.run([&] {
      MARCHKIT_TRY(mk::inclusive_sum(on.executor, rays.samples, x, output, rays.scratch));
      return mk::inclusive_product_backward(on.executor, rays.samples, x, x, output, rays.scratch);
    });
    const auto host = output.to_host();
    CHECK(untouched(host, host.size() - 16));
  }
}

BACKEND_TEST("scans refuse bad arguments") {
  device_rays rays(on, long_shape());
  auto out = rays.per_sample();
  const auto& ex = on.executor;
  const auto& x = rays.t_starts;
  auto& scratch = rays.scratch;
  CHECK(refused(mk::inclusive_sum(ex, mk::segments::packed({}, 0), x, out, scratch), "samples.offsets"));
  CHECK(refused(mk::inclusive_sum(ex, mk::segments::packed(rays.offsets, -1), x, out, scratch), "samples"));
  CHECK(refused(mk::inclusive_sum(ex, mk::segments::dense(1 << 16, 1 << 16), x, out, scratch), "samples"));
  CHECK(refused(mk::inclusive_sum(ex, mk::segments::dense(2, -3), x, out, scratch), "samples"));
  CHECK(refused(mk::inclusive_sum(ex, rays.samples, x.first(9), out, scratch), "values"));
  CHECK(refused(mk::exclusive_product(ex, rays.samples, x, out.first(9), scratch), "output"));
  CHECK(refused(mk::inclusive_sum(ex, rays.samples, x, out, scratch.first(scratch.size() - 1)), "scratch"));
  CHECK(refused(mk::inclusive_sum_backward(ex, rays.samples, x.first(9), out, scratch), "grad_output"));
  CHECK(
      refused(mk::exclusive_product_backward(ex, rays.samples, x, x, out.first(9), scratch), "grad_values"));
  CHECK(untouched(out));
}
