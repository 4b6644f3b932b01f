// What the checking mode finds inside arrays.

#include <marchkit/batch/depth.hpp>
#include <marchkit/batch/distortion.hpp>
#include <marchkit/batch/interlevel.hpp>
#include <marchkit/batch/merge_parts.hpp>
#include <marchkit/batch/merge_samples.hpp>
#include <marchkit/batch/prune.hpp>
#include <marchkit/batch/resample.hpp>
#include <marchkit/batch/scatter.hpp>
#include <marchkit/batch/search.hpp>
#include <marchkit/exec/checked.hpp>
#if defined(__CUDACC__)
#include <marchkit/exec/checked.cuh>
#endif

#include "tests/support/test.hpp"

namespace {

using namespace testing;
using floats = std::vector<float>;

/// The argument that a call on a dense layout was refused for, or "". A capture cannot read the arrays.
template <class Executor, class Call>
void check_verdict(const backend<Executor>& on, const char* argument, const Call& call) {
  const mk::status result = on.attempt([&] { return call(mk::checked{on.executor}); });
  CHECK(std::string(result.argument) == (on.captured() ? "" : argument));
}

}  // namespace

BACKEND_TEST("checking mode names swapped edges, in any row of a strided array") {
  constexpr int n = 9000;
  auto scratch = on.template allocate<uint8_t>(mk::segment_scratch_bytes(mk::segments::dense(1, n)));
  for (const int fault : {-1, 0, 4096, n - 1}) {
    floats pairs(2 * size_t{n});
    for (int i = 0; i < 2 * n; ++i) pairs[i] = static_cast<float>(i / 2 == fault ? i ^ 1 : i);
    const auto edges = on.upload(pairs);
    auto opacity = on.template allocate<float>(1);
    const mk::view<const float, 2> rows = mk::interleaved<2>(edges);
    const mk::intervals samples(mk::segments::dense(1, n), rows.channel(0), rows.channel(1));
    // Backwards through memory too.
    const mk::intervals reversed(samples.layout, mk::strided(&rows(n - 1, 0), n, -2),
                                 mk::strided(&rows(n - 1, 1), n, -2));
    for (const mk::intervals& input : {samples, reversed}) {
      check_verdict(on, fault < 0 ? "" : "samples.t_ends", [&](const auto& ex) {
        return mk::composite(ex, input, mk::from_density(rows.channel(0)), {{}, opacity}, scratch);
      });
    }
    CHECK(untouched(opacity) == (fault >= 0 && !on.captured()));
  }
}

BACKEND_TEST("checking mode names samples out of order, unless they are padding") {
  // Two rays. The second goes back.
  const auto starts = on.upload(floats{5, 6, 3, 1}), ends = on.upload(floats{6, 7, 4, 2});
  const mk::intervals samples(mk::segments::dense(2, 2), starts, ends);
  auto per_ray = on.template allocate<float>(2), per_sample = on.template allocate<float>(4);
  for (const float last : {0.25f, 0.0f}) {
    const auto w = on.upload(floats{0.25f, 0.25f, 0.25f, last});
    const char* const verdict = last > 0 ? "samples.t_starts" : "";
    check_verdict(on, verdict,
                  [&](const auto& ex) { return mk::distortion_loss(ex, samples, w, per_ray, {}); });
    check_verdict(on, verdict, [&](const auto& ex) { return mk::median_depth(ex, samples, w, per_ray, {}); });
    check_verdict(on, verdict,
                  [&](const auto& ex) { return mk::depth_moments(ex, samples, w, {}, {per_ray}, {}); });
    check_verdict(on, verdict, [&](const auto& ex) {
      return mk::composite(ex, samples, mk::from_density(w), {{}, {}, per_ray}, {});
    });
    check_verdict(on, "", [&](const auto& ex) {
      return mk::composite(ex, samples, mk::from_density(w), {{}, per_ray}, {});
    });
    check_verdict(on, verdict, [&](const auto& ex) {
      return mk::resample_edges(ex, samples, w, {}, {mk::bin_layout::dense(2, 2), per_sample}, {});
    });
  }
}

BACKEND_TEST("checking mode names unsorted edges and keys") {
  const auto up = on.upload(floats{0, 1, 1}), down = on.upload(floats{0, 2, 1});
  const mk::ray_values sorted{mk::segments::dense(1, 3), up}, unsorted{sorted.layout, down};
  auto out = on.template allocate<float>(5);
  auto places = on.template allocate<int32_t>(3);
  const mk::ray_bins bins{mk::bin_layout::dense(1, 5), out};
  const mk::bin_layout two = mk::bin_layout::dense(1, 2);
  check_verdict(on, "edges",
                [&](const auto& ex) { return mk::resample_centers(ex, unsorted, up, {}, bins); });
  check_verdict(on, "keys",
                [&](const auto& ex) { return mk::search_sorted(ex, unsorted, sorted, places, places); });
  check_verdict(on, "",
                [&](const auto& ex) { return mk::search_sorted(ex, sorted, unsorted, places, places); });
  check_verdict(on, "fine", [&](const auto& ex) { return mk::merge_edges(ex, sorted, unsorted, bins); });
  check_verdict(on, "edges",
                [&](const auto& ex) { return mk::interlevel_loss(ex, {two, down, up, sorted, up}, out); });
  check_verdict(on, "proposal_edges",
                [&](const auto& ex) { return mk::interlevel_loss(ex, {two, up, up, unsorted, up}, out); });
}

BACKEND_TEST("checking mode names a repeated index") {
  const auto values = on.upload(floats{0.1f, 0.2f, 0.3f});
  const auto offsets = on.upload(std::vector<int32_t>{0, 2});
  for (const std::vector<int32_t>& host : {std::vector<int32_t>{1, 1, 0}, {2, 0, 2}, {-1, -1, 0}}) {
    const auto indices = on.upload(host);
    auto out = on.template allocate<float>(3);
    const mk::status result = on.attempt([&] {
      return mk::gather_samples_backward(mk::checked{on.executor}, mk::segments::packed(offsets, 3), indices,
                                         values, out);
    });
    // Only the two live rows count.
    CHECK(std::string(result.argument) ==
          (on.captured() ? "samples.offsets" : (host[0] == 1 ? "source_indices" : "")));
    CHECK(untouched(out) == !result.ok());
    check_verdict(on, host[0] < 0 ? "" : "options.order", [&](const auto& ex) {
      return mk::merge_parts(ex, 3, {{}, values}, {{}, mk::interleaved(indices, 3)}, {{}, out.first(1)});
    });
  }
}

BACKEND_TEST("checking mode names a cell past the output, and keys that are not in order") {
  const auto values = on.upload(floats{1, 2, 0, 3});
  const auto cells = on.upload(std::vector<int32_t>{0, -1, 2, 1});
  auto sums = on.template allocate<float>(3);
  auto offsets = on.template allocate<int32_t>(3), order = on.template allocate<int32_t>(8);
  auto scratch = on.template allocate<uint8_t>(mk::scatter_scratch_bytes(3));
  for (const int n : {2, 3}) {
    check_verdict(on, n == 2 ? "indices" : "",
                  [&](const auto& ex) { return mk::scatter_add(ex, cells, values, sums.first(n), scratch); });
    const mk::ray_values keys{mk::segments::dense(n - 1, 4 / (n - 1)), values};
    check_verdict(on, n == 2 ? "first.values" : "",
                  [&](const auto& ex) { return mk::merge_samples(ex, keys, keys, offsets.first(n), order); });
  }
}
