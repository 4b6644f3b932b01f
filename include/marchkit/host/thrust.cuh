#pragma once

// Opt-in, since Thrust takes seconds to compile. Thrust's vectors need none of this: they convert to span and
// view like any container. This is the other direction, for running Thrust on marchkit's arrays.

#include <thrust/device_ptr.h>
#include <thrust/execution_policy.h>
#include <thrust/system/cuda/execution_policy.h>

#include "../core/span.hpp"
#include "../exec/cpu.hpp"
#include "../exec/gpu.cuh"

namespace marchkit {

/// The Thrust policy that runs where an executor does, on its stream.
inline auto thrust_policy(const gpu& executor) {
  return thrust::cuda::par.on(detail::named_stream(executor));
}
inline auto thrust_policy(const cpu& /*executor*/) { return thrust::host; }

/// Thrust iterators over a span or buffer in device memory.
template <class Array>
auto device_begin(Array&& array) {
  return thrust::device_pointer_cast(detail::raw_pointer(array.data()));
}
template <class Array>
auto device_end(Array&& array) {
  return device_begin(array) + array.size();
}

}  // namespace marchkit
