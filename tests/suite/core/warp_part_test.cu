#include <marchkit/group/scan.hpp>

#include "tests/support/test.hpp"

#if defined(__CUDACC__)
namespace {

using namespace testing;

constexpr int threads = 64;

/// Wider than a word, so that a shuffle takes several.
MARCHKIT_INLINE int64_t value_of(int thread) { return (int64_t{thread} << 33) + thread + 1; }

struct lane_results {
  int rank, neighbour;
  uint32_t votes;
  int64_t last, below, above, prefix, totals;
};

template <int Size>
__global__ void use_parts(lane_results* results) {
  __shared__ int slots[threads];
  const mk::warp_part<Size> part{};
  const int thread = static_cast<int>(threadIdx.x);
  const int64_t own = value_of(thread);
  lane_results r{};
  r.rank = part.rank();
  // The parts of a warp go round a different number of times, so none may wait for another.
  for (int round = 0; round <= thread / Size % 3; ++round) {
    r.votes = part.ballot(thread % 3 == 0);
    r.last = part.shuffle(own, Size - 1);
    r.below = part.shuffle_up(own, 1);
    r.above = part.shuffle_down(own, 1);
    r.prefix = mk::group_inclusive_scan(part, own);
    r.totals += mk::group_reduce(part, own);
    slots[thread] = thread + 100 * round;
    part.sync();
    r.neighbour = slots[thread ^ (Size - 1)];
    part.sync();
  }
  results[thread] = r;
}

template <int Size>
void check_parts() {
  CAPTURE(Size);
  const auto on = gpu_backend(false);
  auto results = on.allocate<lane_results>(threads);
  use_parts<Size><<<1, threads, 0, on.executor.stream()>>>(results.data());
  const std::vector<lane_results> lanes = results.to_host();
  for (int thread = 0; thread < threads; ++thread) {
    CAPTURE(thread);
    const int first = thread / Size * Size, last = first + Size - 1, rounds = thread / Size % 3 + 1;
    uint32_t votes = 0;
    int64_t prefix = 0, total = 0;
    for (int other = first; other <= last; ++other) {
      if (other % 3 == 0) votes |= 1u << (other - first);
      if (other <= thread) prefix += value_of(other);
      total += value_of(other);
    }
    const lane_results& r = lanes[thread];
    CHECK(r.rank == thread - first);
    CHECK(r.votes == votes);
    CHECK(r.last == value_of(last));
    CHECK(r.below == value_of(thread == first ? thread : thread - 1));
    CHECK(r.above == value_of(thread == last ? thread : thread + 1));
    CHECK(r.prefix == prefix);
    CHECK(r.totals == rounds * total);
    CHECK(r.neighbour == first + last - thread + 100 * (rounds - 1));
  }
}

}  // namespace

GPU_TEST_IN("gpu", "the parts of a warp work apart") {
  check_parts<1>();
  check_parts<2>();
  check_parts<4>();
  check_parts<8>();
  check_parts<16>();
  check_parts<32>();
}
#endif
