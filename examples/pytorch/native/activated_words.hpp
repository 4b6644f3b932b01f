#pragma once

// Raw values whose activation and channels are chosen at run time. They stand in for `opacity` and `colors`,
// whose kernels are a little quicker.

#include <marchkit/batch/activated.hpp>
#include <marchkit/ray/activation.hpp>

#include "sample_words.hpp"

namespace native {

/// Every lane takes the same branch, so one kernel serves all the activations.
struct chosen_activation {
  /// In the order of ACTIVATIONS in Python.
  enum class kind { identity, exp, logistic, softplus, relu };
  kind chosen;
  float bias;

  MARCHKIT_INLINE float operator()(float raw) const {
    if (chosen == kind::exp) return mk::exp_activation{bias}(raw);
    if (chosen == kind::logistic) return mk::logistic_activation{}(raw + bias);
    if (chosen == kind::softplus) return mk::softplus_activation{bias}(raw);
    return chosen == kind::relu ? mk::relu_activation{}(raw + bias) : raw + bias;
  }
  MARCHKIT_INLINE float derivative(float raw) const {
    if (chosen == kind::exp) return mk::exp_activation{bias}.derivative(raw);
    if (chosen == kind::logistic) return mk::logistic_activation{}.derivative(raw + bias);
    if (chosen == kind::softplus) return mk::softplus_activation{bias}.derivative(raw);
    return chosen == kind::relu ? mk::relu_activation{}.derivative(raw + bias) : 1.0f;
  }
};

inline chosen_activation take(word_reader& in, as<chosen_activation> /*type*/) {
  return {static_cast<chosen_activation::kind>(in.narrow()), in.real()};
}

/// Density and alpha are separate types here, so that their many kernels compile side by side.
template <bool IsDensity>
struct raw_opacity {
  opacity raw;
  chosen_activation activation;

  template <class Run>
  mk::status visit(const mk::segments& layout, Run run) const {
    const auto array = mk::activated(raw.over(layout), activation);
    if constexpr (IsDensity) {
      return run(mk::from_density(array));
    } else {
      return run(mk::from_alpha(array));
    }
  }
};
using raw_density = raw_opacity<true>;
using raw_alpha = raw_opacity<false>;

/// Values, their stride, an activation.
template <bool IsDensity>
raw_opacity<IsDensity> take(word_reader& in, as<raw_opacity<IsDensity>> /*type*/) {
  return {{in.pointer<const float>(), in.integer(), IsDensity}, take(in, as<chosen_activation>{})};
}

struct raw_values {
  strided_rows raw;
  int channels;
  chosen_activation activation;

  auto over(int64_t count) const { return mk::activated(raw.over(count, channels), activation); }
};

inline raw_values take(word_reader& in, as<raw_values> /*type*/) {
  return {take(in, as<strided_rows>{}), in.narrow(), take(in, as<chosen_activation>{})};
}

}  // namespace native
