#pragma once

/// @file
/// An array that owns its memory, on any executor.

#include <type_traits>
#include <utility>
#include <vector>

#include "../core/span.hpp"
#include "check.hpp"

namespace marchkit {
namespace detail {

/// An executor of the user's may take the pointer alone.
template <class Executor, class = void>
inline constexpr bool deallocates_by_size = false;
template <class Executor>
inline constexpr bool
    deallocates_by_size<Executor, void_t<decltype(declval<Executor&>().deallocate(nullptr, size_t{}))>> =
        true;

}  // namespace detail

/// Owns an array in an executor's memory. It converts to `span` and `view`, so any call takes it as an array.
/// It can be moved but not copied. Its members throw `marchkit::error` on failure, and those that copy
/// elements wait for the executor.
template <class T, class Executor>
class buffer {
  static_assert(std::is_trivially_copyable_v<T>, "marchkit: a buffer's elements must be trivially copyable.");

 public:
  /// The type of an element on the host. It is `T`, but a byte for `bool`, since `std::vector<bool>` is no
  /// array.
  using host_type = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;

  /// Allocates `size` elements, and leaves them uninitialised.
  explicit buffer(Executor executor = Executor{}, int64_t size = 0) : executor_(executor) { resize(size); }
  /// Allocates a copy of a host array.
  buffer(Executor executor, span<const host_type> host) : executor_(executor) { assign(host); }

  ///@{
  /// A buffer cannot be copied.
  buffer(const buffer&) = delete;
  buffer& operator=(const buffer&) = delete;
  ///@}
  ///@{
  /// Takes over the memory of `other`, which is left empty and ready to be filled again.
  buffer(buffer&& other) noexcept : executor_(other.executor_) { swap(other); }
  buffer& operator=(buffer&& other) noexcept {
    buffer taken(std::move(other));
    swap(taken);
    return *this;
  }
  ///@}
  /// Gives the memory back to the executor.
  ~buffer() { release(); }

  ///@{
  /// The address of the first element, in the executor's memory.
  T* data() { return data_; }
  const T* data() const { return data_; }
  ///@}
  /// The number of elements.
  int64_t size() const { return size_; }
  /// Whether there are no elements.
  bool empty() const { return size_ == 0; }
  ///@{
  /// The first `count` elements. If there are fewer, the span has size -1, which every algorithm refuses.
  span<T> first(int64_t count) { return span<T>(*this).first(count); }
  span<const T> first(int64_t count) const { return span<const T>(*this).first(count); }
  ///@}
  /// The executor that allocates and copies for this buffer.
  const Executor& executor() const { return executor_; }

  /// Sets the number of elements. Shrinking keeps the memory and the elements. Growing past the largest size
  /// so far discards both, so earlier spans and views of the buffer are no longer valid.
  void resize(int64_t size) { check(try_resize(size)); }
  /// Resizes as `resize()` does, but returns a failure and does not throw. If the allocation fails, the
  /// buffer is left empty.
  status try_resize(int64_t size) {
    constexpr int64_t largest = INT64_MAX / static_cast<int64_t>(sizeof(T));
    if (size < 0 || size > largest) return detail::invalid("size", "is negative or too large for a buffer");
    if (size > capacity_) {
      release();
      void* memory = nullptr;
      MARCHKIT_TRY(executor_.allocate(&memory, bytes(size)));
      data_ = static_cast<T*>(memory);
      capacity_ = size;
    }
    size_ = size;
    return {};
  }

  /// Takes the size and the elements of a host array.
  void assign(span<const host_type> host) {
    resize(host.size());
    check(executor_.copy(data_, host.data(), bytes(size_)));
  }

  /// Copies all elements to the host.
  std::vector<host_type> to_host() const {
    std::vector<host_type> host(static_cast<size_t>(size_));
    check(executor_.copy(host.data(), data_, bytes(size_)));
    return host;
  }

  /// Copies one element to the host. It throws if `i` is outside the buffer.
  T read(int64_t i) const {
    if (i < 0 || i >= size_) check(detail::invalid("index", "is outside the buffer"));
    T value{};
    check(executor_.copy(&value, data_ + i, sizeof(T)));
    return value;
  }

 private:
  static size_t bytes(int64_t count) { return static_cast<size_t>(count) * sizeof(T); }

  void swap(buffer& other) noexcept {
    std::swap(executor_, other.executor_);
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  void release() {
    if constexpr (detail::deallocates_by_size<Executor>) {
      if (data_ != nullptr) executor_.deallocate(data_, bytes(capacity_));
    } else {
      if (data_ != nullptr) executor_.deallocate(data_);
    }
    data_ = nullptr;
    size_ = capacity_ = 0;
  }

  Executor executor_;
  T* data_ = nullptr;
  int64_t size_ = 0, capacity_ = 0;
};

/// Lets `buffer(executor, vector)` take its types from its arguments.
template <class Executor, class T>
buffer(Executor, const std::vector<T>&) -> buffer<T, Executor>;

/// Allocates `size` uninitialised elements in the executor's memory. Only their type need be named, as in
/// `make_buffer<float>(executor, 100)`.
///
/// @param size The number of elements. For 0, nothing is allocated.
template <class T, class Executor>
buffer<T, Executor> make_buffer(const Executor& executor, int64_t size) {
  return buffer<T, Executor>(executor, size);
}

}  // namespace marchkit
