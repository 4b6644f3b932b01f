#pragma once

/// @file
/// Runs Thrust's algorithms on marchkit's arrays. No other header includes it, since Thrust takes seconds to
/// compile. The other direction needs none of this, since Thrust's vectors convert to `span` and `view` like
/// any container.

#include <thrust/device_ptr.h>
#include <thrust/execution_policy.h>
#include <thrust/system/cuda/execution_policy.h>

#include "../core/span.hpp"
#include "../exec/cpu.hpp"
#include "../exec/gpu.cuh"

namespace marchkit {

/// The Thrust policy that runs on this executor's stream.
inline auto thrust_policy(const gpu& executor) {
  return thrust::cuda::par.on(detail::named_stream(executor));
}
/// Thrust's policy for the host, so that one template can serve both executors.
inline auto thrust_policy(const cpu& /*executor*/) { return thrust::host; }

///@{
/// Thrust iterators to the start and the end of a span or a buffer in device memory.
template <class Array>
auto device_begin(Array&& array) {
  return thrust::device_pointer_cast(detail::raw_pointer(array.data()));
}
template <class Array>
auto device_end(Array&& array) {
  return device_begin(array) + array.size();
}
///@}

}  // namespace marchkit
