#pragma once

// The few type traits that the lower layers need, since NVRTC has no <type_traits>.

#include "config.hpp"

namespace marchkit::detail {

template <class A, class B>
inline constexpr bool is_same = false;
template <class A>
inline constexpr bool is_same<A, A> = true;

template <bool Condition, class Then, class Else>
struct choose {
  using type = Then;
};
template <class Then, class Else>
struct choose<false, Then, Else> {
  using type = Else;
};
template <bool Condition, class Then, class Else>
using conditional = typename choose<Condition, Then, Else>::type;

template <bool Condition>
struct enable {};
template <>
struct enable<true> {
  using type = int;
};
template <bool Condition>
using enable_if = typename enable<Condition>::type;

template <class... Types>
struct make_void {
  using type = void;
};
template <class... Types>
using void_t = typename make_void<Types...>::type;

template <class T>
struct strip {
  using type = T;
};
template <class T>
struct strip<const T> : strip<T> {};
template <class T>
struct strip<T&> : strip<T> {};
template <class T>
struct strip<T&&> : strip<T> {};
/// T without const and references. It also keeps a parameter out of template deduction.
template <class T>
using plain = typename strip<T>::type;

template <class T>
inline constexpr bool is_const = false;
template <class T>
inline constexpr bool is_const<const T> = true;

template <class T>
MARCHKIT_HOST_DEVICE T&& declval();

#if defined(__clang__) && defined(__CUDA__)
// clang hides a __device__ call operator from any question that is asked outside device code.
template <class Functor, class... Arguments>
__host__ __device__ auto call_on_either_side() -> decltype(declval<Functor>()(declval<Arguments>()...));
template <class Functor, class... Arguments>
using call_result = decltype(call_on_either_side<Functor, Arguments...>());
#else
template <class Functor, class... Arguments>
using call_result = decltype(declval<Functor>()(declval<Arguments>()...));
#endif

template <class Void, class Functor, class... Arguments>
inline constexpr bool has_call = false;
template <class Functor, class... Arguments>
inline constexpr bool has_call<void_t<call_result<Functor, Arguments...>>, Functor, Arguments...> = true;
template <class Functor, class... Arguments>
inline constexpr bool accepts = has_call<void, Functor, Arguments...>;

/// For a static_assert in a branch of `if constexpr`.
template <class T>
inline constexpr bool never = false;

/// Stands for an absent value or functor.
struct nothing {};

}  // namespace marchkit::detail
