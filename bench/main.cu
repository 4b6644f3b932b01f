#include <cstdio>
#include <cstring>

#include "bench/rows.hpp"

#if defined(_OPENMP)
#include <omp.h>
#endif

namespace bench {
namespace {

void print_help() {
  std::printf(
      "marchkit_bench [--workloads DIR] [--volume FILE] [--device cpu|gpu] [--scale X] [Google Benchmark's "
      "options]\n"
      "  --workloads DIR  a folder of workloads; without it they are procedural\n"
      "  --volume FILE    a NRRD file for the tracking and surface rows; without it, a procedural one\n"
      "  --device         default: the GPU if there is one. CPU rows start with cpu/\n"
      "  --scale X        shrinks the procedural inputs, for a quick run\n"
      "  --benchmark_filter=REGEX, --benchmark_list_tests, --benchmark_out=FILE.json and so on\n");
}

struct settings {
  std::string workloads, volume, device;
  double scale = 1.0;
};

settings parse(int argc, char** argv) {
  settings chosen;
  for (int i = 1; i < argc; ++i) {
    const std::string argument = argv[i], name = argument.substr(0, argument.find('='));
    if (name != "--workloads" && name != "--volume" && name != "--device" && name != "--scale")
      throw std::runtime_error("unknown option " + name);
    if (name == argument && i + 1 == argc) throw std::runtime_error(name + " needs a value");
    const std::string value = name == argument ? argv[++i] : argument.substr(name.size() + 1);
    if (name == "--workloads") chosen.workloads = value;
    if (name == "--volume") chosen.volume = value;
    if (name == "--device") chosen.device = value;
    if (name == "--scale") chosen.scale = std::strtod(value.c_str(), nullptr);
  }
  if (!chosen.device.empty() && chosen.device != "cpu" && chosen.device != "gpu")
    throw std::runtime_error("--device must be cpu or gpu");
  if (!(chosen.scale > 0.0 && chosen.scale <= 1.0))
    throw std::runtime_error("--scale must be above 0 and at most 1");
  return chosen;
}

mk::status copy(const mk::cpu& executor, float* to, const float* from, int64_t count) {
  constexpr int64_t piece = 1024;
  return executor.for_each(count / piece, [=](int64_t i) {
    std::memcpy(to + i * piece, from + i * piece, piece * sizeof(float));
  });
}

#if defined(__CUDACC__)
mk::status copy(const mk::gpu& executor, float* to, const float* from, int64_t count) {
  return mk::cuda_status(
      cudaMemcpyAsync(to, from, count * sizeof(float), cudaMemcpyDeviceToDevice, executor.stream()), "copy");
}

/// On the stream, since a graph may hand a copy to a slower engine.
double copy_seconds(const mk::gpu& executor, const call& work) {
  const stopwatch watch(executor.stream());
  return median_of([&] {
    mk::check(work());
    return watch.seconds(work);
  });
}
#endif

double copy_seconds(const mk::cpu& executor, const call& work) { return median_seconds(executor, work); }

/// The yardstick of every other row, so it is measured whichever rows are chosen.
template <class Executor>
void add_copy_row(context<Executor>& shared) {
  const int64_t count = 1024 * shared.scaled(1 << 18), bytes = 8 * count;
  const auto from = random_buffer<float>(shared.executor, count, 1);
  auto to = mk::make_buffer<float>(shared.executor, count);
  const double seconds =
      copy_seconds(shared.executor, [&] { return copy(shared.executor, to.data(), from.data(), count); });
  expect(to.read(count - 1) == from.read(count - 1), "the copy");
  shared.copy_rate = static_cast<double>(bytes) / seconds;
  benchmark::AddCustomContext("copy_bytes_per_second", std::to_string(shared.copy_rate));
  add_row(shared, "copy", [=](row<Executor>& r) {
    for ([[maybe_unused]] auto iteration : r.state) r.state.SetIterationTime(seconds);
    r.state.SetBytesProcessed(bytes);
  });
}

template <class Executor>
int run(context<Executor> shared, const settings& chosen) {
  shared.workloads =
      chosen.workloads.empty() ? procedural_workloads(chosen.scale) : read_workloads(chosen.workloads);
  shared.volume = chosen.volume.empty() ? procedural_scan(128) : read_scan(chosen.volume);
  add_copy_row(shared);
  add_march_rows(shared);
  add_cell_rows(shared);
  add_composite_rows(shared);
  add_segment_rows(shared);
  add_render_rows(shared);
  add_training_rows(shared);
  add_march_variant_rows(shared);
  add_grid_exchange_rows(shared);
  add_projection_rows(shared);
  add_volume_rows(shared);
  add_render_training_rows(shared);
  add_tracking_rows(shared);
  add_surface_rows(shared);
  add_order_rows(shared);
  add_network_rows(shared);
  add_zip_rows(shared);
  if constexpr (Executor::group_size > 1) {
    add_channel_rows(shared);
    add_cub_rows(shared);
  }
  const size_t rows = benchmark::RunSpecifiedBenchmarks();
  return rows > 0 && shared.failures == 0 ? 0 : 1;
}

int run(const settings& chosen) {
#if defined(__CUDACC__)
  if (chosen.device != "cpu" && mk::gpu_available()) {
    cudaDeviceProp properties{};
    cudaStream_t stream = nullptr;
    check_cuda(cudaGetDeviceProperties(&properties, 0));
    check_cuda(cudaStreamCreate(&stream));
    benchmark::AddCustomContext("device", properties.name);
    return run(context<mk::gpu>{mk::gpu{stream}, "", chosen.scale}, chosen);
  }
#endif
  if (chosen.device == "gpu") throw std::runtime_error("there is no GPU, or this build has no CUDA");
  if (chosen.device.empty())
    std::fprintf(stderr, "SKIPPED: the GPU rows, since there is no GPU or this build has no CUDA\n");
  int threads = 1;
#if defined(_OPENMP)
  threads = omp_get_max_threads();
#endif
  benchmark::AddCustomContext("device", "CPU, " + std::to_string(threads) + " threads");
  return run(context<mk::cpu>{{}, "cpu/", chosen.scale}, chosen);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv, bench::print_help);
  try {
    return bench::run(bench::parse(argc, argv));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "marchkit_bench: %s\n", error.what());
    return 2;
  }
}
