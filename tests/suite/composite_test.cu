#include <marchkit/batch/transmittance.hpp>

#include "tests/support/compositing.hpp"

namespace {

using namespace testing;

constexpr int dynamic = mk::dynamic_channels;

template <bool IsDensity, int Channels, class Executor>
void check_finite_differences(const backend<Executor>& on, int channels) {
  composite_case test(tiny_shape(), IsDensity, channels);
  oracle::composite_inputs& in = test.in;
  const auto loss = [&] { return oracle::dot(test.upstream, oracle::composite(in)); };
  check_slopes(run_composite<IsDensity, Channels>(on, test).backward,
               {oracle::slopes(in.source, loss), oracle::slopes(in.values, loss),
                oracle::slopes(in.samples.t_starts, loss), oracle::slopes(in.samples.t_ends, loss)});
}

}  // namespace

BACKEND_TEST("composite matches float64 on every shape") {
  for (const ray_shape& shape : stress_shapes()) {
    check_composite<true, 3>(on, {shape, true, 3});
    check_composite<true, dynamic>(on, {shape, true, 5});
  }
  for (const ray_shape& shape : {mixed_shape(), long_shape()})
    check_composite<false, 3>(on, {shape, false, 3});
}

BACKEND_TEST("composite takes any channel count") {
  for (const int channels : {1, 2, 3, 4, 5, 16, 70, 200})
    check_composite<true, dynamic>(on, {mixed_shape(), true, channels});
}

BACKEND_TEST("composite gradients match finite differences") {
  check_finite_differences<true, 3>(on, 3);
  check_finite_differences<false, 3>(on, 3);
  check_finite_differences<true, dynamic>(on, 6);
}
