#pragma once

// Turns `template <class Executor> status name(const Executor&, arguments...)` into the C function
// `const char* marchkit_name(const void* words, int64_t* reply)`. The words are the device (-1 for the CPU),
// the stream and the arguments. The result is null, or a message that lasts until the thread's next call.
// Null words ask for their format.

#include <tuple>

#include <marchkit/exec/cpu.hpp>
#if defined(__CUDACC__)
#include <marchkit/exec/gpu.cuh>
#endif

#include "words.hpp"

namespace native {

/// Keeps the text for Python to read.
const char* hold(const std::string& text);
/// Null for success. Otherwise the message, after a letter for the kind of error.
const char* describe(const mk::status& result);

#if defined(__CUDACC__)
/// Makes a device current for a while.
class device_scope {
 public:
  device_scope() = default;
  device_scope(const device_scope&) = delete;
  device_scope& operator=(const device_scope&) = delete;
  ~device_scope();
  mk::status enter(int device);

 private:
  int previous_ = -1;
};
#endif

template <class... Arguments, class Call>
const char* invoke(const void* words, int64_t* answers,
                   mk::status (* /*signature*/)(const mk::cpu&, Arguments...), Call call) {
  word_reader in(words, answers);
  const int device = in.narrow();
  [[maybe_unused]] void* const stream = in.handle();
  // Braces read from left to right.
  const std::tuple<std::decay_t<Arguments>...> arguments{take(in, as<std::decay_t<Arguments>>{})...};
  if (words == nullptr) return hold(in.format());

  const auto run_on = [&](const auto& executor) {
    return std::apply([&](const auto&... each) { return call(executor, each...); }, arguments);
  };
  if (device < 0) return describe(run_on(mk::cpu{}));
#if defined(__CUDACC__)
  device_scope scope;
  const mk::status entered = scope.enter(device);
  return describe(entered.ok() ? run_on(mk::gpu{static_cast<cudaStream_t>(stream)}) : entered);
#else
  return "Rmarchkit_torch was built without CUDA, so it cannot take a CUDA tensor. Put nvcc on the PATH, and "
         "rebuild with: CMAKE_ARGS=-DMARCHKIT_CUDA=ON pip install --force-reinstall --no-deps "
         "./examples/pytorch";
#endif
}

}  // namespace native

#if defined(_WIN32)
#define MARCHKIT_TORCH_API extern "C" __declspec(dllexport)
#else
#define MARCHKIT_TORCH_API extern "C" __attribute__((visibility("default")))
#endif

/// Exports the function with these template arguments, the first of which is marchkit::cpu.
#define MARCHKIT_TORCH_EXPORT_AS(exported, name, ...)                                     \
  MARCHKIT_TORCH_API const char* marchkit_##exported(const void* words, int64_t* reply) { \
    return native::invoke(words, reply, &native::name<__VA_ARGS__>,                       \
                          [](const auto&... all) { return native::name(all...); });       \
  }

#define MARCHKIT_TORCH_EXPORT(name) MARCHKIT_TORCH_EXPORT_AS(name, name, marchkit::cpu)
