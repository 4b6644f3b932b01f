#pragma once

#include "../cpu.hpp"

namespace marchkit::detail {

/// What only a kind of executor knows about its memory. checked.cuh has the GPU's.
template <class Executor, class = void>
struct inspector {
  static_assert(std::is_base_of_v<cpu, Executor>,
                "marchkit: to check a GPU executor, include <marchkit/exec/checked.cuh>.");

  static status memory(const char* /*name*/, const void* /*pointer*/) { return {}; }
  static status can_read(const Executor& /*executor*/, const char* /*name*/) { return {}; }
};

}  // namespace marchkit::detail
