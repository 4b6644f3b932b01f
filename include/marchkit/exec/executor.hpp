#pragma once

/// @file
/// What a type must have to be an executor, which says where an algorithm runs.
///
/// Calls on one executor run in order. Algorithms need these members of it:
///
/// - `static constexpr int group_size` is the number of lanes in a group.
/// - `status for_each(int64_t n, F f)` calls `f(i)` for each `i` in [0, n).
/// - `status for_each_group(int64_t n, F f)` calls `f(group, shared, i)` in every lane of a group, for each
///   `i` in [0, n). `shared` is an uninitialised `F::shared<group_size>` that the lanes have in common.
/// - `require_callable<F, Arguments...>()` fails to compile unless the executor can call a user's functor.
/// - `require_grid<Grid, Point>()` does the same for the members of a user's grid.
///
/// The owners in host/ also use `allocate()`, `deallocate()`, `copy()` and `synchronize()`.

#include <type_traits>

#include "../core/status.hpp"
#include "../core/traits.hpp"
#include "allocator.hpp"

namespace marchkit::detail {

/// A base for an executor whose memory the host may use directly.
struct runs_on_host {};

/// A base for group functors that share no memory.
struct without_shared_memory {
  template <int Lanes>
  using shared = nothing;
};

template <class Executor, class = void>
inline constexpr bool is_executor = false;
template <class Executor>
inline constexpr bool is_executor<Executor, void_t<decltype(Executor::group_size)>> = true;

// nvcc hands the host compiler a stand-in for each lambda that is marked for the device. That of a __device__
// lambda takes any arguments, but only if it is not const.
#if defined(__NVCC__) && defined(__CUDACC_EXTENDED_LAMBDA__)
template <class Functor>
inline constexpr bool is_device_lambda = __nv_is_extended_device_lambda_closure_type(Functor);
template <class Functor>
inline constexpr bool is_extended_lambda =
    is_device_lambda<Functor> || __nv_is_extended_host_device_lambda_closure_type(Functor);
#else
template <class Functor>
inline constexpr bool is_device_lambda = false;
template <class Functor>
inline constexpr bool is_extended_lambda = false;
#endif

/// Whether the host cannot tell what a functor returns. From CUDA 12.3 on, it can if a lambda names that
/// after an arrow.
#if defined(__NVCC__) && defined(__CUDACC_EXTENDED_LAMBDA__) && \
    __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1203
template <class Functor>
inline constexpr bool hides_its_result =
    is_device_lambda<Functor> && !__nv_is_extended_device_lambda_with_preserved_return_type(Functor);
#else
template <class Functor>
inline constexpr bool hides_its_result = is_device_lambda<Functor>;
#endif

template <class Functor>
using callee = conditional<is_device_lambda<Functor>, Functor&, const Functor&>;
template <class Functor, class... Arguments>
inline constexpr bool is_callable = accepts<callee<Functor>, Arguments...>;

template <class Result, class Functor, class... Arguments>
constexpr bool gives_result() {
  if constexpr (is_callable<Functor, Arguments...> && !hides_its_result<Functor>) {
    return std::is_convertible_v<call_result<callee<Functor>, Arguments...>, Result>;
  } else {
    return is_callable<Functor, Arguments...>;
  }
}
template <class Result, class Functor, class... Arguments>
inline constexpr bool is_callable_as = gives_result<Result, Functor, Arguments...>();

/// Fails to compile unless Executor can copy a user's functor and call it with these arguments.
template <class Executor, class Functor, class... Arguments>
void require_functor() {
  if constexpr (is_extended_lambda<Functor>) {
    static_assert(!is_device_lambda<Functor> || !std::is_base_of_v<runs_on_host, Executor>,
                  "marchkit: the CPU cannot run a __device__ lambda, so mark it __host__ __device__.");
  } else {
    static_assert(std::is_trivially_copy_constructible_v<Functor>,
                  "marchkit: a functor must be trivially copyable, so hold views in it and not containers.");
    Executor::template require_callable<Functor, Arguments...>();
  }
}

inline status allocate_from(allocator& source, void** memory, size_t bytes) {
  *memory = bytes > 0 ? source.allocate(bytes) : nullptr;
  if (*memory == nullptr && bytes > 0)
    return {error_code::out_of_memory, "allocator", "has too little memory"};
  if (reinterpret_cast<size_t>(*memory) % 16 == 0) return {};
  source.deallocate(*memory, bytes);
  *memory = nullptr;
  return invalid("allocator", "must give memory that is aligned to 16 bytes");
}

}  // namespace marchkit::detail
