#include <marchkit/batch/search.hpp>

#include "tests/support/bins.hpp"

namespace {

using namespace testing;
using oracle::rows_of;

/// On a coarse lattice, so that there are ties.
reals with_ties(reals values) {
  for (double& value : values) value = std::round(value * 32) / 32;
  return values;
}

template <class Executor>
void check_search(const backend<Executor>& on, const ray_shape& key_shape, const ray_shape& shape) {
  const reals keys = with_ties(random_ascending(key_shape, 1));
  reals queries = with_ties(shape.random_rows(-0.2, 1.3, 2));
  queries[shape.offsets[0]] = std::nan("");
  const device_values device_keys(on, key_shape, keys), device_queries(on, shape, queries);
  auto left = on.template allocate<int64_t>(shape.capacity),
       right = on.template allocate<int64_t>(shape.capacity);
  on.run([&] { return mk::search_sorted(on.executor, device_keys, device_queries, left, right); });

  std::vector<int64_t> expected_left(shape.capacity, -1), expected_right = expected_left;
  shape.each_sample([&](int ray, int i) {
    const reals row = rows_of(keys, key_shape.offsets, ray);
    if (row.empty()) return;
    const int64_t above =
        std::find_if(row.begin(), row.end() - 1, [&](double key) { return key > queries[i]; }) - row.begin();
    const int base = shape.dense ? 0 : key_shape.offsets[ray];
    expected_right[i] = base + above;
    expected_left[i] = base + std::max<int64_t>(above - 1, 0);
  });
  CHECK(left.to_host() == expected_left);
  CHECK(right.to_host() == expected_right);
}

template <class Executor>
void check_merge(const backend<Executor>& on, const ray_shape& first, const ray_shape& second,
                 int dense_bins) {
  const reals a = with_ties(random_ascending(first, 3)), b = with_ties(random_ascending(second, 4));
  const device_values coarse(on, first, a), fine(on, second, b);
  device_bins out(on, first.rays(),
                  dense_bins > 0 ? dense_bins * first.rays() : first.capacity + second.capacity);
  auto sources = on.template allocate<int32_t>(out.edges.size());
  auto scratch = on.template allocate<uint8_t>(mk::bin_offsets_scratch_bytes(first.rays()));
  on.run([&] {
    if (dense_bins > 0) return mk::merge_edges(on.executor, coarse, fine, out.dense(), sources);
    MARCHKIT_TRY(mk::merged_offsets(on.executor, coarse.layout, fine.layout, out.packing(), scratch));
    return mk::merge_edges(on.executor, coarse, fine, out.packed(), sources);
  });

  std::vector<oracle::bins> expected;
  std::vector<int32_t> expected_sources;
  for (int ray = 0; ray < first.rays(); ++ray) {
    reals edges = rows_of(a, first.offsets, ray);
    append(edges, rows_of(b, second.offsets, ray));
    std::vector<int32_t> order(edges.size());
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(),
              [&](int i, int j) { return edges[i] != edges[j] ? edges[i] < edges[j] : i < j; });
    std::sort(edges.begin(), edges.end());
    if (dense_bins > 0) {
      edges.resize(dense_bins + 1, edges.empty() ? 0.0 : edges.back());
      order.resize(edges.size(), -1);
    }
    if (edges.size() > 1) expected_sources.insert(expected_sources.end(), order.begin(), order.end());
    expected.push_back(oracle::with_midpoints(edges));
  }
  out.check(expected);
  expected_sources.resize(sources.size(), -1);
  CHECK(sources.to_host() == expected_sources);
}

}  // namespace

BACKEND_TEST("search matches a linear scan for dense and packed keys and queries") {
  for (const ray_shape& keys : {ray_shape("keys", {9, 0, 1, 2, 300}, 2, 1), ray_shape::of_dense(5, 17)}) {
    check_search(on, keys, {"queries", {40, 3, 8, 0, 70}, 1, 2});
    check_search(on, keys, ray_shape::of_dense(5, 35));
  }
}

BACKEND_TEST("merging edges matches a stable sort") {
  const ray_shape coarse("coarse", {5, 0, 0, 1, 70, 0, 3}, 1, 2), fine("fine", {9, 4, 0, 0, 33, 1, 0}, 4, 0);
  check_merge(on, coarse, fine, 0);
  check_merge(on, coarse, fine, 40);
  check_merge(on, ray_shape::of_dense(3, 33), ray_shape::of_dense(3, 32), 64);
}

TEST_CASE("search and merge refuse bad arguments by name" * doctest::test_suite("cpu")) {
  const backend<mk::cpu> on;
  const std::vector<float> six(6);
  std::vector<int32_t> indices(6), few(5);
  const mk::ray_values two{mk::segments::dense(2, 3), six}, three{mk::segments::dense(3, 2), six};
  device_bins right_size(on, 2, 10), wrong_size(on, 2, 12);
  CHECK(refused(mk::search_sorted(on.executor, {two.layout, {}}, two, indices, indices), "keys"));
  CHECK(refused(mk::search_sorted(on.executor, two, three, indices, indices), "queries"));
  CHECK(refused(mk::search_sorted(on.executor, two, two, mk::view<int32_t>{}, few), "right"));
  CHECK(refused(mk::merge_edges(on.executor, two, three, right_size.dense()), "fine"));
  CHECK(refused(mk::merge_edges(on.executor, two, two, wrong_size.dense()), "output.layout.bins"));
  CHECK(refused(mk::merge_edges(on.executor, two, two, right_size.dense(), few), "sources"));
  CHECK(
      refused(mk::merged_offsets(on.executor, two.layout, two.layout, right_size.packing(), {}), "scratch"));
}
