#pragma once

/// @file
/// The state of a picture that is rendered in rounds, with its memory.

#include "../batch/resumable.hpp"
#include "sample_buffer.hpp"

namespace marchkit {

/// Owns a `resumable_state`, and the samples of one chunk, for rendering a picture in rounds. It converts to
/// that state. Its members throw `marchkit::error` on failure.
template <class Executor>
class resumable_batch : detail::memory_owner {
 public:
  /// Allocates the state of `rays` rays, and starts them as `restart()` does. `capacity` bounds the samples
  /// of one round. With no channels there is no colour.
  resumable_batch(Executor executor, int64_t rays, int64_t capacity, int channels = 3)
      : samples_(executor, rays, capacity),
        live_rays_(executor, rays),
        next_steps_(executor, rays),
        live_count_(executor, 1),
        transmittance_(executor, rays),
        opacity_(executor, rays),
        depth_(executor, rays),
        color_(executor),
        remainders_(executor),
        channels_(channels) {
    if (channels < 0 || channels > limits::channels)
      check(detail::invalid("channels", "must be between 0 and 65536"));
    color_.resize(rays * channels);
    remainders_.resize(rays * (channels + 3));
    restart();
  }

  /// Begins another picture, with every ray live and nothing composited.
  void restart() {
    samples_.resize(rays(), samples_.capacity());
    check(start_rays(color_.executor(), state()));
  }

  /// Reads how many rays are still live, gives later chunks only that many slots, and returns that count. It
  /// waits for the executor. Call it between rounds.
  int64_t shrink_to_live() {
    check(detail::check_resumable(color_.executor(), state()));
    samples_.resize(live_count_.read(0), samples_.capacity());
    return samples_.rays();
  }

  /// The number of rays in the picture, live or not.
  int64_t rays() const { return live_rays_.size(); }
  /// The buffer for one round's samples, which has a slot for each ray that may be live.
  sample_buffer<Executor>& samples() { return samples_; }
  /// [rays, channels] The colour so far. It gains the background when its ray retires.
  const buffer<float, Executor>& color() const { return color_; }
  /// [rays] The opacity so far.
  const buffer<float, Executor>& opacity() const { return opacity_; }
  /// [rays] The sum of weight times midpoint so far.
  const buffer<float, Executor>& depth() const { return depth_; }

  /// A view of the state, as the calls of batch/resumable.hpp take it.
  resumable_state state() {
    const auto color = channels_ > 0 ? interleaved(color_, channels_) : view<float, dynamic_channels>{};
    return {live_rays_,  live_count_.data(),
            next_steps_, transmittance_,
            opacity_,    color,
            depth_,      interleaved(remainders_, channels_ + 3)};
  }
  /// Lets the owner stand for its `state()` in a call.
  operator resumable_state() { return state(); }

 private:
  sample_buffer<Executor> samples_;
  buffer<int32_t, Executor> live_rays_, next_steps_, live_count_;
  buffer<float, Executor> transmittance_, opacity_, depth_, color_, remainders_;
  int channels_;
};

}  // namespace marchkit
