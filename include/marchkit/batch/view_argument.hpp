#pragma once

#include "../core/view.hpp"

namespace marchkit {

/// A call's parameter of the type view<T, Channels>. It also accepts a wrong array, but only to say what is
/// wrong. If `view` did so, a user's functions could not be overloaded on views.
template <class T, int Channels = 1>
struct view_argument : view<T, Channels> {
  using plain_view = view<T, Channels>;

  view_argument() = default;
  view_argument(T* base, int64_t rows, int channels, int64_t row_stride, int64_t channel_stride)
      : plain_view(base, rows, channels, row_stride, channel_stride) {}
  template <class Array, detail::enable_if<detail::converts_to<Array, plain_view>> = 0>
  view_argument(Array&& array) : plain_view(detail::implicitly<plain_view>(static_cast<Array&&>(array))) {}
  template <class Array, detail::if_wrong_array<Array, plain_view> = 0, class = void>
  view_argument(Array&& /*array*/) {
    detail::explain_wrong_array<Array, T, Channels>();
  }
};

}  // namespace marchkit
