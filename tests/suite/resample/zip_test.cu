// Power spacing, annealing and the blurred interlevel loss.

#include <marchkit/batch/interlevel.hpp>
#include <marchkit/batch/proposal.hpp>

#include "tests/support/packed_rays.hpp"

namespace {

using namespace testing;

double power_transform(double t, double p, double k) {
  const double b = std::fabs(p - 1);
  return p == 1 ? k * t : (p == 0 ? std::log1p(k * t) : b / p * std::expm1(p * std::log1p(k * t / b)));
}

/// By the midpoint rule over the final bin.
double blurred_mass(double a, double b, double from, double to, double radius) {
  constexpr int steps = 2000;
  double mass = 0;
  for (int i = 0; i < steps; ++i) {
    const double x = a + (b - a) * (i + 0.5) / steps;
    mass += std::fmax(std::fmin(x + radius, to) - std::fmax(x - radius, from), 0) / (2 * radius * steps);
  }
  return mass;
}

reals sorted_edges(int rays, int bins, unsigned seed) {
  reals edges = random_reals(static_cast<size_t>(rays) * (bins + 1), 0, 1, seed);
  for (auto first = edges.begin(); first != edges.end(); first += bins + 1)
    std::sort(first, first + bins + 1);
  return edges;
}

}  // namespace

TEST_CASE("power spacing follows its formula both ways, for every kind of power") {
  CHECK(power_transform(1, -1.5, 2) == doctest::Approx(0.9765222));
  for (const float power : {-1.5f, -0.25f, 0.0f, 1e-6f, 0.5f, 1.0f, 3.0f, 9.0f}) {
    for (const auto& range :
         {std::pair{0.0f, 6.0f}, {2.0f, 2.001f}, {0.1f, power < 0 ? mk::infinity : 1e6f}}) {
      const float t_min = range.first, t_max = range.second;
      const mk::spacing_map map({mk::spacing_kind::power, 1.0f, power, 2.0f}, t_min, t_max);
      const double low = power_transform(t_min, power, 2), high = power_transform(t_max, power, 2);
      for (const float s : {1e-4f, 0.1f, 0.5f, 0.9f, 0.9999f}) {
        INFO(power, " on [", t_min, ", ", t_max, "] at ", s);
        double below = t_min, above = std::fmin(t_max, 1e30);
        for (int i = 0; i < 200; ++i)
          (power_transform((below + above) / 2, power, 2) < low + s * (high - low) ? below : above) =
              (below + above) / 2;
        const float t = map.to_t(s);
        CHECK(relative_error({t}, {below}) < 2e-5);
        CHECK(std::fabs(map.to_s(t) - (power_transform(t, power, 2) - low) / (high - low)) < 2e-5);
      }
    }
  }
}

BACKEND_TEST("annealing flattens the weights, by an exponent that may be on the device") {
  const auto weights = upload_as(on, {0.25, 0, -1, 4});
  const auto exponent = upload_as(on, {0.5});
  auto cdf = on.template allocate<float>(5);
  const auto attempt = [&](const mk::annealing& options) {
    return mk::annealed_cdf(on.executor, mk::bin_layout::dense(1, 4), weights, options, cdf);
  };
  CHECK(refused(attempt({1.5f}), "options.exponent"));
  CHECK(refused(attempt({1.0f, -1.0f}), "options.padding"));
  const auto spaced = [&](const mk::ray_spacing& along) {
    return mk::spacing_to_t(on.executor, {mk::segments::dense(1, 4), weights}, along, cdf);
  };
  CHECK(refused(spaced({{mk::spacing_kind::power, 1.0f, -1.5f, 0.0f}}), "spacing.scale"));
  CHECK(refused(spaced({{mk::spacing_kind::power}, -1.0f}), "spacing.t_min"));
  CHECK(refused(spaced({{mk::spacing_kind::power, 1.0f, 0.0f}, 0.0f, mk::infinity}), "spacing.t_max"));
  CHECK(untouched(cdf));
  on.run([&] { return attempt({0.0f}); });
  CHECK_CLOSE(cdf.to_host(), reals{0, 1, 2, 3, 4});
  on.run([&] { return attempt({1.0f, 0.25f, exponent.data()}); });
  CHECK_CLOSE(cdf.to_host(), reals{0, 0.75, 1, 1.25, 3.5});
}

BACKEND_TEST("the blurred interlevel loss matches quadrature, and its gradient differences") {
  constexpr int rays = 3, bins = 20, proposal_bins = 45;
  reals edges = sorted_edges(rays, bins, 1);
  edges[4] = edges[3];                                                    // A bin of no width,
  edges[8] = std::nextafter(static_cast<float>(edges[7]), mk::infinity);  // and the narrowest that has one.
  const reals keys = sorted_edges(rays, proposal_bins, 2),
              weights = random_reals(size_t{rays} * bins, 0, 0.1, 3),
              proposed = random_reals(size_t{rays} * proposal_bins, 1e-3, 0.03, 4),
              upstream = random_reals(proposed.size(), -1, 1, 5);
  const auto a = upload_as(on, edges), b = upload_as(on, weights), c = upload_as(on, keys),
             d = upload_as(on, proposed), grad = upload_as(on, upstream);
  auto loss = on.template allocate<float>(d.size()), slopes = on.template allocate<float>(d.size());
  for (const float radius : {0.003f, 0.03f, 2.0f}) {
    const mk::blurred_interlevel_inputs inputs{
        mk::bin_layout::dense(rays, bins), a, b, mk::bin_layout::dense(rays, proposal_bins), c, d, radius};
    on.run([&] {
      MARCHKIT_TRY(mk::blurred_interlevel_loss(on.executor, inputs, loss));
      return mk::blurred_interlevel_loss_backward(on.executor, inputs, grad, slopes);
    });
    reals expected, expected_slopes;
    for (int i = 0; i < rays * proposal_bins; ++i) {
      const int ray = i / proposal_bins;
      double mass = 0;
      for (int k = ray * bins; k < (ray + 1) * bins; ++k) {
        if (edges[k + ray + 1] > edges[k + ray])
          mass += weights[k] *
                  blurred_mass(edges[k + ray], edges[k + ray + 1], keys[i + ray], keys[i + ray + 1], radius);
      }
      const auto penalty = [&](double w) { return std::pow(std::fmax(mass - w, 0), 2) / (w + 0x1p-23); };
      expected.push_back(penalty(proposed[i]));
      expected_slopes.push_back(upstream[i] * (penalty(proposed[i] + 1e-8) - penalty(proposed[i] - 1e-8)) /
                                2e-8);
    }
    CHECK_CLOSE(loss.to_host(), expected);
    CHECK_GRADIENT(slopes.to_host(), expected_slopes);
  }
}

BACKEND_TEST("the blurred loss takes no blur and no final bins, and refuses bad arguments by name") {
  const auto edges = upload_as(on, {0.4, 0.6}), weights = upload_as(on, {1}),
             keys = upload_as(on, {0, 0.25, 0.5, 1}), proposed = upload_as(on, {0.25, 0.25, 1});
  auto loss = on.template allocate<float>(3);
  const auto attempt = [&](int bins, float radius, int proposal_rays = 1) {
    return mk::blurred_interlevel_loss(on.executor,
                                       {mk::bin_layout::dense(1, bins), edges, weights,
                                        mk::bin_layout::dense(proposal_rays, 3), keys, proposed, radius},
                                       loss);
  };
  CHECK(refused(attempt(1, -1.0f), "radius"));
  CHECK(refused(attempt(2, 0.1f), "edges"));
  CHECK(refused(attempt(1, 0.1f, 2), "proposal_layout.bins"));
  CHECK(untouched(loss));
  on.run([&] { return attempt(1, 0.0f); });
  CHECK_CLOSE(loss.to_host(), reals{0, 0.25, 0});
  on.run([&] { return attempt(1, 0.2f); });
  CHECK_CLOSE(loss.to_host(), reals{0, 0.234375 * 0.234375 * 4, 0});
  on.run([&] { return attempt(0, 0.2f); });
  CHECK(loss.to_host() == std::vector<float>(3));
}
