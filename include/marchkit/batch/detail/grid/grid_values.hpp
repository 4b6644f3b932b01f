#pragma once

// The kernels that change a grid's values, and those that turn the values into a mean and bits.
//
// A value is a decaying maximum. The mean is a tree reduction: over a bundle, over 32 parts, and over those.
//
// Invariant: after each call every value is 0 or a positive, normal, finite float, and every sum has a fixed
// order.

#include "../../../core/atomic.hpp"
#include "grid_draw.hpp"
#include "grid_index.hpp"

namespace marchkit::detail {

class value_rule {
 public:
  template <class Options>
  explicit value_rule(const Options& options)
      : decay_(options.decay),
        scale_(options.scale),
        ceiling_(clamp(2.0f * options.threshold, 1.0f, 3.4028235e38f)) {}

  /// What x counts as. An infinity would stay in the mean for good, and a denormal never decays to 0. By
  /// bits, so that NaN and negative values give +0 under any compiler flags.
  MARCHKIT_INLINE float tamed(float x) const {
    constexpr uint32_t least_normal = 0x00800000u, endless = 0x7f800000u;
    const auto bits = bit_cast<uint32_t>(x);
    return bits - least_normal < endless - least_normal ? x : (bits == endless ? ceiling_ : 0.0f);
  }
  MARCHKIT_INLINE float scaled(float result) const { return tamed(multiply_exact(result, scale_)); }
  /// For a tame value and a scaled result.
  MARCHKIT_INLINE float visited(float value, float result) const {
    const float larger = greater(multiply_exact(value, decay_), result);
    return larger < 0x1p-126f ? 0.0f : larger;
  }

  /// Tames a plane's values, after clearing `flag` in each, and says which that changed.
  MARCHKIT_INLINE uint32_t tame_plane(float (&values)[plane_cells], uint32_t flag = 0) const {
    uint32_t changed = 0;
    MARCHKIT_UNROLL
    for (int bit = 0; bit < plane_cells; ++bit) {
      const auto stored = bit_cast<uint32_t>(values[bit]);
      values[bit] = tamed(bit_cast<float>(stored & ~flag));
      changed |= bit_cast<uint32_t>(values[bit]) != stored ? 1u << bit : 0u;
    }
    return changed;
  }

 private:
  float decay_, scale_, ceiling_;
};

/// In double, so that the mean of equal values is that value.
struct value_sum {
  double total = 0.0;
  int32_t cells = 0;
  MARCHKIT_INLINE value_sum operator+(const value_sum& other) const {
    return {total + other.total, cells + other.cells};
  }
};

/// Stores the `changed` values of a plane, and sums those that count towards the mean.
MARCHKIT_INLINE value_sum store_and_sum(const grid_planes& planes, const cell_plane& at,
                                        const float (&values)[plane_cells], uint32_t changed,
                                        uint32_t visible) {
  planes.store_values(at, values, changed);
  const uint32_t counted = visible & planes.in_image(at);
  value_sum sum{0.0, count_bits(counted)};
  MARCHKIT_UNROLL
  for (int bit = 0; bit < plane_cells; ++bit)
    sum.total += static_cast<double>(has_bit(counted, bit) ? values[bit] : 0.0f);
  return sum;
}

template <class Field, bool CoarseFloats>
struct field_visitor {
  grid_draw draw;
  Field field;
  value_rule rule;
  value_sum* bundle_sums;

  /// Shared only because registers cannot be indexed: each lane keeps to its column.
  template <int Lanes>
  struct shared {
    float results[plane_cells][Lanes];
  };

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, shared<Group::size>& memory, int64_t bundle) const {
    const grid_planes& planes = draw.planes;
    const int lane = group.rank();
    bundle_draw draws(group, draw, static_cast<int>(bundle));
    value_sum sum;
    for (int slot = lane; slot < bundle_planes; slot += Group::size) {
      const cell_plane at = planes.plane(static_cast<int>(bundle), slot);
      const uint32_t occupied = planes.occupied(at), visible = planes.visible(at);
      // Evaluate the field in the chosen cells. The loop is rolled, so that the field is compiled once.
      uint32_t visited = 0;
      MARCHKIT_NO_UNROLL
      for (uint32_t left = draws.chosen(group, at, occupied) & visible; left != 0; left &= left - 1) {
        const int bit = lowest_bit(left);
        const maybe_point drawn = draws.point<CoarseFloats>(draw, at, bit);
        if (!drawn.valid) continue;
        memory.results[bit][lane] = rule.scaled(static_cast<float>(field(drawn.point)));
        visited |= 1u << bit;
      }
      // Fold the results into the values.
      float values[plane_cells];
      planes.load_values(at, values);
      const uint32_t tamed = rule.tame_plane(values);
      MARCHKIT_UNROLL
      for (int bit = 0; bit < plane_cells; ++bit) {
        if (has_bit(visited, bit)) values[bit] = rule.visited(values[bit], memory.results[bit][lane]);
      }
      sum = sum + store_and_sum(planes, at, values, visited | tamed, visible);
    }
    sum = group_reduce(group, sum);
    if (lane == 0) bundle_sums[bundle] = sum;
  }
};

template <class Executor, class Field>
status visit_with_field(const Executor& executor, const grid_draw& draw, const Field& field,
                        const value_rule& rule, value_sum* bundle_sums) {
  const int bundles = draw.planes.bundling().bundles;
  if (draw.coarse_floats)
    return executor.for_each_group(bundles, field_visitor<Field, true>{draw, field, rule, bundle_sums});
  return executor.for_each_group(bundles, field_visitor<Field, false>{draw, field, rule, bundle_sums});
}

inline constexpr uint32_t visited_flag = 0x80000000u;

/// Visits a list of cells in any order. The first visit to a cell decays it and sets its sign bit.
template <class T, class Activation>
struct list_visitor {
  view<const int32_t> cells;
  const int32_t* count;
  view<const T> results;
  Activation activation;
  value_rule rule;
  span<float> values;
  const uint8_t* invisible;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    if (count != nullptr && i >= *count) return;
    const int cell = cells(i);
    if (cell < 0 || cell >= values.size() || (invisible != nullptr && invisible[cell] != 0)) return;
    const float result = rule.scaled(activation(results.load(i)));
    auto* const word = reinterpret_cast<uint32_t*>(&values[cell]);
    // The first exchange guesses at an empty cell. A later one fails only if the value has risen.
    for (uint32_t seen = 0;;) {
      const auto value = bit_cast<float>(seen & ~visited_flag);
      const float next =
          seen >= visited_flag ? greater(value, result) : rule.visited(rule.tamed(value), result);
      const uint32_t desired = bit_cast<uint32_t>(next) | visited_flag;
      if (desired == seen) return;
      const uint32_t found = atomic_compare_exchange(word, seen, desired);
      if (found == seen) return;
      seen = found;
    }
  }
};

/// Sums each bundle, after clearing list_visitor's flags, if it has run, and taming the values.
struct value_cleaner : without_shared_memory {
  grid_planes planes;
  value_rule rule;
  uint32_t flag;
  value_sum* bundle_sums;

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, nothing& /*shared*/, int64_t bundle) const {
    value_sum sum;
    for (int slot = group.rank(); slot < bundle_planes; slot += Group::size) {
      const cell_plane at = planes.plane(static_cast<int>(bundle), slot);
      float values[plane_cells];
      planes.load_values(at, values);
      const uint32_t changed = rule.tame_plane(values, flag);
      sum = sum + store_and_sum(planes, at, values, changed, planes.visible(at));
    }
    sum = group_reduce(group, sum);
    if (group.rank() == 0) bundle_sums[bundle] = sum;
  }
};

/// Reduces the bundles' sums to 32, which every group of the next launch adds up for itself.
struct mean_reducer : without_shared_memory {
  static constexpr int parts = 32, batch = 4;

  int bundles;
  value_sum *bundle_sums, *part_sums;

  static int64_t scratch_bytes(const grid_bundling& bundling) {
    return scratch_arena::bytes_for<value_sum>(bundling.bundles) + scratch_arena::bytes_for<value_sum>(parts);
  }
  mean_reducer(const grid_bundling& bundling, scratch_arena& arena)
      : bundles(bundling.bundles),
        bundle_sums(arena.take<value_sum>(bundles)),
        part_sums(arena.take<value_sum>(parts)) {}

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, nothing& /*shared*/, int64_t part) const {
    const int size = divide_up(bundles, parts), begin = static_cast<int>(part) * size;
    const int end = lesser(begin + size, bundles);
    value_sum sum;
    for (int first = begin + group.rank(); first < end; first += batch * Group::size) {
      MARCHKIT_UNROLL
      for (int j = 0; j < batch * Group::size; j += Group::size)
        sum = sum + (first + j < end ? bundle_sums[first + j] : value_sum{});
    }
    sum = group_reduce(group, sum);
    if (group.rank() == 0) part_sums[part] = sum;
  }

  template <class Group>
  MARCHKIT_INLINE float mean(const Group& group) const {
    value_sum sum;
    for (int part = group.rank(); part < parts; part += Group::size) sum = sum + part_sums[part];
    sum = group_reduce(group, sum);
    return static_cast<float>(sum.total / greater(sum.cells, 1));
  }
};

struct value_packer : without_shared_memory {
  grid_planes planes;
  mean_reducer sums;
  float threshold;
  float* mean_out;
  uint64_t* updates;  ///< Advanced unless null.

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, nothing& /*shared*/, int64_t bundle) const {
    const float mean = sums.mean(group);
    for (int slot = group.rank(); slot < bundle_planes; slot += Group::size) {
      const cell_plane at = planes.plane(static_cast<int>(bundle), slot);
      float values[plane_cells];
      planes.load_values(at, values);
      uint32_t cells = 0;
      MARCHKIT_UNROLL
      for (int bit = 0; bit < plane_cells; ++bit) {
        const float value = values[bit];
        cells |= value > threshold || (value > 0.0f && value >= mean) ? 1u << bit : 0u;
      }
      planes.set_occupied(at, cells & planes.visible(at));
    }
    if (bundle != 0 || group.rank() != 0) return;
    *mean_out = mean;
    if (updates != nullptr) ++*updates;
  }
};

template <class State>
struct state_clearer {
  State state;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    state.values[i] = 0.0f;
    if (!state.invisible.empty()) state.invisible[i] = 0;
    if (i != 0) return;
    *state.updates = 0;
    *state.mean = 0.0f;
  }
};

/// From the bundles' sums to the mean, the bits and their index.
template <class Executor, class State>
status finish_update(const Executor& executor, const mean_reducer& sums, float threshold, const State& state,
                     uint64_t* updates) {
  MARCHKIT_TRY(executor.for_each_group(mean_reducer::parts, sums));
  MARCHKIT_TRY(executor.for_each_group(
      sums.bundles, value_packer{{}, grid_planes(state), sums, threshold, state.mean, updates}));
  return rebuild_index(executor, state.grid);
}

}  // namespace marchkit::detail
