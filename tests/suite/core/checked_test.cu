#include <marchkit/batch/convert.hpp>
#include <marchkit/exec/checked.hpp>
#if defined(__CUDACC__)
#include <marchkit/exec/checked.cuh>
#endif

#include "tests/support/test.hpp"

namespace {

using namespace testing;

/// Converts the offsets to ray indices in checking mode, and returns the status and the indices.
template <class Executor>
std::pair<mk::status, std::vector<int32_t>> convert(const backend<Executor>& on,
                                                    const std::vector<int32_t>& host, int64_t capacity) {
  const auto offsets = on.upload(host);
  auto indices = on.template allocate<int32_t>(capacity);
  const mk::status result = on.attempt([&] {
    return mk::ray_indices_from_offsets(mk::checked{on.executor}, mk::segments::packed(offsets, capacity),
                                        indices);
  });
  return {result, indices.to_host()};
}

bool says(const mk::status& result, const std::string& text) {
  return mk::to_string(result).find(text) != std::string::npos;
}

}  // namespace

BACKEND_TEST("checking mode passes sorted offsets, and refuses to read them in a capture") {
  const auto result = convert(on, {0, 2, 2, 3}, 3);
  if (on.captured()) {
    CHECK(refused(result.first, "samples.offsets"));
    CHECK(says(result.first, "graph capture"));
  } else {
    CHECK(result.first.ok());
    CHECK(result.second == std::vector<int32_t>{0, 0, 2});
  }
}

BACKEND_TEST("checking mode names wrong offsets before anything is written") {
  const auto refuses = [&](const std::vector<int32_t>& offsets, const char* text) {
    const auto result = convert(on, offsets, 4);
    CHECK(refused(result.first, "samples.offsets"));
    CHECK(says(result.first, on.captured() ? "graph capture" : text));
    CHECK(result.second == std::vector<int32_t>(4, -1));
  };
  refuses({0, 3, 2, 4}, "is not sorted: an offset is below the one before (expected 3, got 2)");
  refuses({0, 2, 5}, "runs past the capacity of the arrays (expected 4, got 5)");
  refuses({-1, 2, 4}, "holds a negative offset");
  // The offsets are read in pieces of 8192.
  for (const size_t fault : {8191, 8192, 19999}) {
    std::vector<int32_t> offsets(20000, 2);
    offsets[fault] = 1;
    refuses(offsets, "is not sorted");
  }
}

BACKEND_TEST("checking mode runs a dense layout, also in a capture") {
  auto indices = on.template allocate<int32_t>(4);
  on.run([&] {
    return mk::ray_indices_from_offsets(mk::checked{on.executor}, mk::segments::dense(2, 2), indices);
  });
  CHECK(indices.to_host() == std::vector<int32_t>{0, 0, 1, 1});
}

#if defined(__CUDACC__)
GPU_TEST_IN("gpu", "checking mode names host memory given to the GPU") {
  std::vector<int32_t> host_offsets{0, 1, 2}, host_indices{7, 7};
  for (const bool captured : {false, true}) {
    const auto on = gpu_backend(captured);
    const mk::checked executor{on.executor};
    auto indices = on.allocate<int32_t>(2);
    const mk::status input = on.attempt([&] {
      return mk::ray_indices_from_offsets(executor, mk::segments::packed(host_offsets, 2), indices);
    });
    CHECK(refused(input, "samples.offsets"));
    CHECK(says(input, "is host memory"));
    const mk::status output = on.attempt(
        [&] { return mk::ray_indices_from_offsets(executor, mk::segments::dense(2, 1), host_indices); });
    CHECK(refused(output, "ray_indices"));
    CHECK(says(output, "is host memory"));
  }
  CHECK(host_indices == std::vector<int32_t>{7, 7});
}

GPU_TEST_IN("gpu", "checking mode wraps an executor that derives from gpu") {
  struct own_gpu : mk::gpu {};
  const mk::checked executor{own_gpu{}};
  std::vector<int32_t> on_host(2);
  CHECK(says(mk::ray_indices_from_offsets(executor, mk::segments::dense(2, 1), on_host), "is host memory"));
}

GPU_TEST_IN("gpu", "checking mode passes pinned and managed memory") {
  const mk::checked executor{gpu_backend(false).executor};
  int32_t *pinned = nullptr, *managed = nullptr;
  REQUIRE(cudaMallocHost(&pinned, 2 * sizeof(int32_t)) == cudaSuccess);
  REQUIRE(cudaMallocManaged(&managed, 2 * sizeof(int32_t)) == cudaSuccess);
  for (int32_t* memory : {pinned, managed}) {
    memory[1] = -1;
    CHECK(
        mk::ray_indices_from_offsets(executor, mk::segments::dense(2, 1), mk::span<int32_t>(memory, 2)).ok());
    REQUIRE(executor.synchronize().ok());
    CHECK(memory[1] == 1);
  }
  CHECK(cudaFreeHost(pinned) == cudaSuccess);
  CHECK(cudaFree(managed) == cudaSuccess);
}

// From the attributes that CUDA would give, so that it needs no second GPU.
TEST_CASE("checking mode names another device's memory" * doctest::test_suite("cpu")) {
  int word = 0;
  cudaPointerAttributes found{};
  found.type = cudaMemoryTypeDevice;
  found.device = 1;
  found.devicePointer = &word;
  CHECK(mk::detail::usable_on(1, "density", &word, found).ok());
  CHECK(mk::to_string(mk::detail::usable_on(0, "density", &word, found)) ==
        "marchkit: density is memory of another device than the current one (expected 0, got 1)");
  found.type = cudaMemoryTypeManaged;
  CHECK(mk::detail::usable_on(0, "density", &word, found).ok());
  found.type = cudaMemoryTypeHost;
  found.devicePointer = nullptr;
  CHECK(refused(mk::detail::usable_on(0, "density", &word, found), "density"));
}
#endif
