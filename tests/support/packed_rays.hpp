#pragma once

// Packed rays of the shapes that stress the segment engine, and arrays over them that are poisoned outside
// the rays.

#include <random>

#include <marchkit/batch/detail/segments/segment_engine.hpp>
#include <marchkit/batch/scratch_sizes.hpp>

#include "tests/oracle/along_rays.hpp"
#include "tests/support/test.hpp"

namespace testing {

using oracle::reals;

inline reals random_reals(size_t count, double low, double high, unsigned seed) {
  std::mt19937 engine(seed);
  reals values(count);
  for (double& value : values)
    value = static_cast<float>(low + (high - low) * std::ldexp(static_cast<double>(engine()), -32));
  return values;
}

/// Values are doubles that a float holds exactly.
struct ray_shape : oracle::packed_rays {
  std::string name;
  int capacity = 0;
  bool dense = false;
  int64_t longest_ray = mk::limits::samples;  ///< What the layout claims.

  /// With `lead` unused rows in front and `spare` behind. Each ray covers about 2 units from `distance`.
  ray_shape(std::string label, const std::vector<int>& counts, int lead = 0, int spare = 0,
            float distance = 1)
      : packed_rays{{lead}, {}, {}}, name(std::move(label)) {
    for (const int n : counts) offsets.push_back(offsets.back() + n);
    capacity = offsets.back() + spare;
    t_starts = random_rows(0, 0.5, 1);
    t_ends = random_rows(0.6, 1, 2);
    each_sample([&](int ray, int i) {
      for (double* t : {&t_starts[i], &t_ends[i]})
        *t = static_cast<float>(distance + 2 * (i - offsets[ray] + *t) / count(ray));
    });
  }

  static ray_shape of_dense(int ray_count, int length) {
    ray_shape shape("dense, " + std::to_string(length), std::vector<int>(ray_count, length));
    shape.dense = true;
    return shape;
  }

  ray_shape claiming(int longest) const {
    ray_shape shape = *this;
    shape.name += ", said to be at most " + std::to_string(longest);
    shape.longest_ray = longest;
    return shape;
  }

  int count(int ray) const { return offsets[ray + 1] - offsets[ray]; }
  bool live(size_t row) const {
    return static_cast<int>(row) >= offsets[0] && static_cast<int>(row) < offsets.back();
  }

  /// NaN outside the rays.
  reals random_rows(double low, double high, unsigned seed, int channels = 1) const {
    reals values = random_reals(static_cast<size_t>(capacity) * channels, low, high, seed);
    for (size_t i = 0; i < values.size(); ++i) values[i] = live(i / channels) ? values[i] : std::nan("");
    return values;
  }
  reals random_per_ray(double low, double high, unsigned seed, int channels = 1) const {
    return random_reals(static_cast<size_t>(rays()) * channels, low, high, seed);
  }
  /// They sum to about 0.75 on a ray of any length.
  reals random_weights(unsigned seed) const {
    reals weights = random_rows(0, 1.5, seed);
    each_sample([&](int ray, int i) { weights[i] = static_cast<float>(weights[i] / count(ray)); });
    return weights;
  }
};

/// Small enough for finite differences.
inline ray_shape tiny_shape() { return {"tiny", {3, 0, 1, 9, 0, 37}, 2, 3}; }
inline ray_shape mixed_shape() { return {"mixed", {0, 5, 1, 0, 0, 33, 2, 140, 0, 7, 64, 3, 0}, 3, 6}; }
inline ray_shape long_shape() { return {"one long ray", {2, 2100, 0, 9}, 1, 2}; }

inline std::vector<ray_shape> stress_shapes() {
  std::vector<int> sparse(900);
  sparse[300] = 5, sparse[301] = 200, sparse[620] = 1;
  // So many empty rays make it a layout that is swept by slices.
  std::vector<int> thin{127, 129, 0, 1535, 1, 2177, 3, 2048, 40};
  thin.insert(thin.begin() + 5, 450, 0);
  return {{"no rays", {}},
          {"no samples", {0, 0, 0}},
          {"no live samples", {0, 0}, 5, 2100},
          mixed_shape(),
          {"long runs of empty rays", sparse},
          {"long rays among empty ones", thin, 7, 2},
          {"length 1", std::vector<int>(300, 1), 13, 1},
          {"about a tile", {127, 128, 129, 255, 256, 257}},
          {"about the table", {1535, 1, 1537}, 0, 3000},
          {"about the split", {2048, 2049}},
          {"long rays among short ones", {3, 0, 2177, 2300, 1, 0, 40}, 301, 77},
          ray_shape("short rays", {700, 0, 2048, 90}).claiming(2048),
          long_shape().claiming(9),
          ray_shape::of_dense(7, 33),
          ray_shape::of_dense(3, 0),
          ray_shape::of_dense(1, 2060)};
}

/// Long enough to overflow every table and checkpoint array of a group that gets all of it.
inline ray_shape crowded_shape() {
  std::vector<int> counts(600, 1);
  counts.insert(counts.end(), 300, 0);
  counts.insert(counts.end(), {700, 830, 5, 1, 1, 1536, 2, 4300, 0, 3});
  return {"crowded", counts, 5, 9};
}

/// Offsets that are unsorted, negative and past the capacity, over finite rows.
inline ray_shape corrupt_shape(unsigned seed) {
  ray_shape shape("corrupt", {2400});
  std::mt19937 engine(seed);
  shape.offsets.assign(seed % 2 == 0 ? 5 : 40, 0);
  int32_t walk = 0;
  for (int32_t& offset : shape.offsets) {
    walk += static_cast<int32_t>(engine() % 120) - 40;
    const int32_t choices[] = {walk, walk, walk, walk, walk, 0, 2400, 2399, -1, INT32_MAX, INT32_MIN};
    offset = choices[engine() % 11];
  }
  return shape;
}

/// Gives a few groups all the work, as only tens of millions of samples otherwise do.
template <class Executor>
struct few_groups : Executor {
  int groups;

  template <class Operation>
  mk::status for_each_group(int64_t /*n*/, mk::detail::slice_sweep<Operation> pass) const {
    pass.cut = {pass.cut.layout, std::min(pass.cut.slices, groups)};
    if (pass.second_launch_groups > 0) pass.second_launch_groups = pass.cut.slices;
    return Executor::for_each_group(pass.cut.slices, pass);
  }
  template <class Operation>
  mk::status for_each_group(int64_t /*n*/, mk::detail::ray_sweep<Operation> pass) const {
    pass.cut = {pass.cut.layout, std::min(pass.cut.slices, groups)};
    pass.scouts = std::min(pass.scouts, pass.cut.slices);
    return Executor::for_each_group(pass.groups(), pass);
  }
};

/// The values that T stores for these.
template <class T>
reals rounded_to(reals values) {
  for (double& value : values) value = mk::to_float(mk::from_float<T>(static_cast<float>(value)));
  return values;
}

template <class T = float, class Executor>
mk::buffer<T, Executor> upload_as(const backend<Executor>& on, const reals& values) {
  std::vector<T> stored;
  stored.reserve(values.size());
  for (const double value : values) stored.push_back(mk::from_float<T>(static_cast<float>(value)));
  return on.upload(stored);
}

template <class T, class Executor>
reals download(const mk::buffer<T, Executor>& array) {
  reals values;
  for (const T& value : array.to_host()) values.push_back(static_cast<double>(mk::detail::decode(value)));
  return values;
}

/// A shape in an executor's memory, with scratch of exactly the documented size.
template <class Executor>
class device_rays {
 public:
  device_rays(const backend<Executor>& on, const ray_shape& shape)
      : offsets(on.upload(shape.offsets)),
        t_starts(upload_as(on, shape.t_starts)),
        t_ends(upload_as(on, shape.t_ends)),
        samples((shape.dense ? mk::segments::dense(shape.rays(), shape.count(0))
                             : mk::segments::packed(offsets, shape.capacity))
                    .with_longest_ray(shape.longest_ray),
                t_starts, t_ends),
        scratch(on.template allocate<uint8_t>(mk::segment_scratch_bytes(samples))),
        on_(on),
        shape_(shape) {}

  template <class T = float>
  mk::buffer<T, Executor> per_sample(int channels = 1) const {
    return on_.template allocate<T>(int64_t{shape_.capacity} * channels);
  }
  template <class T = float>
  mk::buffer<T, Executor> per_ray(int channels = 1) const {
    return on_.template allocate<T>(int64_t{shape_.rays()} * channels);
  }

  /// Finite values in every row.
  mk::buffer<float, Executor> filled(int64_t count, double value = 0.01) const {
    return upload_as(on_, reals(count, value));
  }

  /// A per-sample output. Rows outside the rays are 0 if they are still poisoned, and NaN if not.
  template <class T>
  reals written(const mk::buffer<T, Executor>& array, int channels = 1) const {
    const auto stored = array.to_host();
    reals values = download(array);
    for (size_t i = 0; i < values.size(); ++i) {
      if (!shape_.live(i / channels)) values[i] = is_poison(stored[i]) ? 0.0 : std::nan("");
    }
    return values;
  }

  mk::buffer<int32_t, Executor> offsets;
  mk::buffer<float, Executor> t_starts, t_ends;
  mk::intervals samples;
  mk::buffer<uint8_t, Executor> scratch;

 private:
  backend<Executor> on_;
  ray_shape shape_;
};

/// The largest error as a fraction of the expected value, with no absolute allowance. NaN gives infinity.
inline double relative_error(const reals& actual, const reals& expected) {
  double worst = actual.size() == expected.size() ? 0.0 : HUGE_VAL;
  for (size_t i = 0; i < actual.size() && i < expected.size(); ++i) {
    const double error = actual[i] == expected[i] ? 0.0 : std::fabs(actual[i] / expected[i] - 1);
    worst = std::isnan(error) ? HUGE_VAL : std::fmax(worst, error);
  }
  return worst;
}

}  // namespace testing
