#pragma once

/// @file
/// A contiguous array that somebody else owns.

#include "lifetime.hpp"

namespace marchkit {

template <class T>
class span;

namespace detail {

template <class Pointer, class = void>
struct pointee {};
template <class T>
struct pointee<T*> {
  using type = T;
};
template <class Pointer>
struct pointee<Pointer, void_t<decltype(declval<Pointer>().get())>>
    : pointee<decltype(declval<Pointer>().get())> {};

#if !defined(__CUDACC_RTC__)
template <class T>
T* raw_pointer(T* pointer) {
  return pointer;
}
/// Unwraps the likes of thrust::device_ptr, without their headers.
template <class Pointer>
auto raw_pointer(const Pointer& pointer) -> decltype(pointer.get()) {
  return pointer.get();
}
#endif

/// The element type of anything with size() and data().
template <class Container, class = decltype(declval<Container&>().size())>
using element_of = typename pointee<decltype(declval<Container&>().data())>::type;

template <class From, class To>
inline constexpr bool adds_at_most_const = is_same<From, To> || is_same<const From, To>;

}  // namespace detail

/// A contiguous array that somebody else owns, in the memory of whichever executor uses it. It does not keep
/// that memory alive. Only code that runs where the memory is may use the elements.
template <class T>
class span {
 public:
  /// An empty span, which a call takes as an optional array that is left out.
  span() = default;
  /// The `size` elements from `data` on.
  MARCHKIT_INLINE constexpr span(T* data, int64_t size) : data_(data), size_(size) {}

  /// Adds const to the elements of another span.
  template <class U, detail::enable_if<detail::is_same<const U, T>> = 0>
  MARCHKIT_INLINE constexpr span(span<U> other) : span(other.data(), other.size()) {}

#if !defined(__CUDACC_RTC__)
  /// From a buffer, a `std::vector`, a Thrust vector or anything else with `data()` and `size()`.
  template <class Container,
            detail::enable_if<!detail::is_temporary_owner<Container> &&
                              !detail::is_same<detail::plain<Container>, span> &&
                              !detail::is_same<detail::plain<Container>, span<detail::plain<T>>> &&
                              detail::adds_at_most_const<detail::element_of<Container>, T>> = 0>
  span(Container&& container)
      : span(detail::raw_pointer(container.data()), static_cast<int64_t>(container.size())) {}
  /// From a temporary container, which must last as long as the span is used.
  template <class Container, detail::if_temporary_owner<Container> = 0,
            detail::enable_if<detail::adds_at_most_const<detail::element_of<Container>, T>> = 0>
  span(Container&& temporary MARCHKIT_DETAIL_BORROWED) : span(temporary) {}

  /// From an `mdspan` of one dimension with no gaps.
  template <class Mdspan, class Element = typename detail::pointee<typename Mdspan::data_handle_type>::type,
            detail::enable_if<Mdspan::rank() == 1 && Mdspan::is_always_exhaustive() &&
                              detail::is_same<typename Mdspan::reference, Element&> &&
                              detail::adds_at_most_const<Element, T>> = 0>
  span(const Mdspan& array) : span(array.data_handle(), static_cast<int64_t>(array.extent(0))) {}
#endif
  MARCHKIT_DETAIL_WARN_OF_TEMPORARIES(span)

  /// The address of the first element.
  MARCHKIT_INLINE constexpr T* data() const { return data_; }
  /// The number of elements, or -1 after a `subspan()` that did not fit.
  MARCHKIT_INLINE constexpr int64_t size() const { return size_; }
  /// Whether the size is 0.
  MARCHKIT_INLINE constexpr bool empty() const { return size_ == 0; }
  /// Element `i`. The index is not checked.
  MARCHKIT_INLINE constexpr T& operator[](int64_t i) const { return data_[i]; }
  ///@{
  /// Pointers as iterators, for a range-for loop.
  MARCHKIT_INLINE constexpr T* begin() const { return data_; }
  MARCHKIT_INLINE constexpr T* end() const { return data_ + size_; }
  ///@}

  /// The `count` elements from `offset` on. A part that does not fit has size -1, which every algorithm
  /// refuses.
  MARCHKIT_INLINE constexpr span subspan(int64_t offset, int64_t count) const {
    const bool fits = offset >= 0 && count >= 0 && offset <= size_ && count <= size_ - offset;
    return fits ? span(data_ + offset, count) : span(data_, -1);
  }
  /// The first `count` elements, as `subspan(0, count)`.
  MARCHKIT_INLINE constexpr span first(int64_t count) const { return subspan(0, count); }

 private:
  T* data_ = nullptr;
  int64_t size_ = 0;
};

#if !defined(__CUDACC_RTC__)
/// Lets `span(container)` take its element type from the container.
template <class Container>
span(Container&&) -> span<detail::element_of<Container>>;
#endif

}  // namespace marchkit
