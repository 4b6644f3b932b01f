#pragma once

/// @file
/// Arrays of rows and channels with any strides, which is how most calls take their inputs and outputs.

#include "span.hpp"
#include "storage.hpp"
#include "vec3.hpp"

namespace marchkit {

/// Stands for the channel count of a `view` that learns it only at run time.
inline constexpr int dynamic_channels = -1;

namespace detail {

/// How an array of Element is seen as rows: vec3 and its like are three floats, and bools are bytes.
template <class Element, class = void>
struct row_traits {
  using bare = conditional<is_same<plain<Element>, bool>, uint8_t, plain<Element>>;
  using scalar = conditional<is_const<Element>, const bare, bare>;
  static constexpr int channels = 1;
};
template <class Element>
struct row_traits<
    Element,
    void_t<enable_if<is_same<decltype(Element::z), float> && sizeof(Element) == 3 * sizeof(float)>>> {
  using scalar = conditional<is_const<Element>, const float, float>;
  static constexpr int channels = 3;
};

template <class From, int FromChannels, class To, int ToChannels>
inline constexpr bool view_converts =
    adds_at_most_const<From, To> && (FromChannels == ToChannels || ToChannels == dynamic_channels);

template <class Element, class T, int Channels>
inline constexpr bool viewable_as =
    view_converts<typename row_traits<Element>::scalar, row_traits<Element>::channels, T, Channels>;

template <class T>
inline constexpr bool is_pointer = false;
template <class T>
inline constexpr bool is_pointer<T*> = true;

template <class To>
MARCHKIT_INLINE To implicitly(To value) {
  return value;
}
template <class From, class To, class = void>
inline constexpr bool converts_to = false;
template <class From, class To>
inline constexpr bool converts_to<From, To, void_t<decltype(implicitly<To>(declval<From>()))>> = true;

/// Something that the user meant as an array. Other types are left to overload resolution.
template <class Array, class = void>
inline constexpr bool looks_like_array = is_pointer<plain<Array>>;
template <class Array>
inline constexpr bool looks_like_array<Array, void_t<element_of<Array>>> = true;
template <class Array, class = void>
inline constexpr bool looks_like_view = false;
template <class Array>
inline constexpr bool looks_like_view<Array, void_t<typename plain<Array>::element_type>> = true;
template <class Array, class View>
using if_wrong_array =
    enable_if<(looks_like_array<Array> || looks_like_view<Array>) && !converts_to<Array, View>>;

#if !defined(__CUDACC_RTC__)
template <class Array, class T, int Channels>
void explain_wrong_array();
#endif

/// An mdspan is known by its members, so that any library's will do.
template <class Array, class Handle = decltype(declval<const plain<Array>&>().data_handle()),
          enable_if<is_same<typename plain<Array>::reference, typename pointee<plain<Handle>>::type&>> = 0,
          enable_if<plain<Array>::is_always_strided() &&
                    (plain<Array>::rank() == 1 || plain<Array>::rank() == 2)> = 0>
struct mdspan_rows {
  using element = typename pointee<plain<Handle>>::type;
  using scalar = typename row_traits<element>::scalar;
  static constexpr int rank = plain<Array>::rank(), per_element = row_traits<element>::channels;
  static constexpr size_t columns = plain<Array>::static_extent(rank - 1);
  static constexpr int channels =
      rank == 1 ? per_element : (columns > 0x7fffffff ? dynamic_channels : static_cast<int>(columns));
  static_assert(rank == 1 || per_element == 1, "marchkit: an mdspan of vectors must have one dimension.");
};

}  // namespace detail

/// Rows of channels in somebody else's memory. Element `(i, c)` is at
/// `base[i * row_stride + c * channel_stride]`.
///
/// Spans and containers convert to it, an array of `vec3` or `float3` as three channels and an array of
/// `bool` as bytes. So does an `mdspan` of [rows] or [rows, channels]. A default view is absent, which stands
/// for an optional input that is left out or an output that is not wanted.
///
/// A view does not keep its memory alive, and only code that runs where that memory is may use the elements.
/// `T` is const for an input. `Channels` is a count, or `dynamic_channels`.
template <class T, int Channels = 1>
class view {
 public:
  using element_type = T;                           ///< The type of one channel of one row, as it is stored.
  static constexpr int static_channels = Channels;  ///< The count, or `dynamic_channels`.

  /// An absent view.
  view() = default;

  /// From an address and strides, which count elements and not bytes. `channels` is ignored unless `Channels`
  /// is `dynamic_channels`.
  MARCHKIT_INLINE view(T* base, int64_t rows, int channels, int64_t row_stride, int64_t channel_stride)
      : base_(base),
        rows_(rows),
        row_stride_(row_stride),
        channel_stride_(channel_stride),
        channels_(Channels == dynamic_channels ? channels : Channels),
        tight_(base != nullptr && reinterpret_cast<size_t>(base) % 16 == 0 && row_stride == channels_ &&
               (channels_ == 1 || channel_stride == 1)) {}

  /// From another view, adding const or making the channel count dynamic.
  template <class U, int C, detail::enable_if<detail::view_converts<U, C, T, Channels>> = 0>
  MARCHKIT_INLINE view(const view<U, C>& other)
      : view(other.base(), other.rows(), other.channels(), other.row_stride(), other.channel_stride()) {}

  /// From a span, with a row for each of its elements.
  template <class Element, detail::enable_if<detail::viewable_as<Element, T, Channels>> = 0>
  MARCHKIT_INLINE view(span<Element> array)
      : view(reinterpret_cast<T*>(array.data()), array.size(), detail::row_traits<Element>::channels,
             detail::row_traits<Element>::channels, 1) {}

#if !defined(__CUDACC_RTC__)
  /// From anything with `data()` and `size()`, with a row for each of its elements.
  template <class Container, class Element = detail::element_of<Container>,
            detail::enable_if<!detail::is_temporary_owner<Container> &&
                              !detail::is_same<detail::plain<Container>, span<Element>> &&
                              detail::viewable_as<Element, T, Channels>> = 0>
  view(Container&& container) : view(span<Element>(container)) {}
  /// From a temporary container, which must last as long as the view is used.
  template <class Container, detail::if_temporary_owner<Container> = 0,
            detail::enable_if<detail::viewable_as<detail::element_of<Container>, T, Channels>> = 0>
  view(Container&& temporary MARCHKIT_DETAIL_BORROWED) : view(temporary) {}

  /// From a strided `mdspan` of [rows] or [rows, channels].
  template <class Mdspan, class Rows = detail::mdspan_rows<Mdspan>,
            detail::enable_if<detail::view_converts<typename Rows::scalar, Rows::channels, T, Channels>> = 0>
  view(const Mdspan& array)
      : view(reinterpret_cast<T*>(array.data_handle()), static_cast<int64_t>(array.extent(0)),
             Rows::rank == 1
                 ? Rows::per_element
                 : static_cast<int>(detail::lesser<uint64_t>(array.extent(Rows::rank - 1), 0x7fffffff)),
             static_cast<int64_t>(array.stride(0)) * Rows::per_element,
             Rows::rank == 1 ? 1 : static_cast<int64_t>(array.stride(Rows::rank - 1))) {}

  /// Does not compile. It is chosen for an array that cannot convert to this view, and its error says why
  /// not.
  template <class Array, detail::if_wrong_array<Array, view> = 0,
            detail::enable_if<!detail::is_temporary_owner<Array>> = 0>
  view& operator=(Array&& /*array*/) {
    detail::explain_wrong_array<Array, T, Channels>();
    return *this;
  }
#endif
  MARCHKIT_DETAIL_WARN_OF_TEMPORARIES(view)

  /// The address of row 0, channel 0. It is null in an absent view.
  MARCHKIT_INLINE constexpr T* base() const { return base_; }
  /// The number of rows, or -1 in a part that did not fit.
  MARCHKIT_INLINE constexpr int64_t rows() const { return rows_; }
  /// The number of channels in a row, whether it is static or dynamic.
  MARCHKIT_INLINE constexpr int channels() const {
    return Channels == dynamic_channels ? channels_ : Channels;
  }
  /// The elements from one row to the next.
  MARCHKIT_INLINE constexpr int64_t row_stride() const { return row_stride_; }
  /// The elements from one channel of a row to the next.
  MARCHKIT_INLINE constexpr int64_t channel_stride() const { return channel_stride_; }
  /// Whether the view has memory, and so is not absent.
  MARCHKIT_INLINE constexpr bool present() const { return base_ != nullptr; }
  /// Whether the view is present, contiguous and aligned to 16 bytes, which is the fastest layout.
  MARCHKIT_INLINE constexpr bool tight() const { return tight_; }

  /// An element as it is stored. The indices are not checked.
  MARCHKIT_INLINE constexpr T& operator()(int64_t row, int channel = 0) const {
    return base_[row * row_stride_ + channel * channel_stride_];
  }
  /// Reads an element as the type that it is computed in, which is float for 16-bit floats.
  MARCHKIT_INLINE detail::computed<T> load(int64_t row, int channel = 0) const {
    return detail::decode<detail::plain<T>>((*this)(row, channel));
  }
  /// Writes an element, rounding it to the nearest value if it is stored as a 16-bit float.
  MARCHKIT_INLINE void store(int64_t row, int channel, detail::computed<T> value) const {
    (*this)(row, channel) = detail::encode<T>(value);
  }
  /// Reads the first three channels of a row.
  MARCHKIT_INLINE vec3 load3(int64_t row) const { return {load(row, 0), load(row, 1), load(row, 2)}; }
  /// Writes the first three channels of a row.
  MARCHKIT_INLINE void store3(int64_t row, vec3 value) const {
    store(row, 0, value.x);
    store(row, 1, value.y);
    store(row, 2, value.z);
  }

  /// The `count` rows from `first` on. If they do not fit, the result has -1 rows, which every algorithm
  /// refuses.
  MARCHKIT_INLINE view slice(int64_t first, int64_t count) const {
    const bool fits = first >= 0 && count >= 0 && first <= rows_ && count <= rows_ - first;
    return {fits ? base_ + first * row_stride_ : base_, fits ? count : -1, channels_, row_stride_,
            channel_stride_};
  }
  /// One channel of every row, such as the density in a network's output. A channel that does not exist gives
  /// -1 rows.
  MARCHKIT_INLINE view<T> channel(int c) const {
    const bool fits = c >= 0 && c < channels();
    return {fits && present() ? base_ + c * channel_stride_ : base_, fits ? rows_ : -1, 1, row_stride_, 1};
  }
  /// Some neighbouring channels of every row, such as RGB among 16 columns. Write `channel_range<3>(0)`, or
  /// `channel_range(0, 3)` for a dynamic count. Channels that do not exist give -1 rows.
  template <int Count = dynamic_channels>
  MARCHKIT_INLINE view<T, Count> channel_range(int first, int count = Count) const {
    const int wanted = Count == dynamic_channels ? count : Count;
    const bool fits = first >= 0 && wanted > 0 && first <= channels() && wanted <= channels() - first;
    return {fits && present() ? base_ + first * channel_stride_ : base_, fits ? rows_ : -1, wanted,
            row_stride_, channel_stride_};
  }

 private:
  T* base_ = nullptr;
  int64_t rows_ = 0, row_stride_ = 0, channel_stride_ = 0;
  int channels_ = 0;
  bool tight_ = false;
};

/// A view of one channel: `rows` values that lie `stride` elements apart.
template <class T>
MARCHKIT_INLINE view<T> strided(T* base, int64_t rows, int64_t stride) {
  return {base, rows, 1, stride, 1};
}

#if !defined(__CUDACC_RTC__)
namespace detail {

inline int64_t whole_rows(int64_t elements, int channels) {
  return channels > 0 && elements % channels == 0 ? elements / channels : -1;
}

template <class T, int Channels>
view<T, Channels> as_view(view<T, Channels> array) {
  return array;
}
template <class Container, class Rows = row_traits<element_of<Container>>>
view<typename Rows::scalar, Rows::channels> as_view(Container&& array) {
  return array;
}
template <class Mdspan, class Rows = mdspan_rows<Mdspan>>
view<typename Rows::scalar, Rows::channels> as_view(const Mdspan& array, nothing /*overload*/ = {}) {
  return array;
}
template <class Array>
using view_of = decltype(as_view(declval<Array&>()));
template <class Array>
using stored_in = plain<typename view_of<Array>::element_type>;

template <class Array, class = void>
inline constexpr bool is_array = false;
template <class Array>
inline constexpr bool is_array<Array, void_t<view_of<Array>>> = true;

/// Says in one sentence what is not an array. It then stands in for one, so that no other error follows.
template <class Array, bool = is_array<Array>>
struct checked_array {
  using type = view_of<Array>;
  static type of(Array& array) { return array; }
};
template <class Array>
struct checked_array<Array, false> {
  static_assert(!is_pointer<plain<Array>>,
                "marchkit: a bare pointer has no size, so pass span(pointer, size).");
  static_assert(is_pointer<plain<Array>>,
                "marchkit: this is no array; pass a span, a view, an mdspan or a container.");
  using type = view<float>;
  static type of(Array& /*array*/) { return {}; }
};

template <class Array, class T, int Channels>
void explain_wrong_array() {
  using found = typename checked_array<conditional<is_array<Array>, Array, const plain<Array>>>::type;
  using element = typename found::element_type;
  if constexpr (!is_array<Array>) {
    return;
  } else if constexpr (!is_same<plain<element>, plain<T>>) {
    static_assert(never<Array>, "marchkit: this array has the wrong type of element for this view.");
  } else if constexpr (is_const<element> && !is_const<T>) {
    static_assert(never<Array>, "marchkit: this array is const, but the view is an output.");
  } else {
    static_assert(never<Array>,
                  "marchkit: this array has the wrong number of channels; see interleaved<C>(array).");
  }
}

/// Passes on that its memory is a temporary's.
template <class View>
struct view_of_temporary : View, memory_owner {
  view_of_temporary(const View& rows) : View(rows) {}
};

/// What interleaved() and planar() give.
template <class Array, int Channels, class View = view<element_of<Array>, Channels>>
using rows_in = conditional<is_temporary_owner<Array>, view_of_temporary<View>, View>;

}  // namespace detail

/// Views a flat array as [rows, channels], with each row's channels side by side. Write
/// `interleaved<3>(array)`, or `interleaved(array, 3)`, which costs more compile time. A size that the
/// channels do not divide gives -1 rows, which every algorithm refuses.
template <int Channels = dynamic_channels, class Array>
detail::rows_in<Array, Channels> interleaved(Array&& array, int channels = Channels) {
  const int count = Channels == dynamic_channels ? channels : Channels;
  return view<detail::element_of<Array>, Channels>{
      detail::raw_pointer(array.data()), detail::whole_rows(static_cast<int64_t>(array.size()), count), count,
      count, 1};
}

/// Views a flat array that is stored as [channels, rows], one whole channel after another. The channel count
/// is given as for `interleaved()`.
template <int Channels = dynamic_channels, class Array>
detail::rows_in<Array, Channels> planar(Array&& array, int channels = Channels) {
  const auto rows = interleaved<Channels>(array, channels);
  return view<detail::element_of<Array>, Channels>{rows.base(), rows.rows(), rows.channels(), 1, rows.rows()};
}
#endif

/// One value for all rays, or an array with a value for each. Assign either a number or an array to it.
template <class T>
class per_ray {
 public:
  /// The same value for every ray.
  MARCHKIT_INLINE constexpr per_ray(T all = T()) : constant_(all) {}
  /// A value for each ray, from an array of [rays] in the executor's memory.
  MARCHKIT_INLINE constexpr per_ray(view<const T> each) : array_(each), is_array_(true) {}
#if !defined(__CUDACC_RTC__)
  /// The same from a span or a container.
  template <class Array, class = detail::view_of<Array>,
            detail::enable_if<!detail::is_temporary_owner<Array>> = 0>
  per_ray(Array&& each) : per_ray(view<const T>(each)) {}
  /// The same from a temporary container, which must last as long as this is used.
  template <class Array, detail::if_temporary_owner<Array> = 0, class = detail::view_of<Array>>
  per_ray(Array&& temporary MARCHKIT_DETAIL_BORROWED) : per_ray(temporary) {}
#endif
  MARCHKIT_DETAIL_WARN_OF_TEMPORARIES(per_ray)

  /// The value for one ray. If there is an array, call it where that memory is.
  MARCHKIT_INLINE T operator[](int64_t ray) const { return is_array_ ? array_(ray) : constant_; }
  /// Whether there is an array, and not one value for all.
  MARCHKIT_INLINE constexpr bool is_array() const { return is_array_; }
  /// The array, which is absent if one value serves all rays.
  MARCHKIT_INLINE constexpr view<const T> array() const { return array_; }

 private:
  view<const T> array_;
  T constant_ = T();
  bool is_array_ = false;
};

}  // namespace marchkit
