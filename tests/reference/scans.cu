#include <marchkit/batch/scan.hpp>
#include <marchkit/batch/scan_backward.hpp>

#include "tests/reference/packed_input.hpp"

namespace reference {
namespace {

template <class Executor>
void scan(const case_run<Executor>& run) {
  packed_input<Executor> packed(run);
  const Executor& on = run.on.executor;
  const mk::segments rays = packed.layout();
  const mk::scratch_view scratch = packed.scratch;
  const auto values = run.input("values"), grad = run.input("grad");
  const auto expect = [&](const std::string& name, const std::function<mk::status(mk::view<float>)>& call) {
    auto result = run.output(packed.samples);
    run.on.run([&] { return call(result); });
    run.expect(name, result);
  };
  using out = mk::view<float>;
  expect("inclusive_sum", [&](out x) { return mk::inclusive_sum(on, rays, values, x, scratch); });
  expect("exclusive_sum", [&](out x) { return mk::exclusive_sum(on, rays, values, x, scratch); });
  expect("inclusive_prod", [&](out x) { return mk::inclusive_product(on, rays, values, x, scratch); });
  expect("exclusive_prod", [&](out x) { return mk::exclusive_product(on, rays, values, x, scratch); });
  expect("grad_inclusive_sum", [&](out x) { return mk::inclusive_sum_backward(on, rays, grad, x, scratch); });
  expect("grad_exclusive_sum", [&](out x) { return mk::exclusive_sum_backward(on, rays, grad, x, scratch); });
  expect("grad_inclusive_prod",
         [&](out x) { return mk::inclusive_product_backward(on, rays, values, grad, x, scratch); });
  expect("grad_exclusive_prod",
         [&](out x) { return mk::exclusive_product_backward(on, rays, values, grad, x, scratch); });
  expect_packed_info(run, rays);
}

}  // namespace

operation_table scan_operations() {
  return {{"scan", [](const auto& run) { scan(run); }}};
}

}  // namespace reference
