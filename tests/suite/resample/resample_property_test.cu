// Resampling, spacings and the interlevel loss at the edges of float's range, and on the longest rays.

#include <marchkit/batch/interlevel.hpp>
#include <marchkit/batch/proposal.hpp>

#include "tests/suite/resample/resampler.hpp"
#include "tests/support/extremes.hpp"

namespace {

using namespace testing;

/// A quantile jumps across a bin of little mass, so it is bracketed by those of two levels a few roundings
/// away.
std::string misplaced(const reals& found, const reals& starts, const reals& ends, const reals& masses,
                      double offset) {
  for (size_t k = 0; k < found.size(); ++k) {
    const double level = (static_cast<double>(k) + offset) / static_cast<double>(found.size());
    const double low = oracle::quantile(starts, ends, masses, std::fmax(level - 2e-6, 0));
    const double high = oracle::quantile(starts, ends, masses, std::fmin(level + 2e-6, 1 - 1e-12));
    if (!(found[k] >= low * (1 - 1e-6) - 1e-37 && found[k] <= high * (1 + 1e-6) + 1e-37))
      return std::to_string(found[k]) + " is outside " + std::to_string(low) + " to " + std::to_string(high);
  }
  return "";
}

/// Ascending on each ray from anywhere, at any scale, with plateaus.
reals extreme_cdf(dice& draw, const ray_shape& shape) {
  double level = 0, scale = 1;
  return rows_from(shape, [&](int ray, int i) {
    if (i > shape.offsets[ray])
      return level = as_float(level + scale * std::fmin(any_size(draw), 1) / shape.count(ray));
    scale = draw.one_of({1.0, 1.0, 1e-22, 1e10, 3e38, 6e38});
    return level = as_float(scale > 3e38 ? -3e38
                                         : (scale < 1e30 ? draw.one_of({0.0, 0.0, 1e4, -1e4}) * scale : 0));
  });
}

template <class Executor>
void check_quantiles(const backend<Executor>& on, const ray_shape& shape, bool by_centers, const reals& given,
                     const mk::resample_options& options) {
  constexpr int n = 37;
  device_bins out(on, shape.rays(), int64_t{n} * shape.rays());
  resampler(on, shape, by_centers, given).run(options, out.dense());
  const reals all_centers = download(out.centers), all_edges = download(out.edges);
  for (ptrdiff_t ray = 0; ray < shape.rays(); ++ray) {
    CAPTURE(ray);
    const auto of_ray = [&](const reals& array) {
      return rows_of(array, shape.offsets, static_cast<int>(ray));
    };
    const reals edges(all_edges.begin() + ray * (n + 1), all_edges.begin() + (ray + 1) * (n + 1));
    CHECK(std::adjacent_find(edges.begin(), edges.end(), [](double a, double b) { return !(a <= b); }) ==
          edges.end());
    reals starts = of_ray(shape.t_starts), ends = of_ray(shape.t_ends), masses = of_ray(given);
    if (starts.size() < 2) continue;
    const double offset = offset_of(options, static_cast<int>(ray));
    if (by_centers) {
      const bool flat = masses.back() - masses.front() < 1e-30;
      std::adjacent_difference(masses.begin(), masses.end(), masses.begin());
      masses.erase(masses.begin());
      ends.assign(starts.begin() + 1, starts.end());
      if (flat) masses = {1}, ends = {ends.back()};
      CHECK(misplaced({all_centers.begin() + ray * n, all_centers.begin() + (ray + 1) * n}, starts, ends,
                      masses, offset) == "");
    } else {
      const double missing = std::fmax(1e-5 - std::accumulate(masses.begin(), masses.end(), 0.0), 0);
      for (double& mass : masses) mass += missing / static_cast<double>(masses.size());
      CHECK(misplaced(edges, starts, ends, masses, offset) == "");
    }
  }
}

struct histogram {
  reals edges, cdf;
};

/// The loss of one ray, and its gradient to the proposal's CDF for a gradient of `by_loss` in every bin.
template <class Executor>
std::pair<reals, reals> run_interlevel(const backend<Executor>& on, const histogram& fine,
                                       const histogram& proposal, float by_loss) {
  const auto bins = static_cast<int64_t>(fine.edges.size()) - 1,
             keys = static_cast<int64_t>(proposal.edges.size());
  const auto edges = upload_as(on, fine.edges), cdf = upload_as(on, fine.cdf),
             key_edges = upload_as(on, proposal.edges), key_cdf = upload_as(on, proposal.cdf);
  auto loss = on.template allocate<float>(bins), gradient = on.template allocate<float>(keys);
  const mk::interlevel_inputs inputs{
      mk::bin_layout::dense(1, bins), edges, cdf, {mk::segments::dense(1, keys), key_edges}, key_cdf};
  on.run([&] {
    MARCHKIT_TRY(mk::interlevel_loss(on.executor, inputs, loss));
    return mk::interlevel_loss_backward(on.executor, inputs, by_loss, gradient);
  });
  return {download(loss), download(gradient)};
}

histogram extreme_histogram(dice& draw, double scale) {
  histogram result{{0}, {0}};
  for (int left = draw.one_of({1, 3, 40, 100}); left > 0; --left) {
    const double edge = as_float(result.edges.back() * 1.001 + std::fmax(any_size(draw) * 1e-3, 1e-30));
    result.edges.push_back(left == 1 ? HUGE_VAL : edge);
    result.cdf.push_back(as_float(result.cdf.back() + scale * std::fmin(any_size(draw), 1)));
  }
  return result;
}

}  // namespace

BACKEND_TEST("a CDF, its edges and weights may use all of float's range") {
  CHECK_CLOSE(centers_of(on, {0, 1, 2}, {0, 2e38, 2e38}), reals{0.125, 0.375, 0.625, 0.875});
  CHECK_CLOSE(centers_of(on, {0, 1, 2}, {-3e38, 0, 3e38}), reals{0.25, 0.75, 1.25, 1.75});
  CHECK_CLOSE(centers_of(on, {0, 1, 2}, {0x1p33, 0x1p33 + 1024, 0x1p33 + 2048}),
              reals{0.25, 0.75, 1.25, 1.75});
  CHECK_CLOSE(centers_of(on, {-2e38, 2e38}, {0, 1}), reals{-1.5e38, -0.5e38, 0.5e38, 1.5e38});
  device_bins out(on, 1, 3);
  resampler(on, ray_with_edges({0, 1, 2, 3}), false, {3e38, 0, 3e38}).run({}, out.dense());
  out.check({oracle::with_midpoints({0.25, 0.75, 2.25, 2.75})});
}

BACKEND_TEST("both conventions of resampling match float64 across float's range") {
  for (uint64_t seed = 0; seed < seed_count(on); ++seed) {
    CAPTURE(seed);
    dice draw(seed);
    const ray_shape shape = extreme_shape(draw);
    const mk::resample_options options{seed % 2 == 0, {seed}};
    check_quantiles(on, shape, true, extreme_cdf(draw, shape), options);
    const double scale = draw.one_of({1.0, 1e-14, 3e28});
    check_quantiles(on, shape, false,
                    rows_from(shape, [&](int /*ray*/, int /*i*/) { return scale * any_size(draw); }),
                    options);
  }
}

BACKEND_TEST("resampling does not drift on the longest ray") {
  const ray_shape shape = unit_steps(long_ray_samples(on));
  check_quantiles(on, shape, false, constant_rows(shape, 0.3), {});
  check_quantiles(on, shape, true, rows_from(shape, [](int /*ray*/, int i) { return 1e31 * i; }), {});
}

TEST_CASE("a spacing neither overflows on a wide range nor cancels on a narrow one" *
          doctest::test_suite("cpu")) {
  using kind = mk::spacing_kind;
  const auto there_and_back = [](kind function, float t_min, float t_max, float s, double t) {
    const mk::spacing_map map({function}, t_min, t_max);
    CHECK(relative_error({map.to_t(s), map.to_s(static_cast<float>(t))}, {t, s}) < 1e-4);
  };
  there_and_back(kind::uniform, -3e38f, 3e38f, 0.75f, 1.5e38);
  there_and_back(kind::logarithmic, 1e-30f, 1e30f, 0.75f, 1e15);
  for (const kind function : {kind::uniform, kind::disparity, kind::logarithmic, kind::piecewise})
    there_and_back(function, 5e6f, 5e6f + 4, 0.25f, 5e6 + 1);
}

BACKEND_TEST("the interlevel loss and its gradient match float64 across float's range") {
  for (uint64_t seed = 0; seed < seed_count(on); ++seed) {
    CAPTURE(seed);
    dice draw(seed);
    const double scale = draw.one_of({1.0, 1e-6, 1e10});
    const histogram fine = extreme_histogram(draw, scale);
    histogram proposal = extreme_histogram(draw, scale * 0.05);
    const auto exact = [&] { return oracle::interlevel(fine.edges, fine.cdf, proposal.edges, proposal.cdf); };
    const auto result = run_interlevel(on, fine, proposal, 1.0f);
    reals masses(fine.cdf.size());
    std::adjacent_difference(fine.cdf.begin(), fine.cdf.end(), masses.begin());
    CHECK_SUMS(result.first, exact(), reals(masses.begin() + 1, masses.end()));
    // Each proposal bin that a final bin touches lowers its loss at the same rate.
    reals slopes(proposal.cdf.size()), sizes(slopes.size());
    const reals loss = exact();
    for (size_t i = 1; i < fine.edges.size(); ++i) {
      const double rate = 2 * std::sqrt(loss[i - 1] / (masses[i] + 1e-7));
      for (size_t j = 1; j < slopes.size(); ++j) {
        if (proposal.edges[j - 1] > fine.edges[i] || proposal.edges[j] <= fine.edges[i - 1]) continue;
        slopes[j] -= rate, slopes[j - 1] += rate;
        sizes[j] += rate, sizes[j - 1] += rate;
      }
    }
    CHECK_SUMS(result.second, slopes, sizes);
  }
}

BACKEND_TEST("the interlevel gradient does not drift over the longest ray") {
  const int n = long_ray_samples(on);
  histogram fine{reals(n + 1), {}};
  std::iota(fine.edges.begin(), fine.edges.end(), 0.0);
  fine.cdf = fine.edges;
  const double sum = 2 * 0.7 * 0.3 * n;
  CHECK_CLOSE(run_interlevel(on, fine, {{0, 1e7}, {0, 0.3}}, 0.3f).second, reals{sum, -sum});
}
