#pragma once

// Segmented scans and reductions of one value for each sample.

#include "segment_engine.hpp"

namespace marchkit::detail {

template <class Operator>
struct flipped {
  Operator op;
  template <class T>
  MARCHKIT_INLINE T operator()(const T& front, const T& back) const {
    return op(back, front);
  }
};

template <class In>
struct value_operation : segment_operation {
  static constexpr int items = sizeof(computed<In>) <= 4 ? 8 : 4;
  static constexpr int resident_warps = sizeof(computed<In>) <= 4 ? 36 : 16;
  using data = packet<In, items>;

  view<const In> values;

  template <class Group>
  MARCHKIT_INLINE data load(const Group& /*group*/, nothing& /*shared*/, const tile<items>& at) const {
    return load_rows(values, at);
  }
  MARCHKIT_INLINE computed<In> forward_term(const data& loaded, int j) const { return loaded[j]; }
  MARCHKIT_INLINE computed<In> backward_term(const data& loaded, int j) const { return loaded[j]; }
};

template <class In, class Out, class Forward, class Backward>
struct scan_operation : value_operation<In> {
  static constexpr int items = value_operation<In>::items;

  Forward forward;
  Backward backward;
  view<Out> output;
  bool inclusive;

  template <class Group, class Before, class After>
  MARCHKIT_INLINE void store(const Group& /*group*/, nothing& /*shared*/, const tile<items>& at,
                             const packet<In, items>& loaded, const Before& before,
                             const After& after) const {
    store_rows(output, at, [&](int j, int /*channel*/) {
      if constexpr (is_same<Backward, no_scan>) {
        return inclusive ? forward(before[j], loaded[j]) : before[j];
      } else {
        return inclusive ? backward(loaded[j], after[j]) : after[j];
      }
    });
  }
};

template <class In, class Out, class Monoid>
struct reduce_operation : value_operation<In> {
  Monoid forward;
  view<Out> output;

  MARCHKIT_INLINE void finish(int ray, const computed<In>& total) const { output.store(ray, 0, total); }
};

template <class Array>
using computed_from = computed<stored_in<Array>>;

template <class Executor, class In, class Out, class Operator>
void require_scan_types() {
  static_assert(is_same<computed<In>, computed<Out>>,
                "marchkit: input and output must have the same type, or both be float, half or bfloat16.");
  static_assert(std::is_invocable_r_v<computed<In>, const Operator&, computed<In>, computed<In>>,
                "marchkit: an operator must take two values and return one, through a const call operator.");
  require_functor<Executor, Operator, computed<In>, computed<In>>();
}

template <bool Reverse, class Executor, class Values, class Operator, class Output>
status scan(const Executor& executor, const segments& layout, const Values& values, const Operator& op,
            const computed_from<const Values>& identity, bool inclusive, Output& output,
            const scratch_view& scratch) {
  using in = stored_in<const Values>;
  using out = stored_in<Output>;
  require_scan_types<Executor, in, out, Operator>();
  const value_operation<in> input{{}, values};
  const view<out> result = output;
  arguments check(executor);
  check.layout(layout)
      .at_least("values", input.values, layout.capacity())
      .at_least("output", result, layout.capacity());
  if constexpr (!Reverse) {
    using combine = given_monoid<computed<in>, Operator>;
    return run_segments(
        executor, check, layout,
        scan_operation<in, out, combine, no_scan>{input, {identity, op}, {}, result, inclusive}, scratch);
  } else {
    using combine = given_monoid<computed<in>, flipped<Operator>>;
    return run_segments(
        executor, check, layout,
        scan_operation<in, out, no_scan, combine>{input, {}, {identity, {op}}, result, inclusive}, scratch);
  }
}

}  // namespace marchkit::detail
