// What is left of an owner after a move, and temporaries that go straight into a call.

#include <marchkit/host/ray_buffer.hpp>
#include <marchkit/host/resumable_batch.hpp>

#include "tests/suite/grid/grid_shapes.hpp"

// NOLINTBEGIN(bugprone-use-after-move): that is what these test

using namespace testing;

TEST_CASE("a move leaves a buffer empty, and it can be refilled" * doctest::test_suite("cpu")) {
  mk::buffer a(mk::cpu{}, std::vector<int>{1, 2}), b(mk::cpu{}, std::vector<int>{3});
  b = std::move(a);
  CHECK((a.empty() && a.data() == nullptr && b.to_host() == std::vector<int>{1, 2}));
  a.assign(std::vector<int>{4});
  auto& same = a;
  a = std::move(same);
  CHECK(a.to_host() == std::vector<int>{4});
}

BACKEND_TEST("an owner that was moved from is refused by name") {
  const Executor& ex = on.executor;
  const mk::grid_shape shape = centered_shape({4, 4, 4});
  mk::occupancy_grid a(ex, shape, mk::occupancy::full), b(ex, shape, mk::occupancy::empty);
  const mk::ray_buffer rays(ex, std::vector<mk::vec3>{{-2.0f, 0.25f, 0.25f}},
                            std::vector<mk::vec3>{{1.0f, 0.0f, 0.0f}});
  mk::sample_buffer samples(ex, 1, 16), other_samples(ex, 1, 16);
  auto scratch = on.template allocate<uint8_t>(mk::march_scratch_bytes(1));
  const auto march = [&](const mk::occupancy_grid<Executor>& grid) {
    return on.attempt([&] { return mk::march(ex, rays, grid, {0.25f}, samples, scratch); });
  };
  b = std::move(a);
  CHECK_THROWS_WITH(mk::check(march(a)), "marchkit: grid.words is missing, as in a grid that was moved from");
  other_samples = std::move(samples);
  CHECK(refused(march(b), "output.offsets"));
  CHECK_THROWS_WITH(static_cast<void>(samples.report()), doctest::Contains("moved from"));
  samples.resize(1, 16);
  CHECK(march(b).ok());
  CHECK(samples.report().samples == 8);

  mk::density_grid first(ex, shape, mk::occupancy::full), second(ex, shape, mk::occupancy::empty);
  second = std::move(first);
  CHECK(refused(mk::reset_grid(ex, mk::occupancy::full, first), "grid.words"));
  CHECK_THROWS_WITH(static_cast<void>(first.checkpoint()), doctest::Contains("moved from"));
  CHECK_THROWS_WITH(first.restore(second.checkpoint()), doctest::Contains("moved from"));

  mk::resumable_batch batch(ex, 1, 16), other_batch(ex, 1, 16);
  other_batch = std::move(batch);
  CHECK(refused(mk::start_rays(ex, batch), "state.live_count"));
  CHECK_THROWS_WITH(batch.shrink_to_live(), doctest::Contains("state.live_count"));
}

// NOLINTEND(bugprone-use-after-move)

// Warnings are errors in CI, so this also shows that none is given. compile_errors has the cases that get
// one.
TEST_CASE("a temporary may go straight into a call" * doctest::test_suite("cpu")) {
  using floats = std::vector<float>;
  floats color(2);
  mk::check(mk::composite(mk::cpu{}, mk::segments::dense(1, 1), mk::from_alpha(floats{0.5f}),
                          mk::interleaved<2>(floats{1, 0}), {mk::planar<2>(floats{0, 1})},
                          {mk::interleaved<2>(color)}, mk::workspace(mk::cpu{})));
  CHECK(color == floats{0.5f, 0.5f});

  // A temporary view owns nothing, and may be kept.
  mk::composite_options options;
  options.background = mk::span<float>(color).first(1);
  mk::view<const float> kept;
  kept = mk::interleaved<1>(color);
  CHECK((options.background(0, 0) == 0.5f && kept.rows() == 2));
}
