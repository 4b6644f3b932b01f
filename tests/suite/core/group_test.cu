#include <marchkit/exec/executor.hpp>
#include <marchkit/group/scan.hpp>

#include "tests/support/test.hpp"

namespace {

using namespace testing;

/// Decimal digits in a row, so that the order of combination shows.
struct digits {
  uint64_t value = 0, scale = 1;
};

struct concatenate {
  MARCHKIT_HOST_DEVICE digits operator()(digits a, digits b) const {
    return {a.value * b.scale + b.value, a.scale * b.scale};
  }
};

struct lane_results {
  uint64_t inclusive, exclusive, total;
};

struct scan_lanes : mk::detail::without_shared_memory {
  lane_results* results;

  template <class Group>
  MARCHKIT_HOST_DEVICE void operator()(const Group& group, mk::detail::nothing& /*shared*/,
                                       int64_t /*task*/) const {
    const digits own{static_cast<uint64_t>(group.rank() % 9 + 1), 10};
    results[group.rank()] = {mk::group_inclusive_scan(group, own, concatenate{}).value,
                             mk::group_exclusive_scan(group, own, digits{}, concatenate{}).value,
                             mk::group_reduce(group, own, concatenate{}).value};
  }
};

struct find_thresholds : mk::detail::without_shared_memory {
  int size;
  int* found;

  template <class Group>
  MARCHKIT_HOST_DEVICE void operator()(const Group& group, mk::detail::nothing& /*shared*/,
                                       int64_t task) const {
    const int position = mk::detail::group_search(group, 0, size, [task](int i) { return i >= task; });
    if (group.rank() == 0) found[task] = position;
  }
};

struct diverging : mk::detail::without_shared_memory {
  template <class Group>
  void operator()(const Group& group, mk::detail::nothing& /*shared*/, int64_t /*task*/) const {
    if (group.rank() < 5) static_cast<void>(group.ballot(true));
  }
};

}  // namespace

BACKEND_TEST("group scans combine lanes in order") {
  auto results = on.template allocate<lane_results>(Executor::group_size);
  on.run([&] { return on.executor.for_each_group(1, scan_lanes{{}, results.data()}); });
  const auto lanes = results.to_host();
  uint64_t expected = 0;
  for (size_t lane = 0; lane < lanes.size(); ++lane) {
    CHECK(lanes[lane].exclusive == expected);
    expected = expected * 10 + lane % 9 + 1;
    CHECK(lanes[lane].inclusive == expected);
  }
  for (const lane_results& lane : lanes) CHECK(lane.total == expected);
}

BACKEND_TEST("a group search finds every position") {
  for (const int size : {0, 1, 32, 33, 34, 1100}) {
    auto found = on.template allocate<int>(size + 2);
    on.run([&] { return on.executor.for_each_group(size + 2, find_thresholds{{}, size, found.data()}); });
    std::vector<int> expected(size + 2, size);
    for (int i = 0; i < size; ++i) expected[i] = i;
    CHECK(found.to_host() == expected);
  }
}

TEST_CASE("the simulated warp catches lanes that diverge" * doctest::test_suite("warp")) {
  CHECK(refused(simulated_warp{}.for_each_group(1, diverging{}), "simulated warp"));
}
