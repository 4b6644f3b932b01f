// The sweep of small batches: how it deals out rays, and where its scouts find long ones.

#include <utility>

#include <marchkit/batch/scan.hpp>

#include "tests/support/packed_rays.hpp"

namespace {

using namespace testing;

/// Composes maps x -> a x + b modulo 2^16, with a in the upper half. Any term that is lost, repeated or out
/// of order changes the result.
struct compose {
  static constexpr uint32_t identity = 1u << 16;
  MARCHKIT_HOST_DEVICE uint32_t operator()(uint32_t first, uint32_t second) const {
    return ((first >> 16) * (second >> 16)) << 16 | (((second >> 16) * first + second) & 0xffffu);
  }
};

template <class Executor>
void check_composition(const backend<Executor>& on, const ray_shape& shape) {
  INFO(shape.name);
  device_rays rays(on, shape);
  REQUIRE(mk::detail::suits_ray_sweep(rays.samples));
  std::vector<uint32_t> maps(shape.capacity), totals(shape.rays(), compose::identity), sums(shape.rays());
  for (size_t i = 0; i < maps.size(); ++i)
    maps[i] = static_cast<uint32_t>(mk::random_bits(1, 0, i)) | 1u << 16;
  // The scan runs in place, so rows outside the rays must keep their values.
  std::vector<uint32_t> before = maps, after = maps;
  for (int ray = 0; ray < shape.rays(); ++ray) {
    uint32_t behind = compose::identity;
    for (int i = shape.offsets[ray], back = shape.offsets[ray + 1] - 1; back >= shape.offsets[ray];
         ++i, --back) {
      before[i] = std::exchange(totals[ray], compose{}(totals[ray], maps[i]));
      sums[ray] += maps[i];
      after[back] = behind = compose{}(behind, maps[back]);
    }
  }
  auto forward = on.upload(maps), reverse = on.upload(maps);
  auto reduced = on.template allocate<uint32_t>(shape.rays()),
       summed = on.template allocate<uint32_t>(shape.rays());
  on.run([&] {
    const Executor& ex = on.executor;
    // An operator that commutes takes a shorter way.
    MARCHKIT_TRY(mk::reduce_rays(ex, rays.samples, forward, mk::plus{}, 0u, summed, rays.scratch));
    MARCHKIT_TRY(
        mk::reduce_rays(ex, rays.samples, forward, compose{}, compose::identity, reduced, rays.scratch));
    MARCHKIT_TRY(
        mk::exclusive_scan(ex, rays.samples, forward, compose{}, compose::identity, forward, rays.scratch));
    return mk::inclusive_scan<mk::scan_direction::reverse>(ex, rays.samples, reverse, compose{},
                                                           compose::identity, reverse, rays.scratch);
  });
  CHECK(reduced.to_host() == totals);
  CHECK(summed.to_host() == sums);
  CHECK(forward.to_host() == before);
  CHECK(reverse.to_host() == after);
}

}  // namespace

BACKEND_TEST("each ray of a small batch is swept once and in order, long ones too") {
  std::mt19937 engine(1);
  for (int round = 0; round < 8; ++round) {
    std::vector<int> counts(1 + engine() % 70);
    for (int& count : counts)
      count = engine() % 4 == 0 ? 0 : static_cast<int>(engine() % (2u << engine() % 12));
    // Long rays side by side, and at either end.
    counts[round % 2 == 0 ? 0 : counts.size() - 1] = 2049 + round;
    counts[1 % counts.size()] = 2300;
    const ray_shape shape("round " + std::to_string(round), counts, static_cast<int>(engine() % 300), round);
    check_composition(on, round == 7 ? shape.claiming(100) : shape);
  }
}

BACKEND_TEST("groups that take several rays of a bunch leave none out") {
  // With this many rays, 16 groups share each bunch of 32.
  std::vector<int> counts(4100);
  for (size_t ray = 0; ray < 100; ++ray)
    counts[ray] = counts[counts.size() - 1 - ray] = static_cast<int>(1 + ray * 37 % 400);
  check_composition(on, ray_shape("full bunches", counts, 0, 30000));
}
