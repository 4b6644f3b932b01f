#pragma once

#include "detail/arguments.hpp"
#include "detail/counter_advancer.hpp"

namespace marchkit {

/// Adds 1 to a counter in the executor's memory, such as random_stream::device_counter. Captured in a graph,
/// it makes every replay draw afresh.
template <class Executor>
status advance_counter(const Executor& executor, uint64_t* counter) {
  detail::arguments check(executor);
  check.required_pointer("counter", counter);
  MARCHKIT_TRY(check.result());
  return executor.for_each(1, detail::counter_advancer{counter});
}

}  // namespace marchkit
