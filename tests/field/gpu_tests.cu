// The GPU's field against the CPU's, and its speed.
#ifdef __CUDACC__

#include "tests/field/shared_checks.hpp"

namespace field_tests {
namespace {

using nerf::check_cuda;

struct owned_stream {
  cudaStream_t stream = nullptr;

  owned_stream() { check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking)); }
  owned_stream(const owned_stream&) = delete;
  ~owned_stream() { cudaStreamDestroy(stream); }
};

/// Captures `work`, which fails if it allocates or synchronises, and returns the milliseconds per replay.
template <class Work>
float replay(const marchkit::gpu& ex, int times, const Work& work) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  cudaEvent_t start = nullptr, stop = nullptr;
  check_cuda(cudaStreamBeginCapture(ex.stream(), cudaStreamCaptureModeGlobal));
  work();
  check_cuda(cudaStreamEndCapture(ex.stream(), &graph));
  check_cuda(cudaGraphInstantiate(&runnable, graph, 0));
  check_cuda(cudaEventCreate(&start));
  check_cuda(cudaEventCreate(&stop));
  check_cuda(cudaGraphLaunch(runnable, ex.stream()));  // the first replay is a warm-up
  check_cuda(cudaEventRecord(start, ex.stream()));
  for (int i = 1; i < times; ++i) check_cuda(cudaGraphLaunch(runnable, ex.stream()));
  check_cuda(cudaEventRecord(stop, ex.stream()));
  check_cuda(cudaEventSynchronize(stop));
  float milliseconds = 0;
  check_cuda(cudaEventElapsedTime(&milliseconds, start, stop));
  check_cuda(cudaEventDestroy(start));
  check_cuda(cudaEventDestroy(stop));
  check_cuda(cudaGraphExecDestroy(runnable));
  check_cuda(cudaGraphDestroy(graph));
  return milliseconds / static_cast<float>(times - 1);
}

void check_close(const char* what, double error, double tolerance) {
  std::printf("  %-28s relative error %.1e\n", what, error);
  CHECK_MESSAGE(error < tolerance, doctest::String(what));
}

/// Half rounds to 5e-4. That also flips the ReLU of about one unit in a few thousand, which changes that
/// unit's whole gradient, so gradients differ by about the square root of that share.
template <template <class> class Field>
void compare(const marchkit::gpu& ex, const char* name, const nerf::field_options& options,
             const batch& samples) {
  const pass_result expected = run_pass<Field>(marchkit::cpu{}, options, samples);
  const pass_result actual = run_pass<Field>(ex, options, samples);
  const size_t live = samples.live, blocks = expected.gradients.size();
  std::printf("%s, %d samples\n", name, samples.live);
  check_close("density", relative_error(actual.density, expected.density, live), 3e-3);
  if (blocks == 3) check_close("colour", relative_error(actual.rgb, expected.rgb, 3 * live), 3e-3);
  for (size_t b = 0; b < blocks; ++b) {
    check_close(block_names[b], relative_error(actual.gradients[b], expected.gradients[b]), 5e-2);
  }
}

/// The features and the table's gradient.
template <class Executor>
std::array<floats, 2> run_hash_grid(const Executor& ex, const batch& samples) {
  const nerf::hash_grid grid({16, 15, 4, 512});
  nerf::parameters<Executor> table(ex, grid.parameter_count());
  table.reset(ex, 0, grid.parameter_count(), 1, 0);
  batch_on<Executor> data(ex, samples);
  marchkit::buffer<float, Executor> storage(ex, floats(32 * samples.positions.size()));
  const nerf::planes features{storage.data(), samples.capacity, 32};
  const nerf::live_count live{data.count.data(), samples.capacity};
  nerf::encode(ex, grid, table.view().values, live, data.positions.data(), features);
  nerf::encode_backward(ex, grid, live, data.positions.data(), features, table.view().gradients);
  return {storage.to_host(), fetch(ex, table.view().gradients, table.view().size)};
}

/// The output and both gradients of a network whose numbers are all small integers, which half holds exactly.
template <class Executor, int HiddenLayers>
std::array<floats, 3> run_integer_network(const Executor& ex, nerf::mlp_shape<HiddenLayers> shape) {
  constexpr int64_t capacity = 40100;
  const nerf::live_count live{nullptr, 40007};
  std::mt19937 random(2);
  const auto draw = [&](int64_t count, int scales) {
    floats values(count);
    for (int64_t i = 0; i < count; ++i) {
      values[i] = std::ldexp(static_cast<float>(random() % 3) - 1, static_cast<int>(i / 50 % scales));
    }
    return marchkit::buffer<float, Executor>(ex, values);
  };
  auto weights = draw(shape.weight_count(), 1), grad_weights = draw(shape.weight_count(), 1);
  auto input = draw(shape.inputs * capacity, 1), grad_input = draw(shape.inputs * capacity, 1);
  auto output = draw(shape.outputs * capacity, 1), grad_output = draw(shape.outputs * capacity, 2);
  const auto rows = [&](auto& storage) {
    return nerf::planes{storage.data(), capacity, static_cast<int>(storage.size() / capacity)};
  };
  nerf::mlp_forward(ex, shape, weights.data(), live, rows(input), rows(output));
  nerf::mlp_backward(ex, shape, weights.data(), live, rows(input), rows(grad_output), rows(grad_input),
                     grad_weights.data());
  return {output.to_host(), grad_input.to_host(), grad_weights.to_host()};
}

template <int HiddenLayers>
void compare_integer_network(const marchkit::gpu& ex, nerf::mlp_shape<HiddenLayers> shape) {
  const auto expected = run_integer_network(marchkit::cpu{}, shape);
  const auto actual = run_integer_network(ex, shape);
  std::printf("integer network, %d -> %d x %d -> %d\n", shape.inputs, HiddenLayers, shape.width,
              shape.outputs);
  check_close("output", relative_error(actual[0], expected[0]), 1e-6);
  check_close("input gradient", relative_error(actual[1], expected[1]), 1e-6);
  check_close("weight gradient", relative_error(actual[2], expected[2]), 1e-6);
}

TEST_SUITE("gpu") {
  TEST_CASE_FIXTURE(owned_stream, "the networks alone match the CPU's where half does not round") {
    const marchkit::gpu ex{stream};
    compare_integer_network<1>(ex, {32, 64, 16});
    compare_integer_network<2>(ex, {32, 64, 3});
    compare_integer_network<2>(ex, {10, 21, 1});
  }

  TEST_CASE_FIXTURE(owned_stream, "the hash grid alone matches the CPU's to float precision") {
    const batch samples(5003, 5100);
    const auto expected = run_hash_grid(marchkit::cpu{}, samples);
    const auto actual = run_hash_grid(marchkit::gpu{stream}, samples);
    std::printf("hash grid\n");
    check_close("features", relative_error(actual[0], expected[0]), 1e-4);
    check_close("gradient", relative_error(actual[1], expected[1]), 1e-4);
  }

  TEST_CASE_FIXTURE(owned_stream, "outputs and gradients match the CPU's") {
    const marchkit::gpu ex{stream};
    // Enough samples that a block takes several tiles, and gradients that half could not hold unscaled.
    compare<nerf::radiance_field>(ex, "full size", {}, batch(70001, 71003, 1e-9F));
    compare<nerf::radiance_field>(ex, "little", little_options(), batch(3001, 3100, 1e6F));
    compare<nerf::radiance_field>(ex, "odd shape", {{11, 12, 3, 100}, 37}, batch(3001, 3001));
    compare<nerf::density_field>(ex, "proposal", nerf::proposal_options(128, 1), batch(3001, 4096));
  }

  TEST_CASE_FIXTURE(owned_stream, "evaluation in chunks on the GPU") {
    check_chunked_evaluation(marchkit::gpu{stream});
  }

  TEST_CASE_FIXTURE(owned_stream, "points in slots on the GPU") { check_slots(marchkit::gpu{stream}); }

  TEST_CASE_FIXTURE(owned_stream, "a count is limited to the batch on the GPU") {
    check_count_limits(marchkit::gpu{stream});
  }

  TEST_CASE_FIXTURE(owned_stream, "a replayed graph fits a known function") {
    const marchkit::gpu ex{stream};
    const auto repeat = [&](int times, const auto& step) { replay(ex, times, step); };
    check_fit<nerf::radiance_field>(ex, little_options(), 1024, repeat);
    check_fit<nerf::density_field>(ex, little_options(), 1024, repeat);
    check_fit<nerf::radiance_field>(ex, {}, 1 << 17, repeat);
  }

  TEST_CASE_FIXTURE(owned_stream, "time of each stage at full size") {
    const marchkit::gpu ex{stream};
    constexpr int32_t size = 1 << 18;
    const auto time = [&](const char* stage, const auto& work) {
      std::printf("  %-36s %.3f ms\n", stage, replay(ex, 21, work));
    };
    nerf::radiance_field<marchkit::gpu> field(ex, {}, size);
    nerf::density_field<marchkit::gpu> proposal(ex, nerf::proposal_options(256, 1), size);
    nerf::adam<marchkit::gpu> optimizer(ex, {1e-6F});
    batch_on<marchkit::gpu> data(ex, batch(size, size));
    const vec3* positions = data.positions.data();
    const auto blocks = field.parameter_blocks();
    const nerf::hash_grid grid({});
    const nerf::live_count live{nullptr, size};
    nerf::plane_buffer<marchkit::gpu> first(ex, 32, size), second(ex, 32, size);
    const nerf::planes in = first.view(), out = second.view();
    const auto time_network = [&](const char* forward, const char* backward, auto shape,
                                  nerf::parameter_view w) {
      time(forward, [&] {
        nerf::mlp_forward(ex, shape, w.values, live, in.slice(0, shape.inputs), out.slice(0, shape.outputs));
      });
      time(backward, [&] {
        nerf::mlp_backward(ex, shape, w.values, live, in.slice(0, shape.inputs), in.slice(0, shape.outputs),
                           out.slice(0, shape.inputs), w.gradients);
      });
    };

    std::printf("%d samples\n", size);
    time("hash grid forward", [&] { nerf::encode(ex, grid, blocks[0].values, live, positions, in); });
    time("hash grid backward",
         [&] { nerf::encode_backward(ex, grid, live, positions, in, blocks[0].gradients); });
    time_network("density network forward", "density network backward", nerf::mlp_shape<1>{32, 64, 16},
                 blocks[1]);
    time_network("colour network forward", "colour network backward", nerf::mlp_shape<2>{31, 64, 3},
                 blocks[2]);
    time("density only", [&] { field.density(data.points, data.density); });
    time("forward", [&] { data.forward(field); });
    time("backward", [&] { data.backward(field); });
    // Adam is timed within a step: alone, it would find no gradients.
    const auto step = [&](auto& trained) {
      data.forward(trained);
      data.backward(trained);
      optimizer.step(trained.parameter_blocks());
    };
    time("proposal forward + backward + Adam", [&] { step(proposal); });
    time("forward + backward + Adam", [&] { step(field); });
    CHECK(std::isfinite(root_mean_square(data.rgb.to_host())));
  }
}

}  // namespace
}  // namespace field_tests

#endif
