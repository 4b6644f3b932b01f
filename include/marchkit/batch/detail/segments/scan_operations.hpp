#pragma once

// Segmented scans and reductions of one value for each sample.

#include "scan_input.hpp"
#include "scan_monoid.hpp"
#include "segment_engine.hpp"

namespace marchkit::detail {

template <class Input>
using stored_by = plain<typename Input::element_type>;

template <class Input, class Monoid>
struct value_operation : segment_operation {
  using value = typename Monoid::value_type;
  static constexpr int items = sizeof(value) <= 4 ? 8 : 4;
  static constexpr int resident_warps = sizeof(value) <= 4 ? 36 : 16;
  static constexpr int ray_items = sizeof(value) <= 4 ? 4 : 0;

  Input values;

  template <class Group, int Items>
  MARCHKIT_INLINE packet<stored_by<Input>, Items> load(const Group& /*group*/, nothing& /*shared*/,
                                                       const tile<Items>& at) const {
    return load_rows(values, at);
  }
};

template <class Input, class Out, class Monoid>
struct forward_scan : value_operation<Input, Monoid> {
  Monoid forward;
  view<Out> output;
  bool inclusive;

  bool all_tight() const { return this->values.tight() && output.tight(); }

  template <int Items>
  MARCHKIT_INLINE auto forward_term(const packet<stored_by<Input>, Items>& loaded, int j) const {
    return forward.term(loaded[j]);
  }
  template <class Group, class Before, class After, int Items>
  MARCHKIT_INLINE void store(const Group& /*group*/, nothing& /*shared*/, const tile<Items>& at,
                             const packet<stored_by<Input>, Items>& loaded, const Before& before,
                             const After& /*after*/) const {
    store_rows(output, at, [&](int j, int /*channel*/) {
      return forward.result(inclusive ? forward(before[j], forward_term(loaded, j)) : before[j]);
    });
  }
};

template <class Input, class Out, class Monoid>
struct reverse_scan : value_operation<Input, Monoid> {
  Monoid backward;
  view<Out> output;
  bool inclusive;

  bool all_tight() const { return this->values.tight() && output.tight(); }

  template <int Items>
  MARCHKIT_INLINE auto backward_term(const packet<stored_by<Input>, Items>& loaded, int j) const {
    return backward.term(loaded[j]);
  }
  template <class Group, class Before, class After, int Items>
  MARCHKIT_INLINE void store(const Group& /*group*/, nothing& /*shared*/, const tile<Items>& at,
                             const packet<stored_by<Input>, Items>& loaded, const Before& /*before*/,
                             const After& after) const {
    store_rows(output, at, [&](int j, int /*channel*/) {
      return backward.result(inclusive ? backward(backward_term(loaded, j), after[j]) : after[j]);
    });
  }
};

template <class Input, class Out, class Monoid>
struct reduce_operation : value_operation<Input, Monoid> {
  static constexpr int resident_warps = lesser(32, int{value_operation<Input, Monoid>::resident_warps});

  Monoid forward;
  view<Out> output;

  bool all_tight() const { return this->values.tight(); }

  template <class Data>
  MARCHKIT_INLINE auto forward_term(const Data& loaded, int j) const {
    return forward.term(loaded[j]);
  }
  MARCHKIT_INLINE void finish(int ray, const typename Monoid::value_type& total) const {
    output.store(ray, 0, forward.result(total));
  }
};

/// Where the operator commutes, each lane combines its own samples of a ray, and the lanes meet only once.
template <class Input, class Out, class Monoid>
struct commuting_reduce : reduce_operation<Input, Out, Monoid> {
  using value = typename Monoid::value_type;
  static constexpr int ray_items = 8;
  static constexpr int fewest_scouts = 128, groups_after_rays = 128;

  template <class Sweeper>
  MARCHKIT_INLINE void loop_along(const Sweeper& sweeper, const ray_run& run, value& total) const {
    const Monoid& combine = this->forward;
    value own = combine.identity();
    sweeper.for_each_tile(run, [&](const auto& at, const auto& data) {
      MARCHKIT_UNROLL
      for (int j = 0; j < ray_items; ++j)
        own = combine(own, either(at.has(j), combine.term(data[j]), combine.identity()));
    });
    total = combine(total, group_reduce(sweeper.group, own, combine));
  }
};

template <class T, class Operator>
inline constexpr bool commutes =
    (is_same<T, float> || is_same<T, int32_t> || is_same<T, uint32_t>) &&
    (is_same<Operator, plus> || is_same<Operator, minimum> || is_same<Operator, maximum>);

template <class Input, class Out, class Monoid>
using reduction = conditional<commutes<typename Monoid::value_type, decltype(Monoid::op)>,
                              commuting_reduce<Input, Out, Monoid>, reduce_operation<Input, Out, Monoid>>;

template <class Array>
using computed_from = computed<scanned_in<Array>>;

template <class Executor, class In, class Out, class Operator>
void require_scan_types() {
  static_assert(is_same<computed<In>, computed<Out>>,
                "marchkit: input and output must have the same type, or both be float, half or bfloat16.");
  static_assert(is_callable_as<computed<In>, Operator, computed<In>, computed<In>>,
                "marchkit: an operator must take two values and return one, through a const call operator.");
  require_functor<Executor, Operator, computed<In>, computed<In>>();
}

template <bool Reverse, class Executor, class Values, class Operator, class Output>
status scan(const Executor& executor, const segments& layout, const Values& values, const Operator& op,
            const computed_from<const Values>& identity, bool inclusive, Output& output,
            const scratch_view& scratch) {
  using in = scanned_in<Values>;
  using input = typename scan_input<Values>::type;
  using out = stored_in<Output>;
  require_scan_types<Executor, in, out, Operator>();
  using combine = scan_monoid<computed<in>, Operator, Reverse>;
  using operation =
      conditional<Reverse, reverse_scan<input, out, combine>, forward_scan<input, out, combine>>;
  const operation scanning{{{}, scan_input<Values>::of(values)}, {identity, op}, output, inclusive};
  arguments check(executor);
  check_scan_input(check.layout(layout), scanning.values, layout.capacity());
  check.at_least("output", scanning.output, layout.capacity());
  return run_segments(executor, check, layout, scanning, scratch);
}

}  // namespace marchkit::detail
