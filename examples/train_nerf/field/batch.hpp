// How a batch of samples is described, and how its features are laid out between the field's stages.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include <marchkit/core/span.hpp>
#include <marchkit/core/vec3.hpp>
#include <marchkit/exec/cpu.hpp>
#include <marchkit/host/check.hpp>

namespace nerf {

using marchkit::span;
using marchkit::vec3;

inline void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(std::string("field: ") + message);
}

/// The points of one call to a field.
struct point_list {
  span<const vec3> positions;
  const int32_t* count = nullptr;  // in the executor's memory: only so many are read or written; null: all
  span<const int32_t> slots = {};  // optional: point i is positions[slots[i]]

  int64_t size() const { return slots.empty() ? positions.size() : slots.size(); }
};

/// The host knows only that a batch has at most `capacity` samples. How many are live is read where the
/// work runs, so that a training step never waits for the device.
struct live_count {
  const int32_t* count = nullptr;  // null: all of them
  int32_t capacity = 0;
  int64_t skipped = 0;             // samples of `*count` that belong to earlier chunks
  const int32_t* slots = nullptr;  // where each sample's position and features are; null: at its own index

  MARCHKIT_HOST_DEVICE int64_t slot(int64_t sample) const {
    return slots == nullptr ? sample : slots[sample];
  }
  live_count packed() const { return {count, capacity, skipped}; }

  MARCHKIT_HOST_DEVICE int32_t get() const {
    if (count == nullptr) return capacity;
    const int64_t left = *count - skipped;
    return left < 0 ? 0 : left < capacity ? static_cast<int32_t>(left) : capacity;
  }
};

/// A matrix with a row per feature and a column per sample. Neighbouring threads touch neighbouring
/// addresses, and two stages concatenate their outputs by writing different rows.
struct planes {
  float* data = nullptr;
  int64_t stride = 0;
  int rows = 0;

  MARCHKIT_HOST_DEVICE float& operator()(int row, int64_t sample) const {
    return data[row * stride + sample];
  }
  planes slice(int first_row, int row_count) const { return {data + first_row * stride, stride, row_count}; }
  span<float> first_row() const { return {data, stride}; }
};

template <class Body>
struct if_live {
  live_count live;
  Body body;

  MARCHKIT_HOST_DEVICE void operator()(int64_t sample) const {
    if (sample < live.get()) body(sample);
  }
};

template <class Executor, class Body>
void for_each_live(const Executor& ex, live_count live, Body body) {
  marchkit::check(ex.for_each(live.capacity, if_live<Body>{live, body}));
}

}  // namespace nerf
