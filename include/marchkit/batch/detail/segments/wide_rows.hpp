#pragma once

// Moves data between a tile's samples and their rays, with the lanes spread across many channels.

#include "../../../core/segments.hpp"
#include "../activations.hpp"
#include "channels.hpp"

namespace marchkit::detail {

/// A lane's place in a wide array: 16 bytes of channels in every `row_step`-th row.
template <class T, class Group>
struct wide_lane {
  static constexpr int width = 16 / sizeof(T);
  using values = packet<plain<T>, width>;

  view<T, dynamic_channels> array;
  int lanes_per_row = 1, row_step = 1, row = 0, channel = 0;
  bool vectors = false;

  MARCHKIT_INLINE wide_lane(const Group& group, const view<T, dynamic_channels>& wide) : array(wide) {
    const bool interleaved = array.channel_stride() == 1;
    const int shift = interleaved
                          ? lesser(highest_bit(static_cast<uint32_t>((array.channels() - 1) / width)) + 1,
                                   highest_bit(Group::size))
                          : 0;
    lanes_per_row = 1 << shift;
    row_step = Group::size >> shift;
    row = group.rank() >> shift;
    channel = (group.rank() & (lanes_per_row - 1)) * width;
    vectors = interleaved && array.channels() % width == 0 && array.row_stride() % width == 0 &&
              is_aligned<16>(array.base());
  }

  MARCHKIT_INLINE int channels_per_pass() const { return lanes_per_row * width; }

  /// Calls use(lane) from one of two places, in each of which the compiler knows `vectors`. Otherwise the
  /// other layout's code lies within each loop, and crowds the instruction cache.
  template <class Use>
  MARCHKIT_INLINE void by_layout(bool allowed, Use use) const {
    wide_lane known = *this;
    if (vectors && allowed) {
      known.vectors = true;
      use(known);
    } else {
      known.vectors = false;
      use(known);
    }
  }

  /// Zeros past the last channel.
  MARCHKIT_INLINE values load(int sample, int c) const {
    values result;
    if (vectors) {
      if (c < array.channels()) result.read(array.base() + sample * array.row_stride() + c);
      return result;
    }
    MARCHKIT_UNROLL
    for (int i = 0; i < width; ++i) {
      if (c + i < array.channels()) result.set_stored(i, array(sample, c + i));
    }
    return result;
  }

  MARCHKIT_INLINE void store(int sample, int c, const values& storing) const {
    if (vectors) {
      if (c < array.channels()) storing.write(array.base() + sample * array.row_stride() + c);
      return;
    }
    MARCHKIT_UNROLL
    for (int i = 0; i < width; ++i) {
      if (c + i < array.channels()) array(sample, c + i) = storing.stored(i);
    }
  }
};

/// Makes a tile's rays, and each sample's weight(j) and extra(j), visible to all lanes. Returns the sample at
/// the start of the shared arrays.
template <class Group, int Items, class Memory, class Weight, class Extra>
MARCHKIT_INLINE int share_tile(const Group& group, Memory& memory, const tile<Items>& at, Weight weight,
                               Extra extra) {
  const int slot = group.rank() * Items;
  group.sync();
  MARCHKIT_UNROLL
  for (int j = 0; j < Items; ++j) {
    memory.weights[slot + j] = weight(j);
    memory.extras[slot + j] = extra(j);
    memory.rays[slot + j] = at.rays[j];
  }
  group.sync();
  return at.first - slot;
}

inline constexpr int wide_rows_in_flight = 4;

/// Sums weight * values over each ray of a tile, for at most window_channels channels. A ray's last sample
/// adds extra * behind(ray, channel) and stores its row of `sums`. One lane owns each channel throughout, so
/// the order is fixed.
template <class Group, int Items, class Memory, class T, class Behind, class Activation = identity_activation>
MARCHKIT_INLINE void wide_accumulate(const Group& group, Memory& memory, int origin, const tile<Items>& at,
                                     const segments& layout, const view<const T, dynamic_channels>& values,
                                     const view<float, dynamic_channels>& sums, const Behind& behind,
                                     const Activation& activation = {}) {
  using lane_type = wide_lane<const T, Group>;
  const lane_type lane(group, values);
  for (int begin = at.begin; begin < at.end;) {
    const int ray = memory.rays[begin - origin], ray_begin = layout.offset(ray),
              ray_end = layout.offset(ray + 1);
    const int end = clamp(ray_end, begin + 1, at.end);
    for (int pass = 0; pass < values.channels(); pass += lane.channels_per_pass()) {
      const int c = pass + lane.channel;
      // Each lane sums its channels over its share of the rows.
      float sum[lane_type::width] = {};
      lane.by_layout(true, [&](const lane_type& known) {
        MARCHKIT_NO_UNROLL
        for (int first = begin + lane.row; first < end; first += wide_rows_in_flight * lane.row_step) {
          typename lane_type::values rows[wide_rows_in_flight];
          MARCHKIT_UNROLL
          for (int n = 0; n < wide_rows_in_flight; ++n) {
            if (first + n * lane.row_step < end) rows[n] = known.load(first + n * lane.row_step, c);
          }
          MARCHKIT_UNROLL
          for (int n = 0; n < wide_rows_in_flight; ++n) {
            const float weight =
                first + n * lane.row_step < end ? memory.weights[first + n * lane.row_step - origin] : 0.0f;
            MARCHKIT_UNROLL
            for (int i = 0; i < lane_type::width; ++i)
              sum[i] = add_weighed(weight, activation(rows[n][i]), sum[i]);
          }
        }
      });
      group.sync();
      MARCHKIT_UNROLL
      for (int i = 0; i < lane_type::width; ++i)
        memory.partial_sums[group.rank() * lane_type::width + i] = sum[i];
      group.sync();
      // Now a lane for each channel adds those up.
      MARCHKIT_NO_UNROLL
      for (int i = group.rank(); i < lesser(lane.channels_per_pass(), values.channels() - pass);
           i += Group::size) {
        float total = end == ray_end ? weigh(memory.extras[end - 1 - origin], behind(ray, pass + i)) : 0.0f;
        for (int row = 0; row < lane.row_step; ++row)
          total += memory.partial_sums[row * lane.channels_per_pass() + i];
        if (begin > ray_begin || end != ray_end) {
          double& running = memory.running[pass + i];
          running = (begin > ray_begin ? running : 0.0) + total;
          total = static_cast<float>(running);
        }
        if (end == ray_end) sums(ray, pass + i) = total;
      }
    }
    begin = end;
  }
}

/// Sets the rows of empty rays, `first_ray + i` for each bit i, to behind(ray, channel).
template <class Group, class Behind>
MARCHKIT_INLINE void wide_fill(const Group& group, int first_ray, uint32_t empty,
                               const view<float, dynamic_channels>& sums, const Behind& behind) {
  const wide_lane<float, Group> lane(group, sums);
  for (int i = lane.row; i < Group::size && (empty >> i) != 0; i += lane.row_step) {
    if (((empty >> i) & 1u) == 0) continue;
    for (int c = lane.channel; c < sums.channels(); c += lane.channels_per_pass()) {
      packet<float, 4> row;
      MARCHKIT_UNROLL
      for (int k = 0; k < 4; ++k) row.set(k, behind(first_ray + i, lesser(c + k, sums.channels() - 1)));
      lane.store(first_ray + i, c, row);
    }
  }
}

/// A lane's channels of one ray's row, reloaded only when the ray changes.
template <int Width>
struct cached_row {
  int ray = -1;
  packet<float, Width> values;

  MARCHKIT_INLINE static bool in_vectors(const view<const float, dynamic_channels>& rows) {
    return !rows.present() || (rows.tight() && rows.channels() % Width == 0);
  }

  MARCHKIT_INLINE void update(const view<const float, dynamic_channels>& rows, bool vectors, int next_ray,
                              int c) {
    if (next_ray == ray) return;
    ray = next_ray;
    values = {};
    if (c >= rows.channels()) return;
    if (vectors) {
      values.read(rows.base() + static_cast<int64_t>(ray) * rows.channels() + c);
      return;
    }
    const float* element = &rows(ray, c);
    MARCHKIT_UNROLL
    for (int i = 0; i < Width; ++i) {
      if (c + i < rows.channels()) values.set(i, element[i * rows.channel_stride()]);
    }
  }
};

/// Adds dot(per_ray[ray], values[sample]) to each sample's extra.
template <class Group, int Items, class Memory, class T, class Activation = identity_activation>
MARCHKIT_INLINE void wide_dots(const Group& group, Memory& memory, int origin, const tile<Items>& at,
                               const view<const T, dynamic_channels>& values,
                               const view<const float, dynamic_channels>& per_ray_rows,
                               const Activation& activation = {}) {
  using lane_type = wide_lane<const T, Group>;
  lane_type(group, values)
      .by_layout(cached_row<lane_type::width>::in_vectors(per_ray_rows), [&](const lane_type& lane) {
        for (int pass = 0; pass < values.channels(); pass += lane.channels_per_pass()) {
          const int c = pass + lane.channel;
          cached_row<lane_type::width> row;

          MARCHKIT_NO_UNROLL
          for (int round = at.begin; round < at.end; round += wide_rows_in_flight * lane.row_step) {
            typename lane_type::values rows[wide_rows_in_flight];
            MARCHKIT_UNROLL
            for (int n = 0; n < wide_rows_in_flight; ++n) {
              const int sample = round + n * lane.row_step + lane.row;
              if (sample < at.end) rows[n] = lane.load(sample, c);
            }
            MARCHKIT_UNROLL
            for (int n = 0; n < wide_rows_in_flight; ++n) {
              const int sample = round + n * lane.row_step + lane.row;
              if (sample < at.end) row.update(per_ray_rows, lane.vectors, memory.rays[sample - origin], c);
              const auto own = apply_activation(activation, rows[n]);
              float sum = 0.0f;
              MARCHKIT_UNROLL
              for (int i = 0; i < lane_type::width; ++i) sum = add_product(row.values[i], own[i], sum);
              // Testing every factor for zero would cost as much as the products, so only a NaN pays for it.
              if (is_nan(sum)) {
                sum = 0.0f;
                MARCHKIT_UNROLL
                for (int i = 0; i < lane_type::width; ++i) sum = add_weighed(row.values[i], own[i], sum);
              }
              MARCHKIT_NO_UNROLL
              for (int distance = lane.lanes_per_row / 2; distance > 0; distance /= 2)
                sum += group.shuffle_down(sum, distance);
              if (lane.channel == 0 && sample < at.end) memory.extras[sample - origin] += sum;
            }
          }
        }
      });
  group.sync();
}

struct unchained {
  MARCHKIT_INLINE float operator()(int /*sample*/, int /*channel*/, float gradient) const { return gradient; }
};

/// output(sample, c) = chain(sample, c, weight * per_ray(ray, c)), where an absent per_ray is zero. `chain`
/// is also called for a few channels past the last.
template <class Group, int Items, class Memory, class Out, class Chain = unchained>
MARCHKIT_INLINE void wide_scatter(const Group& group, const Memory& memory, int origin, const tile<Items>& at,
                                  const view<const float, dynamic_channels>& per_ray_rows,
                                  const view<Out, dynamic_channels>& output, const Chain& chain = {}) {
  using lane_type = wide_lane<Out, Group>;
  lane_type(group, output)
      .by_layout(cached_row<lane_type::width>::in_vectors(per_ray_rows), [&](const lane_type& lane) {
        for (int c = lane.channel; c < output.channels(); c += lane.channels_per_pass()) {
          cached_row<lane_type::width> row;
          MARCHKIT_NO_UNROLL
          for (int sample = at.begin + lane.row; sample < at.end; sample += lane.row_step) {
            if (per_ray_rows.present())
              row.update(per_ray_rows, lane.vectors, memory.rays[sample - origin], c);
            const float weight = memory.weights[sample - origin];
            typename lane_type::values scaled;
            MARCHKIT_UNROLL
            for (int i = 0; i < lane_type::width; ++i)
              scaled.set(i, chain(sample, c + i, weight * row.values[i]));
            lane.store(sample, c, scaled);
          }
        }
      });
}

struct nothing_behind {
  MARCHKIT_INLINE float operator()(int /*ray*/, int /*channel*/) const { return 0.0f; }
};

}  // namespace marchkit::detail
