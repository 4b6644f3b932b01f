// Pruning in rounds, against visibility in float64.

#include <marchkit/batch/prune_in_rounds.hpp>
#include <marchkit/host/sample_buffer.hpp>

#include "tests/support/packed_rays.hpp"

namespace {

using namespace testing;

/// Stands for a network: looks each sample's raw density up, and marks that it did.
struct raw_lookup {
  mk::pruning_round round;
  mk::intervals input;
  const float* all;
  float* raw;
  int32_t* evaluations;

  MARCHKIT_HOST_DEVICE void operator()(int64_t i) const {
    if (i >= *round.live_count) return;
    const int row = round.source_indices(i), ray = round.ray_indices(i);
    const bool agrees = round.samples.t_starts(i) == input.t_starts(row) &&
                        round.samples.t_ends(i) == input.t_ends(row) && row >= input.layout.offset(ray) &&
                        row < input.layout.offset(ray + 1) && i >= round.samples.layout.offset(ray) &&
                        i < round.samples.layout.offset(ray + 1);
    raw[i] = all[row];
    evaluations[row] += agrees ? 1 : 100;
  }
};

template <class Executor>
void check_rounds(const backend<Executor>& on, const ray_shape& shape, const mk::round_options& options) {
  INFO(shape.name, ", rounds: ", options.rounds);
  const reals raw = shape.random_rows(-2, 4, 1);
  std::vector<int32_t> kept, kept_offsets{0}, needed(shape.capacity);
  for (int ray = 0; ray < shape.rays(); ++ray) {
    double through = 1;
    bool asked = true;
    for (int k = 0, round = 0, next = 0, width = options.first_samples; k < shape.count(ray); ++k) {
      if (k == next && round++ < options.rounds) {
        asked = through >= options.visibility.early_stop_eps;
        next += std::exchange(width, width * options.growth);
      }
      const int i = shape.offsets[ray] + k;
      const double passing = std::exp(-std::exp(raw[i]) * shape.width(i));
      needed[i] = asked ? 1 : 0;
      if (through >= options.visibility.early_stop_eps && 1 - passing >= options.visibility.alpha_threshold)
        kept.push_back(i);
      through *= passing;
    }
    kept_offsets.push_back(static_cast<int32_t>(kept.size()));
  }

  const device_rays rays(on, shape);
  const auto all = upload_as(on, raw);
  auto chosen = rays.per_sample();
  auto evaluations = on.upload(std::vector<int32_t>(shape.capacity)),
       sources = rays.template per_sample<int32_t>();
  auto scratch = on.template allocate<uint8_t>(mk::prune_in_rounds_scratch_bytes(rays.samples));
  mk::sample_buffer out(on.executor, shape.rays(), shape.capacity);
  int rounds = 0;
  const auto evaluate = [&](const mk::pruning_round& round) {
    CHECK(round.index == rounds++);
    return on.executor.for_each(
        round.samples.layout.capacity(),
        raw_lookup{round, rays.samples, all.data(), chosen.data(), evaluations.data()});
  };
  on.run([&] {
    return mk::prune_in_rounds(on.executor, rays.samples, evaluate,
                               mk::from_density(mk::activated(chosen, mk::exp_activation{})), options, out,
                               sources, scratch);
  });
  kept.resize(shape.capacity, -1);
  CHECK(rounds == options.rounds);
  CHECK(out.offsets().to_host() == kept_offsets);
  CHECK(sources.to_host() == kept);
  CHECK(evaluations.to_host() == needed);
}

}  // namespace

BACKEND_TEST("pruning in rounds keeps the visible samples, and asks for none behind an opaque round") {
  for (const ray_shape& shape : stress_shapes()) check_rounds(on, shape, {{0.05f, 1e-3f}, 5, 3, 6});
  check_rounds(on, mixed_shape(), {{0.05f}, 4, 1, 1});
  check_rounds(on, mixed_shape(), {{0.0f}, 1, 1, 3});
  check_rounds(on, crowded_shape(), {{0.3f}, 700, 2, 2});
}

BACKEND_TEST("pruning in rounds refuses bad options, passes a failure on, and stays within its arrays") {
  const device_rays rays(on, corrupt_shape(1));
  const auto density = rays.filled(2400);
  mk::sample_buffer out(on.executor, rays.samples.layout.rays(), 500);
  auto scratch = on.template allocate<uint8_t>(mk::prune_in_rounds_scratch_bytes(rays.samples));
  mk::status answer;
  const auto attempt = [&](const mk::round_options& options) {
    return on.attempt([&] {
      return mk::prune_in_rounds(
          on.executor, rays.samples, [&](const mk::pruning_round& /*round*/) { return answer; },
          mk::from_density(density), options, out, {}, scratch);
    });
  };
  CHECK(refused(attempt({{}, 0}), "options.first_samples"));
  CHECK(refused(attempt({{}, 1, 0}), "options.growth"));
  CHECK(refused(attempt({{}, 1, 1, 0}), "options.rounds"));
  CHECK(attempt({{}, INT32_MAX, INT32_MAX, 3}).ok());
  CHECK(attempt({}).ok());
  for (const int32_t offset : out.offsets().to_host()) CHECK((offset >= 0 && offset <= 500));
  answer = {mk::error_code::cuda, "network", "failed"};
  CHECK(refused(attempt({}), "network"));
}
