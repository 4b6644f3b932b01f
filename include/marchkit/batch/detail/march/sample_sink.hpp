#pragma once

#include "../../../core/segments.hpp"
#include "../../../exec/executor.hpp"
#include "../../../ray/sample.hpp"
#include "../packing/packed_output.hpp"
#include "../tile.hpp"

namespace marchkit::detail {

/// Checks the arrays of a writer that the library knows. march.hpp specialises it.
template <class Writer>
struct writer_checker {
  template <class Arguments>
  static void run(Arguments& /*check*/, const Writer& /*writer*/, int64_t /*capacity*/) {}
};

/// Whether a writer is the library's own for positions, which march.hpp says.
template <class Writer>
struct writes_positions {
  static constexpr bool value = false;
};

template <int Items, class T, class Value>
MARCHKIT_INLINE void write_packet(T* aligned, Value value) {
  packet<T, Items> packed;
  MARCHKIT_UNROLL
  for (int j = 0; j < Items; ++j) packed.set_stored(j, static_cast<T>(value(j)));
  packed.write(aligned);
}

/// Stores one sample in the output arrays and tells the caller's writer, if there is one.
template <class Index, class Writer>
struct sample_sink {
  static constexpr bool has_writer = !is_same<Writer, nothing>;
  static constexpr bool takes_tiles = !has_writer || writes_positions<Writer>::value;

  float *t_starts, *t_ends;
  Index* ray_indices;
  bool aligned;
  Writer writer;

  sample_sink(const basic_packed_samples<Index>& out, const Writer& user_writer)
      : t_starts(out.t_starts.data()),
        t_ends(out.t_ends.data()),
        ray_indices(out.ray_indices.data()),
        aligned(is_aligned<16>(t_starts) && is_aligned<16>(t_ends) && is_aligned<16>(ray_indices)),
        writer(user_writer) {}

  template <class Executor, class Sample = sample>
  static void require_writer() {
    if constexpr (has_writer) {
      static_assert(is_callable<Writer, int, int, const Sample&>,
                    "marchkit: a writer must have operator()(int index, int ray, const sample&) const.");
      require_functor<Executor, Writer, int, int, Sample>();
    }
  }

  /// Stores a lane's rows of a tile, if takes_tiles.
  template <int Items>
  MARCHKIT_INLINE void store(const tile<Items>& at, const int (&rays)[Items],
                             const sample (&samples)[Items]) const {
    if (!aligned || !at.whole()) {
      MARCHKIT_UNROLL
      for (int j = 0; j < Items; ++j) {
        if (at.has(j)) store_interval(at.first + j, rays[j], samples[j]);
      }
    } else {
      write_packet<Items>(t_starts + at.first, [&](int j) { return samples[j].t_start; });
      write_packet<Items>(t_ends + at.first, [&](int j) { return samples[j].t_end; });
      if (ray_indices != nullptr) write_packet<Items>(ray_indices + at.first, [&](int j) { return rays[j]; });
    }
    if constexpr (has_writer)
      store_rows(writer.positions, at, [&](int j, int axis) { return samples[j].position[axis]; });
  }

  template <class Sample = sample>
  MARCHKIT_INLINE void operator()(int index, int ray, const Sample& s) const {
    store_interval(index, ray, s);
    if constexpr (has_writer) writer(index, ray, s);
  }

 private:
  MARCHKIT_INLINE void store_interval(int index, int ray, const sample& s) const {
    t_starts[index] = s.t_start;
    t_ends[index] = s.t_end;
    if (ray_indices != nullptr) ray_indices[index] = static_cast<Index>(ray);
  }
};

}  // namespace marchkit::detail
