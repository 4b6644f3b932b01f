#pragma once

// What a scan reads: an array, or an iterator such as Thrust's and CUB's.

#include "../arguments.hpp"
#include "../tile.hpp"

namespace marchkit::detail {

template <class Iterator>
struct iterated {
  using element_type = const plain<typename Iterator::value_type>;

  Iterator first;

  MARCHKIT_INLINE bool tight() const { return true; }
};

template <class Values, class = void>
inline constexpr bool is_iterator = false;
template <class Values>
inline constexpr bool
    is_iterator<Values, void_t<typename Values::value_type, decltype(declval<const Values&>() + 1)>> =
        !is_array<const Values>;

template <class Values, bool = is_iterator<Values>>
struct scan_input {
  using type = view<const plain<typename checked_array<const Values>::type::element_type>>;
  static type of(const Values& values) { return checked_array<const Values>::of(values); }
};
template <class Values>
struct scan_input<Values, true> {
  using type = iterated<Values>;
  static type of(const Values& first) { return {first}; }
};

template <class Values>
using scanned_in = plain<typename scan_input<plain<Values>>::type::element_type>;

/// Only valid rows are read, since nothing says where an iterator ends.
template <int Items, class Iterator>
MARCHKIT_INLINE auto load_rows(const iterated<Iterator>& input, const tile<Items>& at) {
  using value = plain<typename Iterator::value_type>;
  packet<value, Items> result;
  MARCHKIT_UNROLL
  for (int j = 0; j < Items; ++j) {
    if (at.has(j)) result.set_stored(j, static_cast<value>(input.first[at.first + j]));
  }
  return result;
}

template <class Executor, class T>
void check_scan_input(arguments<Executor>& check, const view<const T>& values, int64_t rows) {
  check.at_least("values", values, rows);
}
template <class Executor, class Iterator>
void check_scan_input(arguments<Executor>& /*check*/, const iterated<Iterator>& /*values*/,
                      int64_t /*rows*/) {}

}  // namespace marchkit::detail
