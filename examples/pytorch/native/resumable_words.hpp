#pragma once

// A resumable batch as words.

#include <marchkit/batch/resumable.hpp>

#include "export.hpp"

namespace native {

/// Rays, channels, and the arrays in the order of their members.
inline mk::resumable_state take(word_reader& in, as<mk::resumable_state> /*type*/) {
  const int64_t n = in.integer();
  const int channels = in.narrow();
  mk::resumable_state state;
  state.live_rays = {in.pointer<int32_t>(), n};
  state.live_count = in.pointer<int32_t>();
  state.next_steps = {in.pointer<int32_t>(), n};
  state.transmittance = rows(in.pointer<float>(), n);
  state.opacity = rows(in.pointer<float>(), n);
  state.color = rows<mk::dynamic_channels>(in.pointer<float>(), n, channels);
  state.depth = rows(in.pointer<float>(), n);
  state.remainders = rows<mk::dynamic_channels>(in.pointer<float>(), n, channels + 3);
  return state;
}

}  // namespace native
