// Compositing and its gradients at the edges of float's range, and on the longest rays.

#include <array>

#include <marchkit/batch/proposal.hpp>

#include "tests/support/compositing.hpp"
#include "tests/support/extremes.hpp"

namespace {

using namespace testing;

constexpr int dynamic = mk::dynamic_channels;

/// With no background and no upstream gradient yet. Each sample has one colour in all channels.
composite_case given(const reals& edges, const reals& density, const reals& color, int channels) {
  composite_case test(ray_with_edges(edges), true, channels);
  const reals zeros(density.size());
  test.in.source = density;
  test.in.values = rows_from(test.shape, [&](int /*ray*/, int i) { return color[i]; }, channels);
  test.in.background = reals(channels);
  test.upstream = {reals(channels), {0}, {0}, zeros, zeros, zeros};
  return test;
}

/// Clear, faint, nearly opaque or opaque. A long ray has few of the last two, so that light reaches its end.
double any_source(dice& draw, bool is_density, double width, int samples) {
  const double thin = std::fmin(any_size(draw), 1) / samples;
  const double thickness = draw.chance(2.0f / static_cast<float>(samples + 2))
                               ? draw.one_of<double>({draw.uniform(8, 30), draw.uniform(8, 17), HUGE_VAL, 0})
                               : thin;
  if (!is_density) return -std::expm1(-thickness);
  return width > 1e-10 && std::isfinite(width) && draw.chance(0.9f)
             ? thickness / width
             : draw.one_of({0.0, HUGE_VAL, any_size(draw)});
}

composite_case extreme_case(uint64_t seed, bool is_density, int channels) {
  dice draw(seed);
  composite_case test(extreme_shape(draw), is_density, channels);
  const ray_shape& shape = test.shape;
  oracle::composite_inputs& in = test.in;
  in.source = rows_from(
      shape, [&](int ray, int i) { return any_source(draw, is_density, shape.width(i), shape.count(ray)); });
  // A weight that only a double holds would make the depth infinite here and finite there.
  const reals reaching = oracle::composite(in).transmittance;
  shape.each_sample([&](int /*ray*/, int i) {
    if (std::isinf(shape.width(i)) && reaching[i] * in.alpha(i) < 1e-30) in.source[i] = 0;
  });
  in.values = rows_from(
      shape,
      [&](int /*ray*/, int i) { return in.source[i] == 0 && draw.chance(0.3f) ? HUGE_VAL : any_size(draw); },
      channels);
  in.background = drawn(in.background.size(), [&] { return any_size(draw); });
  // Most losses use only some outputs, and the others must not drown what is small.
  for (reals* gradient : {&test.upstream.opacity, &test.upstream.depth, &test.upstream.weights,
                          &test.upstream.transmittance, &test.upstream.alpha, &test.upstream.color}) {
    const double scale = draw.one_of({0.0, 0.0, 1.0, 1e7});
    // Infinities of both signs would meet in one slope.
    const double low = gradient == &test.upstream.depth || gradient == &test.upstream.color ? 0 : -1;
    for (double& g : *gradient)
      g = as_float(draw.chance(0.2f) ? 0 : scale * (low + (1 - low) * draw.uniform()));
  }
  // So would an infinite colour and an infinite depth behind it.
  const reals depth = oracle::composite(in).depth;
  shape.each_sample([&](int ray, int i) {
    for (int c = 0; c < channels; ++c) {
      double& value = in.values[i * channels + c];
      if (std::isinf(value) && (std::isinf(depth[ray]) || reaching[i] < 1e-30)) value = 1;
    }
    if (std::isinf(shape.width(i)) && !is_density && reaching[i] < 1e-30) test.upstream.depth[ray] = 0;
  });
  return test;
}

/// Each gradient is judged by the size of its own terms.
template <bool IsDensity, int Channels, class Executor>
void check_each_element(const backend<Executor>& on, const composite_case& test) {
  INFO(test.shape.name, ", channels: ", test.in.channels, IsDensity ? ", density" : ", alpha");
  const composite_result result = run_composite<IsDensity, Channels>(on, test);
  check_composited(result.forward, oracle::composite(test.in));
  using oracle::magnitudes;
  const oracle::composite_arrays& g = test.upstream;
  const oracle::composite_slopes exact = oracle::composite_backward(test.in, g);
  const oracle::composite_slopes sizes =
      oracle::composite_backward(test.in,
                                 {magnitudes(g.color), magnitudes(g.opacity), magnitudes(g.depth),
                                  magnitudes(g.weights), magnitudes(g.transmittance), magnitudes(g.alpha)},
                                 1);
  CHECK_SUMS(result.backward.source, exact.source, sizes.source);
  CHECK_CLOSE(result.backward.values, exact.values);
  CHECK_SUMS(result.backward.t_starts, exact.t_starts, sizes.t_starts);
  CHECK_SUMS(result.backward.t_ends, exact.t_ends, sizes.t_ends);
}

/// Equal samples that let a twentieth of the light through.
composite_case uniform_case(const ray_shape& shape, bool is_density, int channels) {
  composite_case test(shape, is_density, channels);
  const double share = 3.0 / shape.count(1);
  test.in.source = constant_rows(shape, share);
  test.in.values = constant_rows(shape, 0.3, channels);
  test.upstream.weights = constant_rows(shape, 0.7);
  test.upstream.transmittance = constant_rows(shape, share);
  test.upstream.depth.assign(3, as_float(share));
  return test;
}

}  // namespace

BACKEND_TEST("the last interval may end at infinity") {
  for (const int channels : {3, 8}) {
    composite_case test = given({1, 2, HUGE_VAL}, {1, 1}, {1, 0}, channels);
    test.upstream.color[0] = 1;
    composite_result result = run_composite<true, dynamic>(on, test);
    CHECK_CLOSE(result.backward.source, reals{0.36788, 0});
    CHECK_CLOSE(result.backward.t_ends, reals{0.36788, 0});
    CHECK_CLOSE(result.forward.weights, reals{0.63212, 0.36788});
    CHECK_CLOSE(result.forward.depth, reals{HUGE_VAL});

    test.in.source = {1, 0};
    test.upstream.depth = {1};
    result = run_composite<true, dynamic>(on, test);
    CHECK_CLOSE(result.forward.opacity, reals{0.63212});
    CHECK_CLOSE(result.forward.depth, reals{1.5 * 0.63212});
    CHECK_CLOSE(result.backward.source, reals{2.5 * 0.36788, 0});

    // Hidden behind an opaque sample, and followed by an interval that also starts there.
    test = given({1, 2, HUGE_VAL, HUGE_VAL}, {HUGE_VAL, 1, 1}, {0.5, 1, 1}, channels);
    test.upstream.depth = {1};
    result = run_composite<true, dynamic>(on, test);
    CHECK_CLOSE(result.forward.depth, reals{1.5});
    CHECK_CLOSE(result.forward.color, reals(channels, 0.5));
    CHECK_CLOSE(result.backward.source, reals{0, 0, 0});
  }
}

BACKEND_TEST("the endless bin of a first proposal composites and has a gradient") {
  auto starts = on.template allocate<float>(2), ends = on.template allocate<float>(2),
       by_density = on.template allocate<float>(2);
  const auto density = on.upload(std::vector<float>{1, 1}), by_weight = on.upload(std::vector<float>{1, 0});
  const mk::ray_bins bins{mk::bin_layout::dense(1, 2), starts, ends};
  on.run([&] {
    MARCHKIT_TRY(
        mk::first_proposal(on.executor, {{mk::spacing_kind::disparity}, 1.0f, mk::infinity}, {}, bins));
    return mk::composite_backward(on.executor, bins, mk::from_density(density),
                                  mk::view<const float, 3>(density.data(), 2, 3, 1, 0), {},
                                  {{}, {}, {}, by_weight}, {by_density}, {});
  });
  CHECK_CLOSE(ends.to_host(), reals{2, HUGE_VAL});
  CHECK_CLOSE(by_density.to_host(), reals{0.36788, 0});
}

BACKEND_TEST("what lies behind a nearly opaque sample keeps its gradient") {
  for (const int channels : {3, 8}) {
    composite_case test = given({0, 1, 2, 1e10}, {0.5, 18, 1}, {0, 0, 0}, channels);
    test.upstream.depth = {1};
    CHECK_CLOSE(reals{run_composite<true, dynamic>(on, test).backward.source[0]}, reals{-46.794});
    // So does the light that leaves the ray, whose logarithm is a common loss.
    test = given({0, 1, 2}, {0.5, 18}, {0, 0}, channels);
    test.upstream.opacity = {std::exp(18.5)};
    CHECK_CLOSE(run_composite<true, dynamic>(on, test).backward.source, reals{1, 1});
  }
}

BACKEND_TEST("a midpoint does not overflow") {
  const composite_case test = given({2e38, 3e38}, {1}, {1}, 3);
  CHECK_CLOSE(run_composite<true, 3>(on, test).forward.depth, reals{2.5e38});
}

BACKEND_TEST("composite and its gradients match float64 across float's range") {
  for (uint64_t seed = 0; seed < seed_count(on); ++seed) {
    CAPTURE(seed);
    const int channels = std::array{1, 2, 3, 4, 5, 9}[seed % 6];
    check_each_element<true, dynamic>(on, extreme_case(seed, true, channels));
    check_each_element<false, 3>(on, extreme_case(seed, false, 3));
  }
}

BACKEND_TEST("composite does not drift on the longest ray, whatever the layout claims") {
  const ray_shape shape = unit_steps(long_ray_samples(on)), quarter = unit_steps(long_ray_samples(on) / 4);
  check_each_element<true, 1>(on, uniform_case(shape.claiming(1024), true, 1));
  check_each_element<true, 1>(on, uniform_case(shape, true, 1));
  check_each_element<false, 3>(on, uniform_case(quarter.claiming(1024), false, 3));
  check_each_element<true, dynamic>(on, uniform_case(quarter, true, 5));
}
