#pragma once

#include "detail/arguments.hpp"

namespace marchkit {

/// What shows through a ray: color = sum(weight * value) + (1 - opacity) * background.
class background_color {
 public:
  /// Zero in every channel.
  background_color() = default;
  /// The same in every channel.
  MARCHKIT_INLINE background_color(float gray) : constant_(gray) {}
  /// For three channels.
  MARCHKIT_INLINE background_color(vec3 color) : constant_(color), is_rgb_(true) {}
  /// In the executor's memory: one row for all rays, or a row for each.
  template <class Array, class = detail::view_of<Array>,
            detail::enable_if<!detail::is_temporary_owner<Array>> = 0>
  background_color(Array&& colors) : rows_(colors) {}
  template <class Array, detail::if_temporary_owner<Array> = 0, class = detail::view_of<Array>>
  background_color(Array&& temporary MARCHKIT_DETAIL_BORROWED) : rows_(temporary) {}
  MARCHKIT_DETAIL_WARN_OF_TEMPORARIES(background_color)

  MARCHKIT_INLINE float operator()(int ray, int channel) const {
    if (rows_.present()) return rows_(rows_.rows() == 1 ? 0 : ray, channel);
    return constant_[channel];
  }

  MARCHKIT_INLINE bool is_black() const { return !rows_.present() && constant_ == vec3(); }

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
