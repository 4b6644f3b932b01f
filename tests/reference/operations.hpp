#pragma once

#include <functional>

#include "tests/reference/case_folder.hpp"
#include "tests/support/backend.hpp"

namespace reference {

namespace mk = marchkit;

/// One case on one backend.
template <class Executor>
struct case_run {
  template <class T>
  using array = mk::buffer<T, Executor>;

  testing::backend<Executor> on;
  case_folder& files;

  template <class T = float>
  array<T> input(const std::string& name) const {
    return on.upload(files.values<T>(name));
  }
  template <class T = float>
  array<T> output(int64_t size) const {
    return on.template allocate<T>(size);
  }
  template <class T>
  void expect(const std::string& name, const array<T>& actual) const {
    files.expect(name, actual.to_host());
  }
};

/// A function of a case_run, compiled for every executor.
class operation {
 public:
  template <class Body>
  operation(const Body& body) : cpu_(body), warp_(body) {
#if defined(__CUDACC__)
    gpu_ = body;
#endif
  }

  void operator()(const case_run<mk::cpu>& run) const { cpu_(run); }
  void operator()(const case_run<testing::simulated_warp>& run) const { warp_(run); }
#if defined(__CUDACC__)
  void operator()(const case_run<mk::gpu>& run) const { gpu_(run); }
#endif

 private:
  template <class Executor>
  using function = std::function<void(const case_run<Executor>&)>;

  function<mk::cpu> cpu_;
  function<testing::simulated_warp> warp_;
#if defined(__CUDACC__)
  function<mk::gpu> gpu_;
#endif
};

using operation_table = std::map<std::string, operation>;

operation_table marching_operations();
operation_table compositing_operations();
operation_table scan_operations();
operation_table proposal_operations();
operation_table volume_operations();

}  // namespace reference
