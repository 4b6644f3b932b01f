#pragma once

#include "../../../core/segments.hpp"

namespace marchkit::detail {

template <class Output>
using packed_output = decltype(declval<Output&>().view());

/// The output as a view, whether it is one or owns one.
template <class Index>
basic_packed_samples<Index> writable_samples(const basic_packed_samples<Index>& output) {
  return output;
}
template <class Output>
packed_output<Output> writable_samples(Output& output) {
  return output.view();
}

}  // namespace marchkit::detail
