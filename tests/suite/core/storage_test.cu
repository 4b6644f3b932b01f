#if defined(__CUDACC__)
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

#include <marchkit/core/storage.hpp>

#include "tests/support/test.hpp"

namespace {

using namespace testing;

/// By the definition of a binary format. An exponent of all ones is read as an ordinary one.
double magnitude_of(int bits, int fraction_bits) {
  const int exponent = bits >> fraction_bits, fraction = bits & ((1 << fraction_bits) - 1);
  const int bias = (1 << (14 - fraction_bits)) - 1;
  return std::ldexp(fraction + (exponent > 0 ? 1 << fraction_bits : 0),
                    std::max(exponent, 1) - bias - fraction_bits);
}

template <class T>
struct convert {
  const float* floats;
  uint16_t* encoded;
  float* decoded;

  MARCHKIT_HOST_DEVICE void operator()(int64_t i) const {
    encoded[i] = mk::detail::bit_cast<uint16_t>(mk::from_float<T>(floats[i]));
    if (i < 0x10000) decoded[i] = mk::to_float(mk::detail::bit_cast<T>(static_cast<uint16_t>(i)));
  }
};

/// Every 16-bit pattern is decoded. Every value, every tie and the floats on either side of it are encoded.
template <class T, class Executor>
void check_format(const backend<Executor>& on, int fraction_bits) {
  const int infinite = 0x7fff >> fraction_bits << fraction_bits;
  std::vector<float> floats;
  std::vector<uint16_t> nearest;
  const auto expect = [&](float value, int bits) {
    floats.insert(floats.end(), {value, -value});
    nearest.insert(nearest.end(), {static_cast<uint16_t>(bits), static_cast<uint16_t>(bits | 0x8000)});
  };
  for (int bits = 0; bits < infinite; ++bits) {
    const auto tie =
        static_cast<float>((magnitude_of(bits, fraction_bits) + magnitude_of(bits + 1, fraction_bits)) / 2);
    expect(static_cast<float>(magnitude_of(bits, fraction_bits)), bits);
    expect(std::nextafter(tie, 0.0f), bits);
    expect(tie, bits + bits % 2);
    expect(std::nextafter(tie, mk::infinity), bits + 1);
  }
  expect(1e-45f, 0);
  expect(3.402823e38f, infinite);
  expect(mk::infinity, infinite);
  for (const uint32_t nan : {0x7f800001u, 0x7fc00000u, 0xffffffffu})
    floats.push_back(mk::detail::bit_cast<float>(nan));

  const auto input = on.upload(floats);
  auto encoded = on.template allocate<uint16_t>(input.size());
  auto decoded = on.template allocate<float>(0x10000);
  on.run([&] {
    return on.executor.for_each(input.size(), convert<T>{input.data(), encoded.data(), decoded.data()});
  });
  std::vector<uint16_t> stored = encoded.to_host();
  for (; stored.size() > nearest.size(); stored.pop_back()) CHECK((stored.back() & 0x7fff) > infinite);
  CHECK(stored == nearest);

  const std::vector<float> values = decoded.to_host();
  int wrong = 0;
  for (int bits = 0; bits < 0x10000; ++bits) {
    const int low = bits & 0x7fff;
    const float value = values[bits];
    const bool right =
        low > infinite
            ? std::isnan(value)
            : std::signbit(value) == (bits != low) &&
                  std::fabs(value) == (low == infinite ? HUGE_VAL : magnitude_of(low, fraction_bits));
    wrong += right ? 0 : 1;
  }
  CHECK(wrong == 0);
}

}  // namespace

BACKEND_TEST("16-bit storage decodes exactly and rounds to nearest, ties to even") {
  check_format<mk::float16>(on, 10);
  check_format<mk::bfloat16>(on, 7);
#if defined(__CUDACC__)
  check_format<__half>(on, 10);
  check_format<__nv_bfloat16>(on, 7);
#endif
}

#if defined(__CUDACC__)
TEST_CASE("16-bit storage agrees with CUDA's conversions" * doctest::test_suite("cpu")) {
  int wrong = 0;
  for (uint32_t bits = 0; bits < 0x7f800000u; bits += 4099) {
    const auto value = mk::detail::bit_cast<float>(bits);
    wrong += __half2float(mk::from_float<__half>(value)) != mk::to_float(__float2half(value));
    wrong += __bfloat162float(mk::from_float<__nv_bfloat16>(value)) != mk::to_float(__float2bfloat16(value));
  }
  CHECK(wrong == 0);
}
#endif
