#include <marchkit/batch/random.hpp>

#include "tests/support/test.hpp"

#if defined(__CUDACC__)
namespace {

using namespace testing;

template <class Tag>
bool starts_early(const mk::detail::tagged_gpu<Tag>& /*executor*/) {
  return mk::detail::may_start_early<Tag>(
      reinterpret_cast<const void*>(&mk::detail::item_kernel<Tag, mk::detail::counter_advancer>));
}

void check_graph_edges(bool early_launch) {
  const auto on = gpu_backend(false);
  mk::gpu_options options;
  options.early_launch = early_launch;
  const mk::gpu executor(on.executor.stream(), options);
  auto counter = on.upload(std::vector<uint64_t>{0});
  const auto count_twice = [&] {
    MARCHKIT_TRY(mk::advance_counter(executor, counter.data()));
    return mk::advance_counter(executor, counter.data());
  };
  on.run(count_twice);
  CHECK(counter.read(0) == 2);

  cudaGraph_t graph = nullptr;
  REQUIRE(cudaStreamBeginCapture(executor.stream(), cudaStreamCaptureModeThreadLocal) == cudaSuccess);
  CHECK(count_twice().ok());
  REQUIRE(cudaStreamEndCapture(executor.stream(), &graph) == cudaSuccess);
  cudaGraphNode_t from = nullptr, to = nullptr;
  size_t edges = 1;
#if CUDART_VERSION >= 13000
  const cudaError_t result = cudaGraphGetEdges(graph, &from, &to, nullptr, &edges);
#else
  const cudaError_t result = cudaGraphGetEdges(graph, &from, &to, &edges);
#endif
  CHECK((result == cudaSuccess) == !(early_launch && starts_early(executor)));
  CHECK(cudaGraphDestroy(graph) == cudaSuccess);
  static_cast<void>(cudaGetLastError());
}

}  // namespace
#endif

GPU_TEST_IN("graph", "without early launch, a captured graph has plain edges") {
  TESTING_ON_GPU(check_graph_edges(false));
}
GPU_TEST_IN("graph", "early launch shows in a captured graph where the GPU has it") {
  TESTING_ON_GPU(check_graph_edges(true));
}
