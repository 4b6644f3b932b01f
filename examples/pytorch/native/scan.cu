#include <marchkit/batch/scan.hpp>
#include <marchkit/batch/scan_backward.hpp>

#include "export.hpp"

namespace native {

template <class Executor>
mk::status scan(const Executor& executor, const mk::segments& layout, bool product, bool inclusive,
                const float* values, float* output, const mk::scratch_view& scratch) {
  const auto from = rows(values, layout.capacity());
  const auto to = rows(output, layout.capacity());
  if (product) {
    return inclusive ? mk::inclusive_product(executor, layout, from, to, scratch)
                     : mk::exclusive_product(executor, layout, from, to, scratch);
  }
  return inclusive ? mk::inclusive_sum(executor, layout, from, to, scratch)
                   : mk::exclusive_sum(executor, layout, from, to, scratch);
}

template <class Executor>
mk::status scan_backward(const Executor& executor, const mk::segments& layout, bool product, bool inclusive,
                         const float* values, const float* grad_output, float* grad_values,
                         const mk::scratch_view& scratch) {
  const auto factors = rows(values, layout.capacity()), from = rows(grad_output, layout.capacity());
  const auto to = rows(grad_values, layout.capacity());
  if (product) {
    return inclusive ? mk::inclusive_product_backward(executor, layout, factors, from, to, scratch)
                     : mk::exclusive_product_backward(executor, layout, factors, from, to, scratch);
  }
  return inclusive ? mk::inclusive_sum_backward(executor, layout, from, to, scratch)
                   : mk::exclusive_sum_backward(executor, layout, from, to, scratch);
}

}  // namespace native

MARCHKIT_TORCH_EXPORT(scan)
MARCHKIT_TORCH_EXPORT(scan_backward)
