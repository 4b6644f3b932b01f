#pragma once

// A call's arguments arrive as one block of 8-byte words, which Python packs in a single step.

#include <algorithm>
#include <cstring>
#include <string>

#include <marchkit/batch/scratch.hpp>
#include <marchkit/core/segments.hpp>

namespace native {

namespace mk = marchkit;

/// Reads words in turn. With no block it reads zeros and spells their format for Python's `struct`, so that
/// the C++ signature is the only description of a call.
class word_reader {
 public:
  word_reader(const void* block, int64_t* reply) : next_(static_cast<const char*>(block)), reply_(reply) {}

  int64_t integer() { return read<int64_t>('q'); }
  int narrow() { return static_cast<int>(std::clamp<int64_t>(integer(), INT32_MIN, INT32_MAX)); }
  float real() { return static_cast<float>(read<double>('d')); }
  template <class T>
  T* pointer() {
    return static_cast<T*>(read<void*>('P'));
  }
  /// An address that Python has as an integer, not as a tensor.
  void* handle() { return read<void*>('Q'); }
  int64_t* reply() const { return reply_; }
  const std::string& format() const { return format_; }

 private:
  template <class T>
  T read(char code) {
    static_assert(sizeof(T) == 8, "marchkit_torch needs a 64-bit platform.");
    T value{};
    if (next_ == nullptr) {
      format_ += code;
    } else {
      std::memcpy(static_cast<void*>(&value), next_, sizeof(T));
      next_ += sizeof(T);
    }
    return value;
  }

  const char* next_;
  int64_t* reply_;
  std::string format_;
};

/// Five integers in host memory, for what Python must learn from a call. It takes no word.
struct reply {
  int64_t* values;
};

/// Selects an overload of take(), which reads one argument.
template <class T>
struct as {};

inline int64_t take(word_reader& in, as<int64_t> /*type*/) { return in.integer(); }
inline int take(word_reader& in, as<int> /*type*/) { return in.narrow(); }
inline bool take(word_reader& in, as<bool> /*type*/) { return in.integer() != 0; }
inline float take(word_reader& in, as<float> /*type*/) { return in.real(); }
inline reply take(word_reader& in, as<reply> /*type*/) { return {in.reply()}; }
template <class T>
T* take(word_reader& in, as<T*> /*type*/) {
  return in.pointer<T>();
}

/// Memory, bytes.
inline mk::scratch_view take(word_reader& in, as<mk::scratch_view> /*type*/) {
  return {in.pointer<void>(), in.integer()};
}

/// Offsets (null if dense), rays, samples, and a bound on the samples of one ray.
inline mk::segments take(word_reader& in, as<mk::segments> /*type*/) {
  const auto* const offsets = in.pointer<const int32_t>();
  const int64_t rays = in.integer(), samples = in.integer(), longest_ray = in.integer();
  return offsets != nullptr ? mk::segments::packed({offsets, rays + 1}, samples).with_longest_ray(longest_ray)
                            : mk::segments::dense(rays, rays > 0 ? samples / rays : 0);
}

/// A contiguous tensor, which is absent if null.
template <int Channels = 1, class T>
mk::view<T, Channels> rows(T* base, int64_t count, int channels = Channels) {
  return {base, base != nullptr ? count : 0, channels, channels, 1};
}
template <class T>
mk::span<T> elements(T* base, int64_t count) {
  return {base, base != nullptr ? count : 0};
}

/// An array (or null), then the constant that serves without one.
inline mk::per_ray<float> take_per_ray(word_reader& in, int64_t rays) {
  const auto* const each = in.pointer<const float>();
  const float all = in.real();
  return each != nullptr ? mk::per_ray<float>(rows(each, rays)) : mk::per_ray<float>(all);
}

/// A layout, t_starts, t_ends.
inline mk::intervals take(word_reader& in, as<mk::intervals> /*type*/) {
  const mk::segments layout = take(in, as<mk::segments>{});
  return {layout, rows(in.pointer<const float>(), layout.capacity()),
          rows(in.pointer<const float>(), layout.capacity())};
}

}  // namespace native
