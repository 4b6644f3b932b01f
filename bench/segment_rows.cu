#include <marchkit/batch/prune_in_rounds.hpp>
#include <marchkit/batch/scan.hpp>

#include "bench/rows.hpp"

namespace bench {
namespace {

template <class Executor>
void exclusive_sum(row<Executor>& r, const sample_set<Executor>& set, const mk::segments& layout) {
  const auto values = random_buffer<float>(r.executor, set.size(), 1);
  auto sums = mk::make_buffer<float>(r.executor, set.size());
  r.measure(
      8 * set.size() + 4 * set.rays(),
      [&] { return mk::exclusive_sum(r.executor, layout, values, sums, r.scratch); },
      [&] {
        for (const checked_ray& ray : rays_to_check(set)) {
          const auto terms = fetch(values, ray.begin, ray.count), actual = fetch(sums, ray.begin, ray.count);
          double sum = 0.0;
          for (int i = 0; i < ray.count; sum += terms[i++]) expect_close(actual[i], sum, "a sum");
        }
      });
}

template <class Executor>
void reduce(row<Executor>& r, const sample_set<Executor>& set) {
  const auto values = random_buffer<float>(r.executor, set.size(), 1);
  auto sums = mk::make_buffer<float>(r.executor, set.rays());
  r.measure(
      4 * set.size() + 8 * set.rays(),
      [&] { return mk::reduce_rays(r.executor, set.samples, values, mk::plus{}, 0.0f, sums, r.scratch); },
      [&] {
        for (const checked_ray& ray : rays_to_check(set)) {
          double sum = 0.0;
          for (const float term : fetch(values, ray.begin, ray.count)) sum += term;
          expect_close(sums.read(ray.index), sum, "a sum");
        }
      });
}

/// Stands for a network.
struct look_up_density {
  mk::pruning_round round;
  const float* all;
  float* density;

  MARCHKIT_HOST_DEVICE void operator()(int64_t first) const {
    for (int64_t i = first; i < *round.live_count; i += threads) density[i] = all[round.source_indices(i)];
  }
  static constexpr int64_t threads = 1 << 18;
};

template <bool InRounds, class Executor>
void prune(row<Executor>& r, const sample_set<Executor>& set) {
  mk::sample_buffer kept(r.executor, set.rays(), set.size());
  mk::visibility_options options;
  options.early_stop_eps = 1e-4f;
  auto density = mk::make_buffer<float>(r.executor, InRounds ? set.size() : 0);
  const auto evaluate = [&](const mk::pruning_round& round) {
    return r.executor.for_each(look_up_density::threads,
                               look_up_density{round, set.density.data(), density.data()});
  };
  const auto work = [&] {
    if (InRounds)
      return mk::prune_in_rounds(r.executor, set.samples, evaluate, mk::from_density(density), {options},
                                 kept, {}, r.scratch);
    return mk::prune_invisible(r.executor, set.samples, mk::from_density(set.density), options, kept, {},
                               r.scratch);
  };
  mk::check(work());
  r.measure(12 * set.size() + 12 * int64_t{kept.report().samples} + 8 * set.rays(), work, [&] {
    for (const checked_ray& ray : rays_to_check(set)) {
      const auto range = fetch(kept.offsets(), ray.index, 2);
      const int count = range[1] - range[0];
      expect(count >= 0 && count <= ray.count && (count == 0 || ray.transmittance[count - 1] > 0.9999e-4) &&
                 (count == ray.count || ray.transmittance[count] < 1.0001e-4),
             "the number of visible samples");
      expect(fetch(kept.t_starts(), range[0], count) == fetch(set.samples.t_starts(), ray.begin, count) &&
                 fetch(kept.t_ends(), range[0], count) == fetch(set.samples.t_ends(), ray.begin, count) &&
                 fetch(kept.ray_indices(), range[0], count) == std::vector<int32_t>(count, ray.index),
             "the kept samples");
    }
  });
}

}  // namespace

template <class Executor>
void add_segment_rows(context<Executor>& shared) {
  using samples = sample_set<Executor>;
  const auto sum = [](row<Executor>& r, const samples& set) { exclusive_sum(r, set, set.samples); };
  add_sample_rows(shared, "exclusive_sum", sum);
  add_sample_rows(shared, "short_rays/exclusive_sum",
                  [](row<Executor>& r, const samples& set) { exclusive_sum(r, set, set.bounded()); });
  add_sample_rows(shared, "reduce", reduce<Executor>);
  add_sample_rows(shared, "prune", prune<false, Executor>);
  add_sample_rows(shared, "prune_in_rounds", prune<true, Executor>);
  add_shape_rows(shared, "sum", sum);
  add_shape_rows(shared, "reduce", reduce<Executor>);
}

BENCH_INSTANTIATE(add_segment_rows);

}  // namespace bench
