#include <marchkit/batch/grid.hpp>
#include <marchkit/batch/shared_edges.hpp>

#include "tests/support/test.hpp"

namespace {

using namespace testing;

BACKEND_TEST("shared_edges joins samples that touch, and keeps whole rays") {
  std::vector<int32_t> offsets{0}, edge_offsets{0};
  std::vector<float> starts, ends, edges;
  std::vector<uint8_t> is_start, is_end;
  float t = 0.0f;  // Runs on across rays, whose edges must stay apart all the same.
  for (const int count : {3, 0, 1, 32, 33, 100, 0}) {
    for (int i = 0; i < count; ++i) {
      const bool gap = i % 7 == 2 || i == 64;
      if (gap) t += 0.5f;
      if (gap || i == 0) {
        edges.push_back(t);
        is_start.push_back(1);
        is_end.push_back(0);
      }
      is_start.back() = 1;
      starts.push_back(t);
      t += 1.0f;
      ends.push_back(t);
      edges.push_back(t);
      is_start.push_back(0);
      is_end.push_back(1);
    }
    offsets.push_back(static_cast<int32_t>(starts.size()));
    edge_offsets.push_back(static_cast<int32_t>(edges.size()));
  }
  const auto device_offsets = on.upload(offsets);
  const auto t_starts = on.upload(starts), t_ends = on.upload(ends);
  const mk::intervals samples{mk::segments::packed(device_offsets, t_starts.size()), t_starts, t_ends};
  auto scratch = on.template allocate<uint8_t>(mk::shared_edges_scratch_bytes(7));

  const int32_t all = edge_offsets.back();
  for (const int32_t capacity : {all, all - 1}) {
    auto out_offsets = on.template allocate<int32_t>(8);
    auto values = on.template allocate<float>(capacity);
    auto out_start = on.template allocate<uint8_t>(capacity),
         out_end = on.template allocate<uint8_t>(capacity);
    auto report = on.template allocate<mk::sample_report>(1);
    const mk::edge_list output{out_offsets, values, out_start, out_end, report.data()};
    on.run([&] { return mk::shared_edges(on.executor, samples, output, scratch); });

    const int32_t stored = capacity == all ? all : edge_offsets[5];
    const auto leading = [&](auto array) {
      array.resize(stored);
      return array;
    };
    for (int32_t& offset : edge_offsets) offset = std::min(offset, stored);
    CHECK(out_offsets.to_host() == edge_offsets);
    CHECK(leading(values.to_host()) == leading(edges));
    CHECK(leading(out_start.to_host()) == leading(is_start));
    CHECK(leading(out_end.to_host()) == leading(is_end));
    CHECK(report.to_host()[0].samples_needed == all);
    if (stored < capacity) CHECK(out_end.to_host()[stored] == poison);
    CHECK(refused(mk::shared_edges(on.executor, samples, {out_offsets, values, {}, out_end}, scratch),
                  "output.is_start"));
  }
}

BACKEND_TEST("locate_points finds the finest cell, or none") {
  const mk::grid_shape shape{{mk::vec3(-1.0f), mk::vec3(1.0f)}, {2, 4, 8}, 2};
  const auto points = on.upload(std::vector<mk::vec3>{{-0.9f, -0.9f, -0.9f},
                                                      {0.5f, -0.2f, 0.3f},
                                                      {1.5f, 0.5f, -1.9f},
                                                      {2.5f, 0.0f, 0.0f},
                                                      {NAN, 0.0f, 0.0f}});
  auto cells = on.template allocate<int32_t>(5);
  on.run([&] { return mk::locate_points(on.executor, shape, points, cells); });
  CHECK(cells.to_host() == std::vector<int32_t>{0, 32 + 8 + 5, 64 + 32 + 16, -1, -1});
  CHECK(refused(mk::locate_points(on.executor, shape, points, {}), "cells"));
}

}  // namespace
