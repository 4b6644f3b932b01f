#pragma once

/// @file
/// The colour behind composited rays.

#include "detail/arguments.hpp"

namespace marchkit {

/// What shows through a ray: `color = sum(weight * value) + (1 - opacity) * background`. A float, a `vec3` or
/// an array converts to one.
class background_color {
 public:
  /// Makes a background of 0 in every channel.
  background_color() = default;
  /// Makes a background of `gray` in every channel.
  MARCHKIT_INLINE background_color(float gray) : constant_(gray) {}
  /// Makes one colour for all rays. The values must then have three channels.
  MARCHKIT_INLINE background_color(vec3 color) : constant_(color), is_rgb_(true) {}
  /// Refers to an array in the executor's memory: [1, channels] for all rays, or [rays, channels].
  template <class Array, class = detail::view_of<Array>,
            detail::enable_if<!detail::is_temporary_owner<Array>> = 0>
  background_color(Array&& colors) : rows_(colors) {}
  /// Refers to such an array in a temporary container, whose memory must last until the work has run.
  template <class Array, detail::if_temporary_owner<Array> = 0, class = detail::view_of<Array>>
  background_color(Array&& temporary MARCHKIT_DETAIL_BORROWED) : rows_(temporary) {}
  MARCHKIT_DETAIL_WARN_OF_TEMPORARIES(background_color)

  /// Returns one channel of a ray's background. If that is an array, call this where its memory can be read.
  MARCHKIT_INLINE float operator()(int ray, int channel) const {
    if (rows_.present()) return rows_(rows_.rows() == 1 ? 0 : ray, channel);
    return constant_[channel];
  }

  /// Returns whether the background is the constant 0. An array is never read, so it gives false.
  MARCHKIT_INLINE bool is_black() const { return !rows_.present() && constant_ == vec3(); }

  /// Checks the background against a call's rays and channels. The library's calls do this for you.
  template <class Executor>
  void check_arguments(detail::arguments<Executor>& check, int64_t rays, int channels) const {
    check.require(!is_rgb_ || channels == 3, "options.background",
                  "is a vec3, but the values do not have three channels");
    check.absent_or_exactly("options.background", rows_, rows_.rows() == 1 ? 1 : rays, channels);
  }

 private:
  view<const float, dynamic_channels> rows_;
  vec3 constant_;
  bool is_rgb_ = false;
};

}  // namespace marchkit
