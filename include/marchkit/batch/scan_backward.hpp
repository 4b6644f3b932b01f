#pragma once

/// @file
/// The gradients of the sums and products in scan.hpp.

#include "detail/segments/scan_gradients.hpp"
#include "scan.hpp"

namespace marchkit {

/// Computes the gradient of `inclusive_sum()`: `grad_values[i] = grad_output[i] + ... + grad_output[last]`.
///
/// @param layout Which samples belong to which ray.
/// @param grad_output [samples] The gradient of the sums.
/// @param grad_values [samples] Receives the gradient of the values. It may be the same array as
///   `grad_output`.
///
/// The scratch is `segment_scratch_bytes(layout)`. Only live samples are written, so a call with no rays or
/// no samples writes nothing.
template <class Executor, class Grad, class Output>
status inclusive_sum_backward(const Executor& executor, const segments& layout, const Grad& grad_output,
                              Output&& grad_values, const scratch_view& scratch) {
  return detail::sum_backward(executor, layout, grad_output, true, grad_values, scratch);
}

/// Computes the gradient of `exclusive_sum()`:
/// `grad_values[i] = grad_output[i + 1] + ... + grad_output[last]`.
///
/// @param layout Which samples belong to which ray.
/// @param grad_output [samples] The gradient of the sums.
/// @param grad_values [samples] Receives the gradient of the values. It may be the same array as
///   `grad_output`.
///
/// The scratch is `segment_scratch_bytes(layout)`. Only live samples are written, so a call with no rays or
/// no samples writes nothing.
template <class Executor, class Grad, class Output>
status exclusive_sum_backward(const Executor& executor, const segments& layout, const Grad& grad_output,
                              Output&& grad_values, const scratch_view& scratch) {
  return detail::sum_backward(executor, layout, grad_output, false, grad_values, scratch);
}

/// Computes the gradient of `inclusive_product()`. It never divides, so a factor may be 0. Each array is
/// float, half or bfloat16.
///
/// @param layout Which samples belong to which ray.
/// @param values [samples] The factors, as in the forward pass.
/// @param grad_output [samples] The gradient of the products.
/// @param grad_values [samples] Receives the gradient of the factors. It may be the same array as
///   `grad_output`, but must not overlap `values`.
///
/// The scratch is `segment_scratch_bytes(layout)`. Only live samples are written, so a call with no rays or
/// no samples writes nothing.
template <class Executor, class Values, class Grad, class Output>
status inclusive_product_backward(const Executor& executor, const segments& layout, const Values& values,
                                  const Grad& grad_output, Output&& grad_values,
                                  const scratch_view& scratch) {
  return detail::product_backward(executor, layout, values, grad_output, true, grad_values, scratch);
}

/// Computes the gradient of `exclusive_product()`. It never divides, so a factor may be 0. Each array is
/// float, half or bfloat16.
///
/// @param layout Which samples belong to which ray.
/// @param values [samples] The factors, as in the forward pass.
/// @param grad_output [samples] The gradient of the products.
/// @param grad_values [samples] Receives the gradient of the factors. It may be the same array as
///   `grad_output`, but must not overlap `values`.
///
/// The scratch is `segment_scratch_bytes(layout)`. Only live samples are written, so a call with no rays or
/// no samples writes nothing.
template <class Executor, class Values, class Grad, class Output>
status exclusive_product_backward(const Executor& executor, const segments& layout, const Values& values,
                                  const Grad& grad_output, Output&& grad_values,
                                  const scratch_view& scratch) {
  return detail::product_backward(executor, layout, values, grad_output, false, grad_values, scratch);
}

}  // namespace marchkit
