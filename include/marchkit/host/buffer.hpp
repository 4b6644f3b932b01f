#pragma once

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

/// An array in an executor's memory. Converts to span and view. Its members throw marchkit::error, and
/// those that copy wait for the executor.
template <class T, class Executor>
class buffer {
  static_assert(std::is_trivially_copyable_v<T>, "marchkit: a buffer's elements must be trivially copyable.");

 public:
  /// What the host sees: T, but bytes for bool, since std::vector<bool> is no array.
  using host_type = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;

  /// `size` uninitialised elements.
  explicit buffer(Executor executor = Executor{}, int64_t size = 0) : executor_(executor) { resize(size); }
  /// A copy of a host array.
  buffer(Executor executor, span<const host_type> host) : executor_(executor) { assign(host); }

  buffer(const buffer&) = delete;
  buffer& operator=(const buffer&) = delete;
  /// Both leave `other` empty, and ready to be filled again.
  buffer(buffer&& other) noexcept : executor_(other.executor_) { swap(other); }
  buffer& operator=(buffer&& other) noexcept {
    buffer taken(std::move(other));
    swap(taken);
    return *this;
  }
  ~buffer() { release(); }

  T* data() { return data_; }
  const T* data() const { return data_; }
  int64_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  span<T> first(int64_t count) { return span<T>(*this).first(count); }
  span<const T> first(int64_t count) const { return span<const T>(*this).first(count); }
  const Executor& executor() const { return executor_; }

  /// Shrinking keeps the memory and the elements. Growing past the largest size so far discards both.
  void resize(int64_t size) { check(try_resize(size)); }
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

  std::vector<host_type> to_host() const {
    std::vector<host_type> host(static_cast<size_t>(size_));
    check(executor_.copy(host.data(), data_, bytes(size_)));
    return host;
  }

  /// One element, copied to the host.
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

template <class Executor, class T>
buffer(Executor, const std::vector<T>&) -> buffer<T, Executor>;

/// `size` uninitialised elements in the executor's memory.
template <class T, class Executor>
buffer<T, Executor> make_buffer(const Executor& executor, int64_t size) {
  return buffer<T, Executor>(executor, size);
}

}  // namespace marchkit
