#pragma once

// Segmented scans and reductions of one value for each sample.

#include "scan_monoid.hpp"
#include "segment_engine.hpp"

namespace marchkit::detail {

template <class In, class Monoid>
struct value_operation : segment_operation {
  using value = typename Monoid::value_type;
  static constexpr int items = sizeof(value) <= 4 ? 8 : 4;
  static constexpr int resident_warps = sizeof(value) <= 4 ? 36 : 16;
  static constexpr int ray_items = sizeof(value) <= 4 ? 4 : 0;

  view<const In> values;

  template <class Group, int Items>
  MARCHKIT_INLINE packet<In, Items> load(const Group& /*group*/, nothing& /*shared*/,
                                         const tile<Items>& at) const {
    return load_rows(values, at);
  }
};

template <class In, class Out, class Monoid>
struct forward_scan : value_operation<In, Monoid> {
  Monoid forward;
  view<Out> output;
  bool inclusive;

  bool all_tight() const { return tight_or_absent(this->values, output); }

  template <int Items>
  MARCHKIT_INLINE auto forward_term(const packet<In, Items>& loaded, int j) const {
    return forward.term(loaded[j]);
  }
  template <class Group, class Before, class After, int Items>
  MARCHKIT_INLINE void store(const Group& /*group*/, nothing& /*shared*/, const tile<Items>& at,
                             const packet<In, Items>& loaded, const Before& before,
                             const After& /*after*/) const {
    store_rows(output, at, [&](int j, int /*channel*/) {
      return forward.result(inclusive ? forward(before[j], forward_term(loaded, j)) : before[j]);
    });
  }
};

template <class In, class Out, class Monoid>
struct reverse_scan : value_operation<In, Monoid> {
  Monoid backward;
  view<Out> output;
  bool inclusive;

  bool all_tight() const { return tight_or_absent(this->values, output); }

  template <int Items>
  MARCHKIT_INLINE auto backward_term(const packet<In, Items>& loaded, int j) const {
    return backward.term(loaded[j]);
  }
  template <class Group, class Before, class After, int Items>
  MARCHKIT_INLINE void store(const Group& /*group*/, nothing& /*shared*/, const tile<Items>& at,
                             const packet<In, Items>& loaded, const Before& /*before*/,
                             const After& after) const {
    store_rows(output, at, [&](int j, int /*channel*/) {
      return backward.result(inclusive ? backward(backward_term(loaded, j), after[j]) : after[j]);
    });
  }
};

template <class In, class Out, class Monoid>
struct reduce_operation : value_operation<In, Monoid> {
  static constexpr int resident_warps = lesser(32, int{value_operation<In, Monoid>::resident_warps});

  Monoid forward;
  view<Out> output;

  bool all_tight() const { return tight_or_absent(this->values); }

  template <class Data>
  MARCHKIT_INLINE auto forward_term(const Data& loaded, int j) const {
    return forward.term(loaded[j]);
  }
  MARCHKIT_INLINE void finish(int ray, const typename Monoid::value_type& total) const {
    output.store(ray, 0, forward.result(total));
  }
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
  using combine = scan_monoid<computed<in>, Operator, Reverse>;
  using operation = conditional<Reverse, reverse_scan<in, out, combine>, forward_scan<in, out, combine>>;
  const operation scanning{{{}, values}, {identity, op}, output, inclusive};
  arguments check(executor);
  check.layout(layout)
      .at_least("values", scanning.values, layout.capacity())
      .at_least("output", scanning.output, layout.capacity());
  return run_segments(executor, check, layout, scanning, scratch);
}

}  // namespace marchkit::detail
