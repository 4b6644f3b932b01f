// Where the owners' memory comes from.

#include <map>

#include <marchkit/host/sample_buffer.hpp>

#include "tests/support/test.hpp"

namespace {

using namespace testing;

/// Takes its memory from a plain executor, up to a budget, and keeps the books.
template <class Executor>
struct counting_allocator : mk::allocator {
  std::map<void*, size_t> live;
  size_t largest = 1 << 20, misalignment = 0;
  int wrong_sizes = 0;

  void* allocate(size_t bytes) override {
    void* memory = nullptr;
    if (bytes > largest || !Executor{}.allocate(&memory, bytes + misalignment).ok()) return nullptr;
    return live.emplace(static_cast<char*>(memory) + misalignment, bytes).first->first;
  }
  void deallocate(void* memory, size_t bytes) noexcept override {
    wrong_sizes += live[memory] != bytes ? 1 : 0;
    live.erase(memory);
    Executor{}.deallocate(static_cast<char*>(memory) - misalignment);
  }
};

template <class Executor>
void check_marching(const Executor& executor) {
  const mk::buffer origins(executor, std::vector<mk::vec3>(1)),
      directions(executor, std::vector<mk::vec3>{{1, 0, 0}});
  mk::sample_buffer samples(executor);
  mk::workspace scratch(executor);
  mk::march_to_fit(executor, {origins, directions, 0.0f, 1.0f}, mk::no_grid{}, {0.25f}, samples, scratch);
  CHECK(samples.t_ends().to_host() == std::vector<float>{0.25f, 0.5f, 0.75f, 1.0f});
}

template <class Executor>
void check_allocator(const Executor& executor, counting_allocator<Executor>& source) {
  {
    mk::buffer<float, Executor> array(executor, 100);
    array.resize(10);
    CHECK(source.live == std::map<void*, size_t>{{array.data(), 400}});
    CHECK(refused(array.try_resize(1 << 20), "allocator"));
    check_marching(executor);
  }
  source.misalignment = 4;
  CHECK_THROWS_WITH(mk::make_buffer<float>(executor, 1), doctest::Contains("aligned to 16 bytes"));
  CHECK((source.live.empty() && source.wrong_sizes == 0));
}

}  // namespace

TEST_CASE("owners on the CPU take memory from the caller's allocator, and give it back") {
  counting_allocator<mk::cpu> source;
  check_allocator(mk::cpu{&source}, source);
}

#if defined(__CUDACC__)
GPU_TEST_IN("gpu", "owners on the GPU take memory from an allocator, or from a pool in the stream's order") {
  const cudaStream_t stream = gpu_backend(false).executor.stream();
  counting_allocator<mk::gpu> source;
  mk::gpu_options options;
  options.allocator = &source;
  check_allocator(mk::gpu{stream, options}, source);
  options.stream_ordered_memory = true;
  CHECK_THROWS_WITH(mk::make_buffer<float>(mk::gpu{stream, options}, 1),
                    doctest::Contains("cannot be combined"));
  options.allocator = nullptr;
  check_marching(mk::gpu{stream, options});

  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  REQUIRE(cudaMemPoolCreate(&options.pool, &properties) == cudaSuccess);
  const auto in_use = [&] {
    uint64_t bytes = 0;
    CHECK(cudaStreamSynchronize(stream) == cudaSuccess);
    CHECK(cudaMemPoolGetAttribute(options.pool, cudaMemPoolAttrUsedMemCurrent, &bytes) == cudaSuccess);
    return bytes;
  };
  {
    const auto array = mk::make_buffer<float>(mk::gpu{stream, options}, 1000);
    CHECK(in_use() >= 4000);
  }
  CHECK(in_use() == 0);
  CHECK(cudaMemPoolDestroy(options.pool) == cudaSuccess);
}
#endif
