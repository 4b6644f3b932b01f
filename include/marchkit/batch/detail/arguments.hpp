#pragma once

#include "../../core/random.hpp"
#include "../../core/segments.hpp"
#include "../../exec/executor.hpp"
#include "../../ray/ray.hpp"
#include "../view_argument.hpp"
#include "scratch_arena.hpp"

namespace marchkit::detail {

/// An executor in checking mode has two more members, which may wait for it:
///   status inspect_memory(const char* name, const void* pointer)
///   status inspect_offsets(const char* name, const segments& layout)
template <class Executor, class = void>
inline constexpr bool inspects = false;
template <class Executor>
inline constexpr bool inspects<Executor, void_t<decltype(&Executor::inspect_memory)>> = true;

/// The library's own `checked` can also look into arrays.
template <class Executor, class = void>
inline constexpr bool inspects_values = false;
template <class Executor>
inline constexpr bool
    inspects_values<Executor, void_t<decltype(values_in(nothing{}, declval<const Executor&>()))>> = true;

template <class Array>
struct index_array {
  using type = stored_in<Array>;
  static_assert(std::is_integral_v<type> && std::is_signed_v<type> && sizeof(type) >= 4,
                "marchkit: indices must be signed integers of 32 or 64 bits.");
};
template <class Array>
using index_in = typename index_array<Array>::type;

/// Checks a call's arguments in turn and remembers the first that is wrong.
template <class Executor>
class arguments {
  static_assert(is_executor<Executor>,
                "marchkit: the first argument must be an executor: cpu{} or gpu{stream}.");

 public:
  explicit arguments(const Executor& executor) : executor_(executor) {}

  status result() const { return result_; }

  arguments& also(const status& next) {
    if (result_.ok()) result_ = next;
    return *this;
  }
  arguments& require(bool holds, const char* name, const char* reason) {
    return holds ? *this : also(invalid(name, reason));
  }

  /// An optional pointer into the executor's memory.
  template <class T>
  arguments& pointer(const char* name, const T* address) {
    require(reinterpret_cast<size_t>(address) % alignof(T) == 0, name, "is not aligned for its type");
    if constexpr (inspects<Executor>) {
      if (result_.ok() && address != nullptr) also(executor_.inspect_memory(name, address));
    }
    return *this;
  }

  template <class T>
  arguments& required_pointer(const char* name, const T* address) {
    return require(address != nullptr, name, "is a null pointer").pointer(name, address);
  }

  /// Exactly `rows` rows, and `channels` channels unless that is dynamic_channels.
  template <class Array>
  arguments& exactly(const char* name, const Array& array, int64_t rows, int channels = dynamic_channels) {
    return shaped(name, as_view(array), rows, true, channels);
  }
  template <class Array>
  arguments& at_least(const char* name, const Array& array, int64_t rows, int channels = dynamic_channels) {
    return shaped(name, as_view(array), rows, false, channels);
  }
  template <class Array>
  arguments& absent_or_exactly(const char* name, const Array& array, int64_t rows,
                               int channels = dynamic_channels) {
    return absent(as_view(array)) ? *this : exactly(name, array, rows, channels);
  }
  template <class Array>
  arguments& absent_or_at_least(const char* name, const Array& array, int64_t rows,
                                int channels = dynamic_channels) {
    return absent(as_view(array)) ? *this : at_least(name, array, rows, channels);
  }
  template <class T>
  arguments& each_ray(const char* name, const per_ray<T>& value, int64_t rays) {
    return value.is_array() ? exactly(name, value.array(), rays) : *this;
  }

  arguments& ray_count(const char* name, int64_t rays) {
    require(rays >= 0, name, "has a negative or uneven size");
    return rays > limits::rays ? also(over_limit(name, "has too many rays", limits::rays, rays)) : *this;
  }
  arguments& sample_count(const char* name, int64_t count) {
    require(count >= 0, name, "has a negative or uneven size");
    return count > limits::samples ? also(over_limit(name, "has too many samples", limits::samples, count))
                                   : *this;
  }

  arguments& rays(const ray_batch& batch) {
    const int64_t n = batch.size();
    ray_count("rays.origins", n)
        .exactly("rays.origins", batch.origins, n)
        .exactly("rays.directions", batch.directions, n);
    each_ray("rays.t_min", batch.t_min, n).each_ray("rays.t_max", batch.t_max, n);
    return absent_or_exactly("rays.mask", batch.mask, n);
  }

  arguments& random(const random_stream& stream) {
    return pointer("random.device_counter", stream.device_counter);
  }

  arguments& layout(const segments& rays, const char* name = "samples.offsets") {
    require(rays.is_dense() || rays.rays() >= 0, name, "must hold one more offset than there are rays");
    ray_count(name, rays.rays()).sample_count("samples", rays.capacity());
    if (rays.is_dense()) return *this;
    exactly(name, rays.offsets(), rays.rays() + 1);
    if constexpr (inspects<Executor>) {
      if (result_.ok()) also(executor_.inspect_offsets(name, rays));
    }
    return *this;
  }

  /// The distances may be absent unless they are needed.
  arguments& samples(const intervals& input, bool needs_distances = true) {
    layout(input.layout);
    if (!needs_distances && absent(input.t_starts) && absent(input.t_ends)) return *this;
    const int64_t n = input.layout.capacity();
    at_least("samples.t_starts", input.t_starts, n).at_least("samples.t_ends", input.t_ends, n);
    return values([&](auto&& inspector) { return inspector.widths(input); });
  }

  /// In checking mode, and if all is well so far, asks inspect(value_inspector) about the contents of arrays.
  template <class Inspect>
  arguments& values([[maybe_unused]] const Inspect& inspect) {
    if constexpr (inspects_values<Executor>) {
      if (result_.ok()) also(inspect(values_in(nothing{}, executor_)));
    }
    return *this;
  }
  /// Each ray's samples go front to back, but for those whose `shares` are 0.
  template <class T>
  arguments& in_order(const intervals& input, view<const T> shares, bool needs_width = false) {
    return values([&](auto&& inspector) { return inspector.order(input, shares, needs_width); });
  }
  arguments& ascending(const char* name, const segments& rays, view<const float> array) {
    return values([&](auto&& inspector) { return inspector.ascending(name, rays, array); });
  }

  template <class Index>
  arguments& output(const basic_packed_samples<Index>& out, int64_t rays) {
    const int64_t n = out.capacity();
    sample_count("output.t_starts", n).exactly("output.offsets", out.offsets, rays + 1);
    exactly("output.t_starts", out.t_starts, n).exactly("output.t_ends", out.t_ends, n);
    return absent_or_exactly("output.ray_indices", out.ray_indices, n).pointer("output.report", out.report);
  }

  /// Goes last, so that a workspace grows only for a call that will run.
  arguments& scratch(const scratch_view& source, int64_t bytes, scratch_arena& arena) {
    void* memory = nullptr;
    if (result_.ok() && bytes > 0)
      also(source.acquire(bytes, &memory)).pointer("scratch", static_cast<uint8_t*>(memory));
    arena = scratch_arena(memory, bytes);
    return *this;
  }

 private:
  template <class T, int Channels>
  static bool absent(const view<T, Channels>& array) {
    return !array.present() && array.rows() == 0;
  }

  template <class T, int Channels>
  arguments& shaped(const char* name, const view<T, Channels>& array, int64_t rows, bool exact,
                    int channels) {
    if (rows == 0 && absent(array)) return *this;
    require(!absent(array), name, "is missing or empty");
    require(array.rows() >= 0, name, "has a negative size, or one that its channels do not divide");
    if (exact ? array.rows() != rows : array.rows() < rows) {
      also(invalid(name, exact ? "has the wrong number of rows" : "has too few rows", rows, array.rows()));
    }
    if (channels != dynamic_channels && array.channels() != channels) {
      also(invalid(name, "has the wrong number of channels", channels, array.channels()));
    }
    require(array.channels() > 0, name, "must have at least one channel");
    if (array.channels() > limits::channels)
      also(over_limit(name, "has too many channels", limits::channels, array.channels()));
    return rows > 0 ? required_pointer(name, array.base()) : *this;
  }

  const Executor& executor_;
  status result_;
};

/// For per-sample arrays that a call needs, and passes on to one where they are optional.
template <class Executor, class First, class Second = First>
status check_required(const Executor& executor, const segments& layout, const char* name, const First& array,
                      const char* other_name = nullptr, const Second& other = {}) {
  arguments check(executor);
  check.sample_count("samples", layout.capacity()).at_least(name, array, layout.capacity());
  return (other_name != nullptr ? check.at_least(other_name, other, layout.capacity()) : check).result();
}

}  // namespace marchkit::detail
