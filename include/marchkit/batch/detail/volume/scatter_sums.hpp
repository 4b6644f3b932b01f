#pragma once

// Adds terms from many threads to an array, with the same bits on every run.
//
// The method is integer atomics in fixed point. A first launch finds the largest exponent among each sum's
// terms, which sets that sum's unit, and a second adds them. So a huge term elsewhere costs no precision.
//
// Invariant: the unit leaves room for every term of the call to be that large, so no sum overflows.

#include "../../../core/bits.hpp"
#include "../../../core/fixed_sums.hpp"
#include "../../../ray/volume.hpp"
#include "../live_rows.hpp"

namespace marchkit::detail {

/// The bits that a term may have if this many are added.
inline int bits_of_term(int64_t terms) {
  int bits = sum_bits;
  for (; terms > 1; terms = (terms + 1) / 2) --bits;
  return bits;
}

struct alignas(16) word_pair {
  uint64_t first, second;
};

/// Takes zeroed words from the arena, which uses up to 8 bytes more than they need.
template <class Executor>
status take_zeroed_words(const Executor& executor, int64_t count, scratch_arena& arena, uint64_t*& words) {
  word_pair* const pairs = arena.take<word_pair>((count + 1) / 2);
  words = reinterpret_cast<uint64_t*>(pairs);
  return executor.for_each((count + 1) / 2, filling<word_pair>{pairs, {}});
}

/// Where a sum goes: to the same row, or to a voxel of a volume with any strides.
struct same_rows {
  MARCHKIT_INLINE int operator()(int row) const { return row; }
};
struct voxel_rows {
  volume_layout layout;

  MARCHKIT_INLINE int operator()(int cell) const {
    const ivec3 n = layout.size();
    if (layout.strides() == ivec3{n.y * n.z, n.z, 1}) return cell;
    const int line = cell / n.z;
    return layout.row({line / n.y, line % n.y, cell % n.z});
  }
};

/// Rounds sums of [rows][channels] to the output, with a thread for each row.
template <class Units, class Rows, class T>
struct sum_rounding {
  const uint64_t* words;
  Units unit_exponent;
  Rows row_of;
  view<T, dynamic_channels> output;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    const int row = row_of(static_cast<int>(i));
    MARCHKIT_NO_UNROLL
    for (int c = 0; c < output.channels(); ++c) {
      const int64_t sum = i * output.channels() + c;
      output.store(row, c, from_fixed(words[sum], unit_exponent(sum)));
    }
  }
};

/// Exponents are stored with this added, so that zeroed memory holds the least.
inline constexpr int exponent_bias = 512;

struct own_units {
  uint32_t* exponents;
  int term_bits;

  MARCHKIT_INLINE int operator()(int64_t sum) const {
    return static_cast<int>(exponents[sum]) - exponent_bias - term_bits;
  }
};

/// terms(item, add) calls add(row, channel, term) for each of an item's terms.
template <class Terms>
struct term_pass {
  Terms terms;
  uint64_t* words;
  own_units units;
  int channels;
  bool measuring;

  MARCHKIT_INLINE void operator()(int64_t item) const {
    terms(item, [this](int row, int channel, float term) {
      const int64_t sum = int64_t{row} * channels + channel;
      if (term == 0.0f) return;
      if (!is_finite(term)) {
        add_unbounded(words + sum, term);
      } else if (measuring) {
        atomic_raise(units.exponents + sum, static_cast<uint32_t>(exponent_above(term) + exponent_bias));
      } else {
        add_fixed(words + sum, to_fixed(times_power_of_two(term, -units(sum))));
      }
    });
  }
};

constexpr int64_t scatter_bytes(int64_t rows, int channels) {
  return 12 * clamp<int64_t>(rows, 0, limits::cells) * clamp(channels, 0, limits::channels) + 64;
}

/// Sets `rows` rows of the output. The arena has scatter_bytes().
template <class Executor, class Terms, class Rows, class T>
status scatter_terms(const Executor& executor, int64_t items, int terms_per_item, const Terms& terms,
                     int64_t rows, const Rows& row_of, view<T, dynamic_channels> output,
                     scratch_arena& arena) {
  const int64_t sums = rows * output.channels();
  if (sums == 0) return {};
  uint64_t* words = nullptr;
  MARCHKIT_TRY(take_zeroed_words(executor, sums + (sums + 1) / 2, arena, words));
  const own_units units{reinterpret_cast<uint32_t*>(words + sums), bits_of_term(items * terms_per_item)};
  term_pass<Terms> pass{terms, words, units, output.channels(), /*measuring=*/true};
  MARCHKIT_TRY(executor.for_each(items, pass));
  pass.measuring = false;
  MARCHKIT_TRY(executor.for_each(items, pass));
  return executor.for_each(rows, sum_rounding<own_units, Rows, T>{words, units, row_of, output});
}

template <class T>
struct fixed_sum_reader {
  fixed_sums sums;
  view<T, dynamic_channels> output;

  MARCHKIT_INLINE void operator()(int64_t row) const {
    MARCHKIT_NO_UNROLL
    for (int c = 0; c < sums.channels(); ++c) output.store(row, c, sums.total(static_cast<int>(row), c));
  }
};

template <class Executor>
void check_sums(arguments<Executor>& check, const fixed_sums& sums) {
  if (!check.also(validate(sums)).result().ok()) return;
  check.sample_count("sums.words", sums.words().size() / sums.channels())
      .exactly("sums.words", sums.words(), sums.words().size());
}

}  // namespace marchkit::detail
