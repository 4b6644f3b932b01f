// Scans and reductions at the edges of float's range, and on the longest rays.

#include "tests/suite/segments/scan_harness.hpp"
#include "tests/support/extremes.hpp"

namespace {

using namespace testing;

reals as_floats(reals values) {
  for (double& value : values) value = as_float(value);
  return values;
}

/// `pick` is the operator in float64, which ignores NaN.
template <class Operator, class Executor>
void check_extremum(const backend<Executor>& on, const ray_shape& shape, const reals& x, float identity,
                    double (*pick)(double, double)) {
  reals running(x.size()), totals(shape.rays(), identity);
  shape.each_sample([&](int ray, int i) { running[i] = totals[ray] = pick(totals[ray], x[i]); });
  device_rays rays(on, shape);
  const auto values = upload_as(on, x);
  auto scanned_values = rays.per_sample(), reduced = rays.per_ray();
  on.run([&] {
    MARCHKIT_TRY(mk::inclusive_scan(on.executor, rays.samples, values, Operator{}, identity, scanned_values,
                                    rays.scratch));
    return mk::reduce_rays(on.executor, rays.samples, values, Operator{}, identity, reduced, rays.scratch);
  });
  CHECK(rays.written(scanned_values) == running);
  CHECK(download(reduced) == totals);
}

/// Counts the samples on either side of each, and how many rows it loads to do so. It declares no flag.
struct side_counter : mk::detail::segment_operation {
  mk::detail::monoid<int, mk::plus> forward, backward;
  int64_t* loaded;
  int32_t* lengths;

  template <class Group>
  MARCHKIT_HOST_DEVICE int load(const Group& /*group*/, mk::detail::nothing& /*shared*/,
                                const mk::detail::tile<items>& /*at*/) const {
    *loaded += items;
    return 1;
  }
  template <class Group>
  MARCHKIT_HOST_DEVICE int load_forward(const Group& group, mk::detail::nothing& unused,
                                        const mk::detail::tile<items>& at) const {
    return load(group, unused, at);
  }
  MARCHKIT_HOST_DEVICE int forward_term(int one, int /*j*/) const { return one; }
  MARCHKIT_HOST_DEVICE int backward_term(int one, int /*j*/) const { return one; }
  template <class Group>
  MARCHKIT_HOST_DEVICE void store(const Group& /*group*/, mk::detail::nothing& /*shared*/,
                                  const mk::detail::tile<items>& at, int one, const int (&before)[items],
                                  const int (&after)[items]) const {
    for (int j = 0; j < items; ++j) {
      if (at.has(j)) lengths[at.first + j] = before[j] + one + after[j];
    }
  }
};

}  // namespace

BACKEND_TEST("sums and products and their gradients match float64 across float's range") {
  for (uint64_t seed = 0; seed < seed_count(on); ++seed) {
    CAPTURE(seed);
    dice draw(seed);
    const ray_shape shape = extreme_shape(draw);
    const bool inclusive = seed % 2 == 0;
    const reals terms = rows_from(
        shape, [&](int /*ray*/, int /*i*/) { return draw.chance(0.005f) ? HUGE_VAL : any_signed(draw); });
    const reals grad = rows_from(shape, [&](int /*ray*/, int /*i*/) { return any_signed(draw); });
    const auto sums = run_scan(on, shape, terms, grad, false, inclusive);
    CHECK_SUMS(sums.first, scanned(shape, terms, false, inclusive),
               scanned(shape, oracle::magnitudes(terms), false, inclusive));
    CHECK_SUMS(sums.second, scan_gradient(shape, terms, grad, false, inclusive),
               scan_gradient(shape, terms, oracle::magnitudes(grad), false, inclusive));

    // A few factors a ray are extreme, so that a double still holds every product.
    const reals factors = rows_from(shape, [&](int ray, int /*i*/) {
      return draw.chance(3.0f / static_cast<float>(shape.count(ray) + 3))
                 ? draw.one_of({any_signed(draw), 1e30, 1e-30})
                 : draw.uniform(0.9f, 1.1f);
    });
    const auto products = run_scan(on, shape, factors, grad, true, inclusive);
    CHECK_CLOSE(products.first, as_floats(scanned(shape, factors, true, inclusive)));
    CHECK_SUMS(products.second, as_floats(scan_gradient(shape, factors, grad, true, inclusive)),
               scan_gradient(shape, oracle::magnitudes(factors), oracle::magnitudes(grad), true, inclusive));
  }
}

BACKEND_TEST("a zero factor wins over factors whose own product overflows") {
  const ray_shape shape("one ray", {300});
  reals x(300, 3e38);
  x[0] = 0;
  CHECK_CLOSE(run_scan(on, shape, x, reals(300), true, true).first, reals(300));
}

BACKEND_TEST("minimum and maximum ignore NaN wherever it stands") {
  const ray_shape split("one ray", {2049});
  reals x(2049, 1.0);
  x[0] = std::nan(""), x[1] = 9;
  check_extremum<mk::maximum>(on, split, x, -mk::infinity, std::fmax);
  for (uint64_t seed = 0; seed < seed_count(on); ++seed) {
    CAPTURE(seed);
    dice draw(seed);
    const ray_shape shape = extreme_shape(draw);
    const float missing = draw.one_of({0.1f, 0.9f, 1.0f});
    x = rows_from(shape, [&](int /*ray*/, int /*i*/) {
      return draw.chance(missing) ? std::nan("") : any_signed(draw);
    });
    check_extremum<mk::maximum>(on, shape, x, -mk::infinity, std::fmax);
    check_extremum<mk::minimum>(on, shape, x, mk::infinity, std::fmin);
  }
  static_assert(mk::maximum{}(1.0f, 2.0f) == 2.0f && mk::minimum{}(1, 2) == 1);
  CHECK((mk::maximum{}(std::nan(""), 2.0) == 2.0 && mk::minimum{}(2.0, std::nan("")) == 2.0));
}

BACKEND_TEST("sums and products do not drift on the longest ray, and run in place there") {
  const int n = long_ray_samples(on);
  ray_shape shape("one ray", {n});
  for (const ray_shape& layout : {shape, shape.claiming(1024)}) {
    for (const bool product : {false, true}) {
      INFO(layout.name, product ? ", product" : ", sum");
      const reals x = constant_rows(shape, product ? 1 - 1.0 / n : 0.3), grad = constant_rows(shape, 0.7);
      const auto result = run_scan(on, layout, x, grad, product, /*inclusive=*/product, /*in_place=*/true);
      CHECK_CLOSE(result.first, scanned(shape, x, product, product));
      CHECK_CLOSE(result.second, scan_gradient(shape, x, grad, product, product));
    }
  }
}

TEST_CASE("a two-way scan of a ray that is longer than claimed takes near-linear work" *
          doctest::test_suite("cpu")) {
  const mk::cpu executor;
  const int n = long_ray_samples(backend<mk::cpu>()) - 5;
  int64_t loaded = 0;
  std::vector<int32_t> lengths(n);
  mk::detail::arguments check(executor);
  const mk::segments layout = mk::segments::dense(1, n).with_longest_ray(1024);
  mk::check(
      mk::detail::run_segments(executor, check, layout, side_counter{{}, {}, {}, &loaded, lengths.data()}));
  CHECK(lengths == std::vector<int32_t>(n, n));
  // Three passes, and half a pass for each level of the cascade, whose levels are powers of two.
  const double levels = std::ceil(std::log2(n / 1024.0));
  CHECK(static_cast<double>(loaded) < (3.1 + levels / 2) * 1024 * std::exp2(levels));
}
