#pragma once

// The gradients of segmented sums and products.

#include "scan_operations.hpp"

namespace marchkit::detail {

/// x -> offset + factor * x.
struct affine {
  double factor = 1.0, offset = 0.0;

  friend MARCHKIT_INLINE affine operator*(affine outer, affine inner) {
    return {absorbing_product(outer.factor, inner.factor),
            absorbing_product(outer.factor, inner.offset) + outer.offset};
  }
};

/// The gradient of sample i is the product before it times g[i] + x[i+1] (g[i+1] + x[i+2] (...)), shifted by
/// one for an exclusive product. Nothing is divided, so zeros are ordinary input.
template <class In, class Grad, class Out>
struct product_gradient : segment_operation {
  static constexpr int resident_warps = 16;

  scan_monoid<float, multiplies, /*Reverse=*/false> forward;
  monoid<affine, multiplies> backward;
  view<const In> values;
  view<const Grad> grad_output;
  view<Out> grad_values;
  bool inclusive;

  struct data {
    packet<In, items> x;
    packet<Grad, items> g;
  };

  template <class Group>
  MARCHKIT_INLINE data load(const Group& /*group*/, nothing& /*shared*/, const tile<items>& at) const {
    return {load_rows(values, at), load_rows(grad_output, at)};
  }
  template <class Group>
  MARCHKIT_INLINE data load_forward(const Group& /*group*/, nothing& /*shared*/,
                                    const tile<items>& at) const {
    return {load_rows(values, at), {}};
  }
  MARCHKIT_INLINE double forward_term(const data& d, int j) const { return d.x[j]; }
  MARCHKIT_INLINE affine backward_term(const data& d, int j) const {
    return {d.x[j], inclusive ? absorbing_product(d.x[j], d.g[j]) : d.g[j]};
  }

  template <class Group>
  MARCHKIT_INLINE void store(const Group& /*group*/, nothing& /*shared*/, const tile<items>& at,
                             const data& d, const double (&before)[items],
                             const affine (&after)[items]) const {
    store_rows(grad_values, at, [&](int j, int /*channel*/) {
      return static_cast<float>(absorbing_product(before[j], after[j].offset + (inclusive ? d.g[j] : 0.0f)));
    });
  }
};

template <class Executor, class Values, class Grad, class Output>
status product_backward(const Executor& executor, const segments& layout, const Values& values,
                        const Grad& grad_output, bool inclusive, Output& grad_values,
                        const scratch_view& scratch) {
  using in = stored_in<const Values>;
  using grad = stored_in<const Grad>;
  static_assert(is_real_storage<in> && is_real_storage<grad> && is_real_storage<stored_in<Output>>,
                "marchkit: values and gradients must be float, half or bfloat16.");
  const product_gradient<in, grad, stored_in<Output>> op{{},          {1.0f, {}},  {},       values,
                                                         grad_output, grad_values, inclusive};
  const int64_t n = layout.capacity();
  arguments check(executor);
  check.layout(layout)
      .at_least("values", op.values, n)
      .at_least("grad_output", op.grad_output, n)
      .at_least("grad_values", op.grad_values, n);
  return run_segments(executor, check, layout, op, scratch);
}

template <class Executor, class Grad, class Output>
status sum_backward(const Executor& executor, const segments& layout, const Grad& grad_output, bool inclusive,
                    Output& grad_values, const scratch_view& scratch) {
  arguments check(executor);
  check.layout(layout).at_least("grad_output", grad_output, layout.capacity());
  MARCHKIT_TRY(check.at_least("grad_values", as_view(grad_values), layout.capacity()).result());
  return scan</*Reverse=*/true>(executor, layout, grad_output, plus{}, 0, inclusive, grad_values, scratch);
}

}  // namespace marchkit::detail
