#include "tests/support/simulated_warp.hpp"

#include <memory>
#include <vector>

#include "tests/support/fiber.hpp"

namespace testing {
namespace {

constexpr size_t finished = 0;

struct warp_state {
  struct lane_state {
    warp_state* warp = nullptr;
    int index = 0;
    size_t waiting_at = finished;  // The kind and size of its collective.
    std::unique_ptr<fiber> stack;
  };

  const std::function<void(int)>* body = nullptr;
  std::vector<lane_state> lanes = std::vector<lane_state>(warp_lanes);
  // Two sets, since a lane may reach the next collective before another has read the last.
  unsigned char values[2][warp_lanes * largest_exchange] = {};
  int round = 0;

  warp_state() {
    for (int i = 0; i < warp_lanes; ++i)
      lanes[i] = {this, i, finished, std::make_unique<fiber>(run_lane, &lanes[i])};
  }

  static void run_lane(void* argument) {
    auto& lane = *static_cast<lane_state*>(argument);
    for (;;) {
      (*lane.warp->body)(lane.index);
      lane.waiting_at = finished;
      lane.stack->yield();
    }
  }
};

thread_local std::unique_ptr<warp_state> current;

}  // namespace

bool run_warp(const std::function<void(int)>& body, bool descending) {
  if (!current) current = std::make_unique<warp_state>();
  warp_state& warp = *current;
  warp.body = &body;
  do {
    warp.round ^= 1;
    for (int i = 0; i < warp_lanes; ++i) warp.lanes[descending ? warp_lanes - 1 - i : i].stack->resume();
    for (const auto& lane : warp.lanes) {
      if (lane.waiting_at == warp.lanes[0].waiting_at) continue;
      current.reset();  // Its fibers are stuck halfway.
      return false;
    }
  } while (warp.lanes[0].waiting_at != finished);
  return true;
}

const unsigned char* exchange(int lane, collective kind, const void* value, size_t bytes) {
  warp_state& warp = *current;
  unsigned char* const values = warp.values[warp.round];
  std::memcpy(values + lane * largest_exchange, value, bytes);
  warp.lanes[lane].waiting_at = bytes * 8 + static_cast<size_t>(kind);
  warp.lanes[lane].stack->yield();
  return values;
}

}  // namespace testing
