// Repetition, concurrency, graph replay and sizes past 2^31. Smaller versions run on the CPU.

#include <functional>
#include <memory>
#include <thread>

#include <marchkit/batch/accumulate.hpp>
#include <marchkit/batch/composite.hpp>
#include <marchkit/batch/composite_backward.hpp>
#include <marchkit/batch/random.hpp>

#include "tests/suite/march/march_harness.hpp"

namespace {

using namespace testing;
using namespace testing::marching;

struct shade {
  float* density;
  mk::view<float, 3> color;
  MARCHKIT_HOST_DEVICE void operator()(int index, int /*ray*/, const mk::sample& s) const {
    density[index] = 3.0f * fabsf(s.position.x);
    color.store3(index, s.position);
  }
};

/// A march, a composite and its backward, with memory of its own.
template <class Executor>
class training_step {
 public:
  training_step(const backend<Executor>& on, const std::vector<mk::ray>& host_rays, const oracle::grid& cells)
      : on_(on),
        count_(static_cast<int64_t>(host_rays.size())),
        capacity_(120 * count_),
        rays_(on, host_rays),
        grid_(on, cells),
        marched_(on, count_, capacity_),
        counter_(on.upload(std::vector<uint64_t>{0})),
        per_ray_(on.template allocate<float>(4 * count_)),
        per_sample_(on.template allocate<float>(8 * capacity_)),
        scratch_(on.template allocate<uint8_t>(mk::segment_scratch_bytes(marched_.samples()))) {}

  mk::status launch() {
    const Executor& executor = on_.executor;
    const auto part = [&](int first, int channels) {
      return mk::span<float>(per_sample_).subspan(first * capacity_, channels * capacity_);
    };
    const mk::span<float> density = part(0, 1), depth = mk::span<float>(per_ray_).subspan(3 * count_, count_);
    const auto rgb = mk::interleaved<3>(part(1, 3)), color = mk::interleaved<3>(per_ray_.first(3 * count_));
    mk::march_options options = stepping(0.01f);
    options.jitter = true;
    options.random.device_counter = counter_.data();
    const mk::packed_samples samples = marched_.samples();
    MARCHKIT_TRY(mk::march(executor, rays_.batch(), grid_.view(), options, samples,
                           shade{density.data(), rgb}, marched_.scratch));
    MARCHKIT_TRY(mk::composite(executor, samples, mk::from_density(density), rgb, {1.0f}, {color, {}, depth},
                               scratch_));
    return mk::composite_backward(executor, samples, mk::from_density(density), rgb, {1.0f},
                                  {color, {}, depth}, {part(4, 1), mk::interleaved<3>(part(5, 3))}, scratch_);
  }

  uint64_t* counter() { return counter_.data(); }
  packed samples() const { return marched_.to_host(); }

  /// Overwrites the inputs in place, as between two replays of a graph.
  void replace_inputs(const std::vector<mk::ray>& host_rays, const oracle::grid& cells) {
    rays_.rays.assign(host_rays);
    grid_.words.assign(uploaded_grid(on_, cells).words.to_host());
  }

  /// Every live output. It then poisons them, so that the next launch must write them again.
  std::vector<float> take_results() {
    const int64_t live = marched_.report.read(0).samples;
    const std::vector<float> all = per_sample_.to_host(), t_starts = marched_.t_starts.to_host();
    std::vector<float> results = per_ray_.to_host();
    results.insert(results.end(), t_starts.begin(), t_starts.begin() + live);
    results.insert(results.end(), &all[4 * capacity_], &all[4 * capacity_ + live]);
    results.insert(results.end(), &all[5 * capacity_], all.data() + 5 * capacity_ + 3 * live);
    per_ray_.assign(std::vector<float>(per_ray_.size(), not_a_number));
    per_sample_.assign(std::vector<float>(all.size(), not_a_number));
    return results;
  }

  std::vector<float> run() {
    on_.run([&] { return launch(); });
    return take_results();
  }

 private:
  backend<Executor> on_;
  int64_t count_, capacity_;
  uploaded_rays<Executor> rays_;
  uploaded_grid<Executor> grid_;
  march_outputs<Executor> marched_;
  mk::buffer<uint64_t, Executor> counter_;
  mk::buffer<float, Executor> per_ray_, per_sample_;
  mk::buffer<uint8_t, Executor> scratch_;
};

struct scene {
  std::vector<mk::ray> rays;
  oracle::grid grid;

  scene(uint64_t seed, int ray_count) {
    dice draw(seed);
    rays = random_rays(draw, ray_count);
    grid = random_grid(draw, {unit_box, {32, 32, 32}}, 0.6f);
  }
};

template <class Executor>
void check_repeats(const backend<Executor>& on, int ray_count, int runs) {
  const scene input(1, ray_count);
  training_step step(on, input.rays, input.grid);
  const std::vector<float> first = step.run();
  REQUIRE(step.samples().report.whole_rays == ray_count);
  CHECK(std::all_of(first.begin(), first.end(), [](float x) { return std::isfinite(x); }));
  for (int run = 1; run < runs; ++run) REQUIRE(same_bits(step.run(), first));
}

/// A thread for each backend, with its own scene, must get what it gets alone.
template <class Executor>
void check_threads(const std::vector<backend<Executor>>& backends, int ray_count, int runs) {
  std::vector<std::vector<float>> alone;
  for (size_t i = 0; i < backends.size(); ++i) {
    const scene input(i, ray_count);
    alone.push_back(training_step(backends[0], input.rays, input.grid).run());
  }
  std::vector<std::string> outcomes(backends.size());
  std::vector<std::thread> threads;
  threads.reserve(backends.size());
  for (size_t i = 0; i < backends.size(); ++i) {
    threads.emplace_back([&, i] {
      try {
        const scene input(i, ray_count);
        training_step step(backends[i], input.rays, input.grid);
        for (int run = 0; run < runs; ++run) outcomes[i] += same_bits(step.run(), alone[i]) ? "=" : "x";
      } catch (const std::exception& error) {
        outcomes[i] = error.what();
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const std::string& outcome : outcomes) CHECK(outcome == std::string(runs, '='));
}

/// `record(calls)` returns a function that runs them again. Each replay must equal a fresh, direct run.
template <class Executor, class Record>
void check_replay(const backend<Executor>& on, int ray_count, const Record& record) {
  const scene scenes[] = {{1, ray_count}, {2, ray_count}};
  training_step replayed(on, scenes[0].rays, scenes[0].grid);
  const auto launch = record([&] {
    MARCHKIT_TRY(mk::advance_counter(on.executor, replayed.counter()));
    return replayed.launch();
  });
  std::vector<float> previous;
  for (uint64_t replay = 1; replay <= 5; ++replay) {
    CAPTURE(replay);
    const scene& input = scenes[replay / 2 % 2];  // Twice in a row, when only the jitter changes.
    replayed.replace_inputs(input.rays, input.grid);
    on.run(launch);
    training_step direct(on, input.rays, input.grid);
    mk::check(on.executor.copy(direct.counter(), &replay, sizeof(replay)));
    const std::vector<float> results = replayed.take_results();
    CHECK(same_bits(results, direct.run()));
    CHECK_FALSE(same_bits(results, previous));
    previous = results;
  }
}

struct fill_random {
  float* values;
  uint64_t seed;
  MARCHKIT_HOST_DEVICE float at(int64_t i) const {
    return mk::random_uniform(seed, 0, static_cast<uint64_t>(i));
  }
  MARCHKIT_HOST_DEVICE void operator()(int64_t i) const { values[i] = at(i); }
};

/// Composites and accumulates a little over `elements` values, and checks the rays at the start, around that
/// element and at the end.
template <int Channels, class Executor>
void check_many_elements(const backend<Executor>& on, int64_t elements) {
  constexpr int length = 100;
  const Executor& executor = on.executor;
  const int64_t crossing = elements / (int64_t{Channels} * length), rays = crossing + 50, n = rays * length;
  const auto array = [&](int64_t size, uint64_t seed) {
    mk::buffer<float, Executor> values(executor, size);
    on.run([&] { return executor.for_each(size, fill_random{values.data(), seed}); });
    return values;
  };
  const auto alpha = array(n, 1), values = array(n * Channels, 2), grad_color = array(rays * Channels, 3);
  auto color = array(rays * Channels, 4), sums = array(rays * Channels, 4), grad_alpha = array(n, 4),
       grad_values = array(n * Channels, 4);
  const mk::segments layout = mk::segments::dense(rays, length);
  auto scratch = on.template allocate<uint8_t>(mk::segment_scratch_bytes(layout));
  const auto rows = [](auto& flat) { return mk::interleaved<Channels>(flat); };
  on.run([&] {
    MARCHKIT_TRY(
        mk::composite(executor, layout, mk::from_alpha(alpha), rows(values), {}, {rows(color)}, scratch));
    MARCHKIT_TRY(mk::composite_backward(executor, layout, mk::from_alpha(alpha), rows(values), {},
                                        {rows(grad_color)}, {grad_alpha, rows(grad_values)}, scratch));
    return mk::accumulate(executor, layout, alpha, rows(values), rows(sums), scratch);
  });

  for (const int64_t ray : {int64_t{0}, crossing - 1, crossing, crossing + 1, rays - 1}) {
    CAPTURE(ray);
    const auto of_ray = [&](const mk::buffer<float, Executor>& all) {
      std::vector<float> part(all.size() / rays);
      mk::check(executor.copy(part.data(), all.data() + ray * part.size(), part.size() * sizeof(float)));
      return part;
    };
    const std::vector<float> a = of_ray(alpha), v = of_ray(values), g = of_ray(grad_color);
    std::vector<double> through{1}, behind(Channels), plain_sums(Channels), by_alpha(length),
        by_values(v.size());
    for (const float x : a) through.push_back(through.back() * (1.0 - x));
    for (int i = length - 1; i >= 0; --i) {
      for (int c = 0; c < Channels; ++c) {
        const double value = v[i * Channels + c];
        by_alpha[i] += through[i] * (value - behind[c]) * g[c];
        by_values[i * Channels + c] = through[i] * a[i] * g[c];
        behind[c] += a[i] * (value - behind[c]);
        plain_sums[c] += a[i] * value;
      }
    }
    CHECK_CLOSE(of_ray(color), behind);
    CHECK_CLOSE(of_ray(sums), plain_sums);
    CHECK_GRADIENT(of_ray(grad_alpha), by_alpha);
    CHECK_GRADIENT(of_ray(grad_values), by_values);
  }
}

#if defined(__CUDACC__)
void check_cuda(cudaError_t code) { mk::check(mk::cuda_status(code, "a CUDA call")); }

void check_streams() {
  std::vector<backend<mk::gpu>> backends;
  for (int i = 0; i < 8; ++i) {
    cudaStream_t stream = nullptr;
    check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    backends.emplace_back(mk::gpu{stream});
  }
  check_threads(backends, 2000, 25);
  for (const auto& on : backends) check_cuda(cudaStreamDestroy(on.executor.stream()));
}

/// Captures the calls once, and returns a function that replays the graph.
auto capture_graph(cudaStream_t stream, const std::function<mk::status()>& calls) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  check_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  const mk::status result = calls();
  check_cuda(cudaStreamEndCapture(stream, &graph));
  mk::check(result);
  check_cuda(cudaGraphInstantiate(&runnable, graph, 0));
  check_cuda(cudaGraphDestroy(graph));
  const std::shared_ptr<CUgraphExec_st> owner(runnable, cudaGraphExecDestroy);
  return [owner, stream] { return mk::cuda_status(cudaGraphLaunch(owner.get(), stream), "cudaGraphLaunch"); };
}

void check_graph_replay() {
  const auto on = gpu_backend(false);
  check_replay(on, 3000, [&](const auto& calls) { return capture_graph(on.executor.stream(), calls); });
}

/// Endless rays in endless space each take every step that a ray may.
void check_huge_need() {
  constexpr int64_t count = 1100, each = mk::limits::steps_per_ray, fitting = mk::limits::samples / each;
  static_assert(count * each > int64_t{1} << 32);
  const auto on = gpu_backend(false);
  const uploaded_rays rays(on, std::vector<mk::ray>(count, along_x));
  const packed result = run_march(on, rays.batch(), mk::no_grid{}, stepping(1.0f), 3 * each - 1);
  CHECK(result.fields() == report_fields{count * each, 2 * each, 2, 0, count, 0, 0, each});
  CHECK(result.t_ends.back() == static_cast<float>(each));

  march_outputs<mk::gpu> out(on, count, 0);
  on.run([&] {
    return mk::march_count(on.executor, rays.batch(), mk::no_grid{}, stepping(1.0f), out.offsets,
                           out.report.data(), out.scratch);
  });
  std::vector<int32_t> expected;
  for (int64_t ray = 0; ray <= count; ++ray)
    expected.push_back(static_cast<int32_t>((ray < fitting ? ray : fitting) * each));
  CHECK(out.offsets.to_host() == expected);
  CHECK(out.report.read(0).samples_needed == count * each);
}

#endif

bool has_free_memory([[maybe_unused]] size_t gigabytes) {
#if defined(__CUDACC__)
  size_t available = 0, total = 0;
  return cudaMemGetInfo(&available, &total) == cudaSuccess && available >= gigabytes * 1000000000;
#else
  return false;
#endif
}

}  // namespace

TEST_CASE("repeats, threads and replays give the same bits on the CPU" * doctest::test_suite("cpu")) {
  check_repeats(backend<mk::cpu>(), 200, 3);
  check_threads(std::vector<backend<mk::cpu>>(8), 100, 3);
  check_replay(backend<mk::cpu>(), 100, [](const auto& calls) { return calls; });
}

TEST_CASE("the checks of huge arrays hold for small ones" * doctest::test_suite("cpu")) {
  check_many_elements<4>(backend<mk::cpu>(), 1 << 16);
  check_many_elements<48>(backend<mk::cpu>(), 1 << 16);
}

GPU_TEST_IN("gpu-stress", "100 runs of march, composite and backward give the same bits") {
  TESTING_ON_GPU(check_repeats(gpu_backend(false), 8200, 100));
}

GPU_TEST_IN("gpu-stress", "8 host threads work on their own streams") { TESTING_ON_GPU(check_streams()); }

GPU_TEST_IN("gpu-stress", "a replayed graph sees changed inputs and draws fresh jitter") {
  TESTING_ON_GPU(check_graph_replay());
}

GPU_TEST_IN("gpu-stress", "a march that needs more than 2^32 samples reports it") {
  TESTING_ON_GPU(check_huge_need());
}

// Skipped as a case, so that it does not count as a pass, unless a GPU is required.
TEST_CASE("element indices pass 2^31 in composite, its backward and accumulate" *
          doctest::test_suite("gpu-large") *
          doctest::skip(!gpu_present() || !(gpu_required() || has_free_memory(23)))) {
  TESTING_ON_GPU(check_many_elements<4>(gpu_backend(false), int64_t{1} << 31));
  TESTING_ON_GPU(check_many_elements<48>(gpu_backend(false), int64_t{1} << 31));
}
