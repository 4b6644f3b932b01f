#pragma once

// Gradients of the sums and products in scan.hpp, from those of their outputs. `grad_values` may be the same
// array as `grad_output`. The scratch is segment_scratch_bytes(layout).

#include "detail/segments/scan_gradients.hpp"
#include "scan.hpp"

namespace marchkit {

template <class Executor, class Grad, class Output>
status inclusive_sum_backward(const Executor& executor, const segments& layout, const Grad& grad_output,
                              Output&& grad_values, const scratch_view& scratch) {
  return detail::sum_backward(executor, layout, grad_output, true, grad_values, scratch);
}

template <class Executor, class Grad, class Output>
status exclusive_sum_backward(const Executor& executor, const segments& layout, const Grad& grad_output,
                              Output&& grad_values, const scratch_view& scratch) {
  return detail::sum_backward(executor, layout, grad_output, false, grad_values, scratch);
}

template <class Executor, class Values, class Grad, class Output>
status inclusive_product_backward(const Executor& executor, const segments& layout, const Values& values,
                                  const Grad& grad_output, Output&& grad_values,
                                  const scratch_view& scratch) {
  return detail::product_backward(executor, layout, values, grad_output, true, grad_values, scratch);
}

template <class Executor, class Values, class Grad, class Output>
status exclusive_product_backward(const Executor& executor, const segments& layout, const Values& values,
                                  const Grad& grad_output, Output&& grad_values,
                                  const scratch_view& scratch) {
  return detail::product_backward(executor, layout, values, grad_output, false, grad_values, scratch);
}

}  // namespace marchkit
