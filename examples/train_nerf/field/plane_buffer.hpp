// Owned storage for a matrix of features.
#pragma once

#include <marchkit/host/buffer.hpp>

#include "examples/train_nerf/field/batch.hpp"

namespace nerf {

template <class Executor>
class plane_buffer {
 public:
  plane_buffer(const Executor& ex, int rows, int32_t capacity)
      : storage_(ex, rows * checked(capacity)), capacity_(capacity), rows_(rows) {}

  planes view() { return {storage_.data(), capacity_, rows_}; }

 private:
  static int64_t checked(int32_t capacity) {
    require(capacity >= 1 && capacity <= 1 << 30, "the capacity must be from 1 to 2^30 samples");
    return capacity;
  }

  marchkit::buffer<float, Executor> storage_;
  int32_t capacity_;
  int rows_;
};

}  // namespace nerf
