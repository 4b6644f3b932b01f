#pragma once

// The first crossing of a level among packed samples, as a segmented minimum of rows.
//
// Invariant: a ray's last sample is paired with the next ray's first, which saves telling rays apart. That
// pair is the ray's last, so it is the minimum only where there is no true crossing.

#include "../../../ray/crossing.hpp"
#include "../sample_map.hpp"
#include "../segments/segment_engine.hpp"

namespace marchkit::detail {

struct earliest_row {
  int row = 0x7fffffff;

  friend MARCHKIT_INLINE earliest_row operator+(earliest_row a, earliest_row b) {
    return {lesser(a.row, b.row)};
  }
};

template <class T>
struct crossed_samples {
  static_assert(is_real_storage<T>, "marchkit: values must be float, half or bfloat16.");

  intervals samples;
  view<const T> values;
  crossing_options options;

  template <class Executor>
  void check_arguments(arguments<Executor>& check) const {
    check.samples(samples).at_least("values", values, samples.layout.capacity()).also(validate(options));
  }

  /// Whether a row and the next are both on this ray.
  MARCHKIT_INLINE bool begins_pair(int ray, int row) const {
    return row >= samples.layout.offset(ray) && row < samples.layout.offset(ray + 1) - 1;
  }
  MARCHKIT_INLINE bool touches_next(int row) const {
    return samples.t_starts(row + 1) <= samples.t_ends(row);
  }
  MARCHKIT_INLINE float midpoint(int row) const {
    return halfway(samples.t_starts(row), samples.t_ends(row));
  }
  MARCHKIT_INLINE level_chord chord(int row) const {
    return {values.load(row), values.load(row + 1), options.level};
  }
};

template <class T>
struct crossing_operation : segment_operation {
  static constexpr int ray_items = 4;

  monoid<earliest_row, plus> forward;
  crossed_samples<T> in;
  view<float> t;
  view<int32_t> indices;

  template <int Items>
  struct data {
    packet<T, Items> values;
    float next;
    int first;
  };

  bool all_tight() const { return in.values.tight(); }

  template <class Group, int Items>
  MARCHKIT_INLINE data<Items> load(const Group& /*group*/, nothing& /*shared*/, const tile<Items>& at) const {
    const bool has_next = at.has(Items - 1) && at.first + Items < in.samples.layout.live_samples();
    // A piece of a long ray may end inside a lane's rows, so the row after its last is read too.
    tile<Items> wider = at;
    wider.valid = at.valid != 0 && at.first + highest_bit(at.valid) + 1 < in.samples.layout.live_samples()
                      ? (at.valid | at.valid << 1) & bits_through(Items - 1)
                      : at.valid;
    return {load_rows(in.values, wider), has_next ? in.values.load(at.first + Items) : 0.0f, at.first};
  }
  template <int Items>
  MARCHKIT_INLINE earliest_row forward_term(const data<Items>& d, int j) const {
    const float after = j + 1 < Items ? d.values[lesser(j + 1, Items - 1)] : d.next;
    return crosses_level(d.values[j], after, in.options) ? earliest_row{d.first + j} : earliest_row{};
  }

  MARCHKIT_INLINE void finish(int ray, const earliest_row& first) const {
    const int row = in.begins_pair(ray, first.row) ? first.row : -1;
    if (indices.present()) indices(ray) = row;
    if (t.present()) t(ray) = row < 0 ? infinity : place(row);
  }

 private:
  MARCHKIT_INLINE float place(int row) const {
    if (!in.touches_next(row)) return in.samples.t_starts(row + 1);
    return in.chord(row).root_between(in.midpoint(row), in.midpoint(row + 1));
  }
};

template <class T>
struct row_clearing {
  view<T> array;

  MARCHKIT_INLINE float operator()(const tile<map_items>& at) const {
    store_rows(array, at, [](int /*j*/, int /*channel*/) { return 0.0f; });
    return 0.0f;
  }
};

template <class T>
struct crossing_gradient {
  crossed_samples<T> in;
  view<const int32_t> indices;
  view<const float> grad_t;
  view<T> grad_values;

  MARCHKIT_INLINE void operator()(int64_t ray) const {
    const int row = indices(ray);
    if (!in.begins_pair(static_cast<int>(ray), row) || !in.touches_next(row)) return;
    const level_chord chord = in.chord(row);
    const double apart = static_cast<double>(in.midpoint(row + 1)) - in.midpoint(row),
                 fall = chord.f0 - chord.f1;
    if (!chord.is_finite() || fall == 0.0 || !(apart < 1e300)) return;
    const double common = grad_t(ray) * apart / (fall * fall);
    grad_values.store(row, 0, static_cast<float>(-chord.f1 * common));
    grad_values.store(row + 1, 0, static_cast<float>(chord.f0 * common));
  }
};

}  // namespace marchkit::detail
