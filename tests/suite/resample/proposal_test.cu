#include <marchkit/batch/composite_backward.hpp>
#include <marchkit/batch/interlevel.hpp>
#include <marchkit/batch/proposal.hpp>

#include "tests/support/bins.hpp"

namespace {

using namespace testing;
using mk::spacing_kind;
using oracle::rows_of;

constexpr float knee = 1.5f;

double warped(spacing_kind kind, double t) {
  if (kind == spacing_kind::uniform) return t;
  if (kind == spacing_kind::disparity) return 1 / t;
  if (kind == spacing_kind::logarithmic) return std::log(t);
  return t < knee ? t / (2 * knee) : 1 - knee / (2 * t);
}

double s_of(spacing_kind kind, double t, double t_min, double t_max) {
  return (warped(kind, t) - warped(kind, t_min)) / (warped(kind, t_max) - warped(kind, t_min));
}

/// By bisection, so that it shares no formula with the library's inverse.
double t_of(spacing_kind kind, double s, double t_min, double t_max) {
  double low = t_min, high = std::fmin(t_max, 1e12);
  for (int i = 0; i < 100; ++i) {
    const double middle = (low + high) / 2;
    (s_of(kind, middle, t_min, t_max) < s ? low : high) = middle;
  }
  return low;
}

/// Two shapes that make a bin_layout.
struct bin_shapes {
  ray_shape bins{"bins", {3, 0, 1, 75, 32, 4}, 2, 1}, edges{"edges", {4, 0, 2, 76, 33, 5}, 1, 3};
};

}  // namespace

BACKEND_TEST("the four spacings match their definitions both ways") {
  const ray_shape shape("values", {40, 9, 0, 33, 20}, 2, 1);
  const reals s = shape.random_rows(0, 1, 1), t_min{0.05F, 0.25, 1, 2, 0.5};
  for (const auto kind :
       {spacing_kind::uniform, spacing_kind::disparity, spacing_kind::logarithmic, spacing_kind::piecewise}) {
    const bool unbounded = kind == spacing_kind::disparity || kind == spacing_kind::piecewise;
    const reals t_max{1000, 1, 2, 6, unbounded ? HUGE_VAL : 1e6};
    reals t(s.size()), back(s.size());
    shape.each_sample([&](int ray, int i) {
      t[i] = static_cast<float>(t_of(kind, s[i], t_min[ray], t_max[ray]));
      back[i] = s_of(kind, t[i], t_min[ray], t_max[ray]);
    });
    const device_rays rays(on, shape);
    const auto lows = upload_as(on, t_min), highs = upload_as(on, t_max), given_s = upload_as(on, s),
               given_t = upload_as(on, t);
    auto found_t = rays.per_sample(), found_s = rays.per_sample();
    const mk::ray_spacing along{{kind, knee}, lows, highs};
    on.run([&] {
      MARCHKIT_TRY(mk::spacing_to_t(on.executor, {rays.samples, given_s}, along, found_t));
      return mk::spacing_to_s(on.executor, {rays.samples, given_t}, along, found_s);
    });
    CHECK_CLOSE(rays.written(found_t), t);
    CHECK_CLOSE(rays.written(found_s), back);
  }
}

TEST_CASE("a spacing is exact at its ends, accurate beside them, and a point for bad bounds" *
          doctest::test_suite("cpu")) {
  for (const auto kind :
       {spacing_kind::uniform, spacing_kind::disparity, spacing_kind::logarithmic, spacing_kind::piecewise}) {
    const mk::spacing_map map({kind, knee}, 0.2f, 1e5f);
    CHECK((map.to_t(0) == 0.2f && map.to_t(1) == 1e5f && map.to_t(7) == 1e5f && map.to_t(NAN) == 0.2f));
    CHECK((map.to_s(0.2f) == 0 && map.to_s(1e5f) == 1 && map.to_s(-1) == 0));
    CHECK(relative_error({map.to_t(0.99999f)}, {t_of(kind, 0.99999f, 0.2f, 1e5f)}) < 1e-5);
    CHECK(mk::spacing_map({kind}, 3, 2).to_t(0.5f) == 3);
    CHECK(mk::spacing_map({kind}, 3, NAN).to_t(0.5f) == 3);
    CHECK(mk::spacing_map({kind}, mk::infinity, mk::infinity).to_t(0.5f) == 0);
  }
  CHECK(!mk::spacing_map({spacing_kind::disparity}, 0, 1).valid());
}

BACKEND_TEST("proposal levels resample in s and give distances") {
  constexpr int rays = 3, coarse_bins = 40, fine_bins = 12;
  const reals t_max{4, 50, 1000}, weights = random_reals(size_t{rays} * coarse_bins, 0.1, 1, 2);
  const auto highs = upload_as(on, t_max), device_weights = upload_as(on, weights);
  const mk::ray_spacing along{{spacing_kind::piecewise, knee}, 0.25f, highs};
  const mk::resample_options options{true, {9}};
  device_bins coarse(on, rays, int64_t{rays} * coarse_bins), fine(on, rays, int64_t{rays} * fine_bins);
  auto cdf = on.template allocate<float>(coarse.edges.size());
  on.run([&] {
    MARCHKIT_TRY(mk::first_proposal(on.executor, along, {}, coarse.dense()));
    MARCHKIT_TRY(mk::cdf_from_weights(on.executor, coarse.dense().layout, device_weights, cdf));
    return mk::next_proposal(on.executor, coarse.dense(), cdf, along, options, fine.dense());
  });

  reals coarse_s, coarse_ends, fine_s, fine_starts, fine_ends;
  for (int ray = 0; ray < rays; ++ray) {
    const auto t = [&](double s) { return t_of(spacing_kind::piecewise, s, 0.25, t_max[ray]); };
    reals edges{0}, sums{0};
    for (int k = 0; k < coarse_bins; ++k) {
      edges.push_back((k + 1.0) / coarse_bins);
      sums.push_back(sums.back() + weights[ray * coarse_bins + k]);
      coarse_ends.push_back(t(edges.back()));
    }
    append(coarse_s, edges);
    const reals drawn = oracle::resample_centers(edges, sums, fine_bins, options.random.uniform(ray)).edges;
    append(fine_s, drawn);
    for (int k = 0; k < fine_bins; ++k)
      fine_starts.push_back(t(drawn[k])), fine_ends.push_back(t(drawn[k + 1]));
  }
  CHECK_CLOSE(download(coarse.edges), coarse_s);
  CHECK_CLOSE(download(coarse.t_ends), coarse_ends);
  CHECK_CLOSE(download(fine.edges), fine_s);
  CHECK_CLOSE(download(fine.t_starts), fine_starts);
  CHECK_CLOSE(download(fine.t_ends), fine_ends);
}

BACKEND_TEST("CDFs from weights and transmittance match their definitions and finite differences") {
  const bin_shapes shapes;
  const device_rays bins(on, shapes.bins), edges(on, shapes.edges);
  const mk::bin_layout layout{bins.samples, edges.samples};
  reals input = shapes.bins.random_rows(0, 1, 3);
  const reals upstream = shapes.edges.random_rows(-1, 1, 4);
  const auto device_input = upload_as(on, input), grad_cdf = upload_as(on, upstream);
  for (const bool weights : {true, false}) {
    const auto expected = [&] {
      reals cdf(upstream.size());
      shapes.edges.each_sample([&](int ray, int i) {
        const reals row = rows_of(input, shapes.bins.offsets, ray);
        const int k = i - shapes.edges.offsets[ray];
        const double light = k < shapes.bins.count(ray) ? row[k] : 0.0;
        cdf[i] = weights ? std::accumulate(row.begin(), row.begin() + k, 0.0) : 1 - light;
      });
      return cdf;
    };
    auto cdf = edges.per_sample(), grad = bins.per_sample();
    on.run([&] {
      MARCHKIT_TRY(weights ? mk::cdf_from_weights(on.executor, layout, device_input, cdf)
                           : mk::cdf_from_transmittance(on.executor, layout, device_input, cdf));
      return weights ? mk::cdf_from_weights_backward(on.executor, layout, grad_cdf, grad)
                     : mk::cdf_from_transmittance_backward(on.executor, layout, grad_cdf, grad);
    });
    CHECK_CLOSE(edges.written(cdf), expected());
    CHECK_GRADIENT(bins.written(grad),
                   oracle::slopes(input, [&] { return oracle::dot(upstream, expected()); }));
  }
}

BACKEND_TEST("the interlevel loss matches its definition and finite differences") {
  const bin_shapes shapes;
  const ray_shape proposal_shape("proposal", {9, 3, 40, 6, 70, 0}, 3, 2);
  // The final edges run past the proposal's, and the proposal has too little mass, so that most bins have a
  // loss.
  const reals x = random_ascending(shapes.edges, 1, 1.3), cdf = random_ascending(shapes.edges, 2, 30);
  const reals proposal_x = random_ascending(proposal_shape, 3);
  reals proposal_cdf = random_ascending(proposal_shape, 4, 3), upstream = shapes.bins.random_rows(-1, 1, 5);
  const auto expected = [&] {
    reals loss(shapes.bins.offsets[0]);
    for (int ray = 0; ray < shapes.bins.rays(); ++ray) {
      append(loss, oracle::interlevel(rows_of(x, shapes.edges.offsets, ray),
                                      rows_of(cdf, shapes.edges.offsets, ray),
                                      rows_of(proposal_x, proposal_shape.offsets, ray),
                                      rows_of(proposal_cdf, proposal_shape.offsets, ray)));
    }
    loss.resize(upstream.size());
    return loss;
  };
  const device_rays bins(on, shapes.bins), edges(on, shapes.edges), proposal(on, proposal_shape);
  const auto device_x = upload_as(on, x), device_cdf = upload_as(on, cdf),
             grad_loss = upload_as(on, upstream);
  const auto keys = upload_as(on, proposal_x), key_cdf = upload_as(on, proposal_cdf);
  const mk::interlevel_inputs inputs{
      {bins.samples, edges.samples}, device_x, device_cdf, {proposal.samples, keys}, key_cdf};
  auto loss = bins.per_sample(), grad = proposal.per_sample(), grad_of_sum = proposal.per_sample();
  on.run([&] {
    MARCHKIT_TRY(mk::interlevel_loss(on.executor, inputs, loss));
    MARCHKIT_TRY(mk::interlevel_loss_backward(on.executor, inputs, 0.25f, grad_of_sum));
    return mk::interlevel_loss_backward(on.executor, inputs, grad_loss, grad);
  });
  const reals losses = expected();
  CHECK(std::count_if(losses.begin(), losses.end(), [](double value) { return value > 0.01; }) > 40);
  CHECK_CLOSE(bins.written(loss), losses);
  const auto total = [&] { return oracle::dot(upstream, expected()); };
  CHECK_GRADIENT(proposal.written(grad), oracle::slopes(proposal_cdf, total));
  upstream.assign(upstream.size(), 0.25);
  CHECK_GRADIENT(proposal.written(grad_of_sum), oracle::slopes(proposal_cdf, total));
}

TEST_CASE("the loop in docs/resampling.md teaches a proposal where a wall is" * doctest::test_suite("cpu")) {
  const backend<mk::cpu> on;
  const mk::cpu ex;
  mk::workspace scratch(ex);
  device_bins coarse_arrays(on, 1, 16), fine_arrays(on, 1, 32);
  const mk::ray_bins coarse = coarse_arrays.dense(), fine = fine_arrays.dense();
  const mk::ray_spacing along{{}, 0.0f, 16.0f};
  std::vector<float> density(16, 0.05f), weights(16), cdf(17), grad_cdf(17), grad_weights(16),
      grad_density(16);
  std::vector<float> fine_density(32), fine_weights(32), fine_cdf(33);
  mk::composite_outputs coarse_out, fine_out;
  mk::composite_gradients upstream;
  coarse_out.weights = weights, fine_out.weights = fine_weights, upstream.weights = grad_weights;
  const auto in_wall = [](float t) { return t > 9 && t < 11; };
  for (uint64_t step = 0; step < 200; ++step) {
    mk::check(mk::first_proposal(ex, along, {}, coarse));
    mk::check(mk::composite(ex, coarse, mk::from_density(density), coarse_out, scratch));
    mk::check(mk::cdf_from_weights(ex, coarse.layout, weights, cdf));
    mk::check(mk::next_proposal(ex, coarse, cdf, along, {true, {1, step}}, fine));
    for (int i = 0; i < 32; ++i) fine_density[i] = in_wall(16 * fine.centers[i]) ? 2.0f : 0.0f;
    mk::check(mk::composite(ex, fine, mk::from_density(fine_density), fine_out, scratch));
    mk::check(mk::cdf_from_weights(ex, fine.layout, fine_weights, fine_cdf));
    const mk::interlevel_inputs inputs{fine.layout, fine.edges, fine_cdf, coarse, cdf};
    mk::check(mk::interlevel_loss_backward(ex, inputs, 1.0f, grad_cdf));
    mk::check(mk::cdf_from_weights_backward(ex, coarse.layout, grad_cdf, grad_weights));
    mk::check(
        mk::composite_backward(ex, coarse, mk::from_density(density), upstream, {grad_density}, scratch));
    for (int i = 0; i < 16; ++i) density[i] = std::fmax(density[i] - 0.5f * grad_density[i], 0.0f);
  }
  // Untrained, the wall gets 4 of the 32 samples.
  CHECK(std::count_if(fine.centers.begin(), fine.centers.end(), [&](float s) { return in_wall(16 * s); }) >=
        20);
}

TEST_CASE("proposal calls refuse bad arguments by name" * doctest::test_suite("cpu")) {
  const mk::cpu cpu;
  std::vector<float> six(6), four(4), three(3);
  const mk::bin_layout layout = mk::bin_layout::dense(2, 2);
  const auto first = [&](const mk::ray_spacing& along) {
    return mk::first_proposal(cpu, along, {}, {layout, four});
  };
  CHECK(refused(first({{spacing_kind::disparity}, 0.0f, 1.0f}), "spacing.t_min"));
  CHECK(refused(first({{spacing_kind::logarithmic}, 1.0f, mk::infinity}), "spacing.t_max"));
  CHECK(refused(first({{}, 2.0f, 2.0f}), "spacing.t_max"));
  CHECK(refused(first({{}, three, 2.0f}), "spacing.t_min"));
  CHECK(refused(first({{spacing_kind::piecewise, 0.0f}}), "spacing.knee"));
  CHECK(refused(mk::next_proposal(cpu, {layout.edges, six}, four, {}, {}, {layout}), "cdf"));
  CHECK(refused(mk::spacing_to_t(cpu, {layout.edges, six}, {}, four), "t"));
  CHECK(refused(mk::cdf_from_weights(cpu, layout, three, six), "weights"));
  CHECK(refused(mk::cdf_from_transmittance(cpu, {layout.bins, {}}, four, six), "layout.edges"));
  CHECK(refused(mk::cdf_from_weights_backward(cpu, layout, four, four), "grad_cdf"));
  const mk::interlevel_inputs inputs{layout, six, six, {layout.edges, six}, six};
  CHECK(refused(mk::interlevel_loss(cpu, inputs, three), "loss"));
  CHECK(refused(mk::interlevel_loss(cpu, {layout, six, six, {mk::segments::dense(3, 2), six}, six}, four),
                "proposal_edges"));
  CHECK(refused(mk::interlevel_loss_backward(cpu, inputs, three, six), "grad_loss"));
  CHECK(refused(mk::interlevel_loss_backward(cpu, inputs, 1.0f, four), "grad_proposal_cdf"));
}
