#pragma once

#include "../../core/config.hpp"

namespace marchkit::detail {

struct counter_advancer {
  uint64_t* counter;
  MARCHKIT_INLINE void operator()(int64_t /*i*/) const { ++*counter; }
};

}  // namespace marchkit::detail
