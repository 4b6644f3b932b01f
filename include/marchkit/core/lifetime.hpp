#pragma once

// Warns of a view that is made to outlive the temporary that owns its memory. A temporary that goes straight
// into a call lives long enough, and is left alone. Every compiler reports an assignment; only clang can tell
// an initialisation from an argument.

#include "traits.hpp"

#if defined(__CUDACC_RTC__)
#define MARCHKIT_DETAIL_WARN_OF_TEMPORARIES(view_type)
#else
/// A warning and no error, since an object that was only cast with std::move() is still alive.
#define MARCHKIT_DETAIL_WARN_OF_TEMPORARIES(view_type)                                                     \
  template <class Owner, ::marchkit::detail::if_temporary_owner<Owner> = 0>                                \
  [[deprecated(                                                                                            \
      "marchkit: this view would outlive the temporary that owns its memory, so give the owner a name.")]] \
  auto operator=(Owner&& owner)                                                                            \
      ->view_type& {                                                                                       \
    return *this = owner;                                                                                  \
  }
#endif

#if defined(__clang__) && !defined(__NVCC__)
#define MARCHKIT_DETAIL_BORROWED [[clang::lifetimebound]]
#else
#define MARCHKIT_DETAIL_BORROWED
#endif

namespace marchkit::detail {

/// A base for what owns memory without being a container.
struct memory_owner {};

/// A container owns its elements if they are const whenever it is. Those of a span are not.
template <class T, class = int>
inline constexpr bool owns_memory = __is_base_of(memory_owner, T);
template <class T>
inline constexpr bool owns_memory<
    T, enable_if<!is_same<decltype(declval<T&>().data()), decltype(declval<const T&>().data())>>> = true;

/// For the type that a forwarding reference deduces, which for an lvalue is a reference.
template <class T>
inline constexpr bool is_temporary_owner = owns_memory<plain<T>>;
template <class T>
inline constexpr bool is_temporary_owner<T&> = false;

template <class T>
using if_temporary_owner = enable_if<is_temporary_owner<T>>;

}  // namespace marchkit::detail
