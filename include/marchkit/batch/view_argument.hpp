#pragma once

/// @file
/// The type of a call's array parameters.

#include "../core/view.hpp"

namespace marchkit {

/// An array parameter of a call. Pass anything that converts to `view<T, Channels>`, or `{}` for an optional
/// array that you leave out.
///
/// It also accepts a wrong array, but only to say in a compile error what is wrong. If `view` did so, your
/// own functions could not be overloaded on views.
template <class T, int Channels = 1>
struct view_argument : view<T, Channels> {
  using plain_view = view<T, Channels>;  ///< The view that this stands for.

  /// Makes an array that is left out.
  view_argument() = default;
  /// Views memory with any strides, which count elements.
  view_argument(T* base, int64_t rows, int channels, int64_t row_stride, int64_t channel_stride)
      : plain_view(base, rows, channels, row_stride, channel_stride) {}
  /// Views an array, such as a `span`, a `buffer` or a `std::vector`.
  template <class Array, detail::enable_if<detail::converts_to<Array, plain_view>> = 0>
  view_argument(Array&& array) : plain_view(detail::implicitly<plain_view>(static_cast<Array&&>(array))) {}
  /// Stops the compilation, with a message that says why the array does not fit.
  template <class Array, detail::if_wrong_array<Array, plain_view> = 0, class = void>
  view_argument(Array&& /*array*/) {
    detail::explain_wrong_array<Array, T, Channels>();
  }
};

}  // namespace marchkit
