#pragma once

// An executor says where an algorithm runs. Algorithms need of it:
//
//   static constexpr int group_size
//   status for_each(int64_t n, F f)        calls f(i) for each i in [0, n)
//   status for_each_group(int64_t n, F f)  calls f(group, shared, i) in every lane of a group, where
//                                          `shared` is an uninitialised F::shared<group_size> that the
//                                          lanes have in common
//   require_callable<F, Arguments...>()    fails to compile unless the executor can call a user's functor
//   require_grid<Grid, Point>()            likewise for the members of a user's grid
//
// Calls on one executor run in order. The owners in host/ also use allocate(), deallocate(), copy() and
// synchronize().

#include <type_traits>

#include "../core/status.hpp"
#include "../core/traits.hpp"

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

/// Fails to compile unless Executor can copy a user's functor and call it with these arguments.
template <class Executor, class Functor, class... Arguments>
void require_functor() {
  static_assert(std::is_trivially_copy_constructible_v<Functor>,
                "marchkit: a functor must be trivially copyable, so hold views in it and not containers.");
  Executor::template require_callable<Functor, Arguments...>();
}

}  // namespace marchkit::detail
