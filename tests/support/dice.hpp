#pragma once

#include <cmath>
#include <initializer_list>

#include <marchkit/core/random.hpp>
#include <marchkit/core/vec3.hpp>

namespace testing {

/// Seeded draws that are the same with every standard library.
class dice {
 public:
  explicit dice(uint64_t seed) : seed_(seed) {}

  float uniform(float lo = 0.0f, float hi = 1.0f) {
    return lo + (hi - lo) * marchkit::random_uniform(seed_, 0, next_++);
  }
  int below(int n) {
    return static_cast<int>(marchkit::random_bits(seed_, 0, next_++) % static_cast<uint64_t>(n));
  }
  bool chance(float probability) { return uniform() < probability; }
  float power_of_ten(float lo, float hi) { return std::pow(10.0f, uniform(lo, hi)); }
  marchkit::vec3 point(float reach) {
    return {uniform(-reach, reach), uniform(-reach, reach), uniform(-reach, reach)};
  }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(static_cast<int>(choices.size()))];
  }

 private:
  uint64_t seed_, next_ = 0;
};

}  // namespace testing
