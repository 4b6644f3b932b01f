// Sums from samples to cells.

#include <marchkit/batch/scatter.hpp>

#include "tests/support/dice.hpp"
#include "tests/support/packed_rays.hpp"

namespace {

using namespace testing;

template <class Executor>
std::vector<float> scattered(const backend<Executor>& on, const std::vector<int64_t>& cells,
                             const reals& terms, int rows) {
  const auto indices = on.upload(cells);
  const auto values = upload_as(on, terms);
  auto out = on.template allocate<float>(rows);
  auto scratch = on.template allocate<uint8_t>(mk::scatter_scratch_bytes(rows));
  on.run([&] { return mk::scatter_add(on.executor, indices, values, out, scratch); });
  return out.to_host();
}

struct term_adder {
  mk::fixed_sums sums;
  const float* terms;

  MARCHKIT_HOST_DEVICE void operator()(int64_t i) const {
    sums.add(static_cast<int>(i % 3), static_cast<int>(i % 2), terms[i]);
  }
};

}  // namespace

BACKEND_TEST("scatter_add sums the live samples of each cell, and its gradient reads them back") {
  constexpr int rows = 23, channels = 3;
  dice draw(1);
  const ray_shape shape = long_shape();
  const device_rays rays(on, shape);
  std::vector<int32_t> cells(shape.capacity);
  for (int32_t& cell : cells)
    cell = draw.chance(0.1f) ? draw.one_of({-1, rows, INT32_MIN}) : draw.below(rows - 1);
  const reals terms = rounded_to<mk::float16>(shape.random_rows(-4, 4, 1, channels)),
              upstream = random_reals(size_t{rows} * channels, -1, 1, 2);
  const auto indices = on.upload(cells);
  const auto values = upload_as<mk::float16>(on, terms);
  const auto grad = upload_as(on, upstream);
  auto out = on.template allocate<float>(grad.size()), grad_values = rays.per_sample(channels);
  auto scratch = on.template allocate<uint8_t>(mk::scatter_scratch_bytes(rows, channels));
  on.run([&] {
    MARCHKIT_TRY(mk::scatter_add(on.executor, rays.samples, indices, mk::interleaved<channels>(values),
                                 mk::interleaved<channels>(out), scratch));
    return mk::scatter_add_backward(on.executor, rays.samples, indices, mk::interleaved<channels>(grad),
                                    mk::interleaved<channels>(grad_values));
  });
  reals sums(upstream.size()), read(terms.size());
  shape.each_sample([&](int /*ray*/, int i) {
    for (int c = 0; c < channels && cells[i] >= 0 && cells[i] < rows; ++c) {
      sums[cells[i] * channels + c] += terms[i * channels + c];
      read[i * channels + c] = upstream[cells[i] * channels + c];
    }
  });
  CHECK_CLOSE(out.to_host(), sums);
  CHECK(rays.written(grad_values, channels) == read);
}

BACKEND_TEST("scatter_add gives the same bits in any order, and each sum keeps its own precision") {
  dice draw(2);
  std::vector<int64_t> cells;
  reals terms, sums(4);
  for (int i = 0; i < 5000; ++i) {
    cells.push_back(draw.below(4));
    terms.push_back(std::ldexp(draw.uniform(), static_cast<int>(cells.back()) * 70 - 110 - draw.below(9)));
    terms.back() = static_cast<float>(terms.back());
    sums[cells.back()] += terms.back();
  }
  const std::vector<float> forwards = scattered(on, cells, terms, 4);
  CHECK(relative_error({forwards.begin(), forwards.end()}, sums) < 2e-7);
  std::reverse(cells.begin(), cells.end());
  std::reverse(terms.begin(), terms.end());
  CHECK(scattered(on, cells, terms, 4) == forwards);
}

BACKEND_TEST("scatter_add keeps infinities and NaN to their own cells") {
  const auto out = scattered(on, {0, 0, 1, 1, 2, 2, 3, 4},
                             {HUGE_VAL, 1, -HUGE_VAL, 1, HUGE_VAL, -HUGE_VAL, std::nan(""), 2}, 6);
  CHECK((out[0] == mk::infinity && out[1] == -mk::infinity && std::isnan(out[2]) && std::isnan(out[3])));
  CHECK((out[4] == 2 && out[5] == 0));
  CHECK(scattered(on, {}, {}, 2) == std::vector<float>(2));
}

BACKEND_TEST("fixed_sums add in a kernel of one's own, and show a term above their bound") {
  reals terms = random_reals(3000, -1, 1, 3), expected(6);
  for (size_t i = 0; i < terms.size(); ++i) expected[i % 3 * 2 + i % 2] += terms[i];
  terms[0] = -2e6;
  expected[0] = -HUGE_VAL;
  const auto values = upload_as(on, terms);
  auto words = on.template allocate<uint64_t>(6);
  auto out = on.template allocate<float>(6);
  const mk::fixed_sums sums(words, 1e6f, 2);
  CHECK(refused(mk::clear_sums(on.executor, {words, 0.0f}), "sums.bound"));
  CHECK(refused(mk::clear_sums(on.executor, {words, 1.0f, 0}), "sums.channels"));
  CHECK(refused(mk::clear_sums(on.executor, {words, 1.0f, 4}), "sums.words"));
  CHECK(refused(mk::read_sums(on.executor, sums, out), "output"));
  CHECK((untouched(words) && untouched(out)));
  on.run([&] {
    MARCHKIT_TRY(mk::clear_sums(on.executor, sums));
    MARCHKIT_TRY(on.executor.for_each(values.size(), term_adder{sums, values.data()}));
    return mk::read_sums(on.executor, sums, mk::interleaved<2>(out));
  });
  CHECK_CLOSE(out.to_host(), expected);
}

BACKEND_TEST("scatter_add refuses bad arguments by name") {
  const auto indices = on.upload(std::vector<int64_t>{0, 1, 1});
  const auto values = on.upload(std::vector<float>(3));
  auto out = on.template allocate<float>(4);
  mk::workspace scratch(on.executor);
  CHECK(refused(mk::scatter_add(on.executor, indices, values.first(2), out, scratch), "values"));
  CHECK(refused(mk::scatter_add(on.executor, mk::segments::dense(2, 2), indices, values, out, scratch),
                "indices"));
  CHECK(refused(mk::scatter_add(on.executor, indices, values, mk::interleaved<2>(out), scratch), "output"));
  CHECK(refused(mk::scatter_add(on.executor, indices, values, out, {}), "scratch"));
  CHECK(refused(mk::scatter_add_backward(on.executor, indices, values, out.first(2)), "grad_values"));
  CHECK(untouched(out));
}
