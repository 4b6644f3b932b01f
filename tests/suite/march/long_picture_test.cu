// Pictures that are summed outside the segment engine: in one kernel, in chunks and from parts.

#include <marchkit/batch/merge_parts.hpp>
#include <marchkit/batch/render.hpp>
#include <marchkit/host/resumable_batch.hpp>

#include "tests/support/extremes.hpp"

namespace {

using namespace testing;
using floats = std::vector<float>;

struct uniform_fog {
  float density, color;
  MARCHKIT_HOST_DEVICE mk::field_values<1> operator()(const mk::sample& /*s*/) const {
    return {density, {color}};
  }
};

/// Opacity, colour and depth.
template <class Executor>
reals render_along_x(const backend<Executor>& on, uniform_fog fog, int steps, float early_stop_eps = 0.0f) {
  const auto ray = on.upload(std::vector<mk::vec3>{{}, {1.0f, 0.0f, 0.0f}});
  const mk::span<const mk::vec3> rows(ray);
  auto results = on.template allocate<float>(3);
  const mk::span<float> out(results);
  on.run([&] {
    return mk::render(on.executor, {rows.first(1), rows.subspan(1, 1), 0.0f, static_cast<float>(steps)},
                      mk::no_grid{}, fog, {{1.0f}, early_stop_eps},
                      {out.subspan(1, 1), out.first(1), out.subspan(2, 1)});
  });
  return download(results);
}

/// The same in closed form, for unit steps.
reals fog_picture(uniform_fog fog, int steps) {
  const double x = fog.density, opacity = -std::expm1(-x * steps);
  return {opacity, opacity * fog.color, opacity * (0.5 + 1 / std::expm1(x)) - steps * (1 - opacity)};
}

}  // namespace

BACKEND_TEST("the fused render does not drift on the longest ray") {
  const int steps = long_ray_samples(on);
  for (const double thickness : {0.3, 5.0}) {
    const uniform_fog fog{static_cast<float>(thickness / steps), 0.3f};
    CHECK_CLOSE(render_along_x(on, fog, steps), fog_picture(fog, steps));
  }
  // It stops where it should, long after its first sums have been put aside.
  const uniform_fog thin{1e-3f, 0.3f};
  CHECK(relative_error(render_along_x(on, thin, 17000, std::exp(-9.0005f)), fog_picture(thin, 9001)) < 1e-5);
  CHECK_CLOSE(render_along_x(on, thin, 17000, std::exp(-0.5115f)), fog_picture(thin, 512));
  CHECK_CLOSE(render_along_x(on, {0.0f, mk::infinity}, 40), reals{0, 0, 0});
}

BACKEND_TEST("a chunk keeps what shows through a nearly opaque one") {
  mk::resumable_batch batch(on.executor, 1, 1, 0);
  auto scratch = on.template allocate<uint8_t>(mk::resumable_scratch_bytes(1, 1, 0));
  for (const floats& sample : {floats{0, 1, 18}, floats{1, 1e10f, 1}, floats{1e10f, mk::infinity, 1}}) {
    const auto row = on.upload(sample);
    const mk::span<const float> column(row);
    const mk::intervals chunk(mk::segments::dense(1, 1), column.first(1), column.subspan(1, 1));
    on.run([&] {
      return mk::composite_chunk(on.executor, chunk, mk::from_density(column.subspan(2, 1)), {0.0f}, batch,
                                 scratch);
    });
  }
  CHECK_CLOSE(batch.depth().to_host(), reals{0.5 + 5e9 * std::exp(-18.0)});
}

TEST_CASE("a picture does not drift over many chunks" * doctest::test_suite("cpu")) {
  const mk::cpu ex;
  const int rounds = long_ray_samples(backend<mk::cpu>()) / 32;
  const uniform_fog fog{2.0f / static_cast<float>(rounds), 0.3f};
  mk::resumable_batch batch(ex, 1, 1, 1);
  mk::workspace scratch(ex);
  const mk::span<const float> density(&fog.density, 1), color(&fog.color, 1);
  for (int round = 0; round < rounds; ++round) {
    const floats start{static_cast<float>(round)}, end{static_cast<float>(round + 1)};
    mk::check(mk::composite_chunk(ex, {mk::segments::dense(1, 1), start, end}, mk::from_density(density),
                                  color, {0.0f}, batch, scratch));
  }
  CHECK(relative_error({batch.opacity().read(0), batch.color().read(0), batch.depth().read(0)},
                       fog_picture(fog, rounds)) < 1e-6);
  mk::resumable_state state = batch;
  state.remainders = state.color;
  CHECK(refused(mk::start_rays(ex, state), "state.remainders"));
}

BACKEND_TEST("merged parts do not drift, and a hidden part may be infinitely far") {
  const int count = long_ray_samples(on) / 32;
  const float alpha = 2.0f / static_cast<float>(count);
  auto opacity = on.upload(floats(count, alpha)), depth = on.upload(floats(count, alpha));
  auto merged = on.template allocate<float>(2), by_opacity = on.template allocate<float>(2);
  const mk::span<float> out(merged);
  const auto merge = [&](int parts) {
    on.run([&] {
      return mk::merge_parts(on.executor, parts, {{}, opacity, depth}, {},
                             {{}, out.first(1), out.subspan(1, 1)});
    });
    return download(merged);
  };
  CHECK(relative_error(merge(count), reals(2, 1 - std::pow(1.0 - alpha, count))) < 1e-6);

  opacity.assign(floats{1.0f, 0.5f});
  depth.assign(floats{2.0f, mk::infinity});
  CHECK_CLOSE(merge(2), reals{1, 2});
  const auto upstream = on.upload(floats{1.0f}), zero = on.upload(floats{0.0f});
  on.run([&] {
    return mk::merge_parts_backward(on.executor, 2, {{}, opacity, depth}, {}, {{}, upstream, zero},
                                    {{}, by_opacity});
  });
  CHECK_CLOSE(download(by_opacity), reals{0.5, 0});
}
