#pragma once

/// @file
/// Advances a random stream's counter where the executor runs.

#include "detail/arguments.hpp"
#include "detail/counter_advancer.hpp"

namespace marchkit {

/// Adds 1 to a counter. Captured in a graph, it makes every replay draw afresh.
///
/// @param counter One integer in the executor's memory, such as a `random_stream`'s `device_counter`. It must
///   not be null.
template <class Executor>
status advance_counter(const Executor& executor, uint64_t* counter) {
  detail::arguments check(executor);
  check.required_pointer("counter", counter);
  MARCHKIT_TRY(check.result());
  return executor.for_each(1, detail::counter_advancer{counter});
}

}  // namespace marchkit
