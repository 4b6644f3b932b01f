#pragma once

// The centres convention, by inverse transform sampling: a group stages a ray's CDF, inverts it at evenly
// spaced levels, and puts edges between the centres.
//
// Invariant: the centres ascend and stay within the ray's edges, whatever the CDF holds.

#include "../../../core/random.hpp"
#include "bin_writer.hpp"
#include "cdf_stage.hpp"

namespace marchkit::detail {

/// Each ray's b in (k + b) / n. What all rays' draws share is worked out on the host when it can be.
class quantile_offsets {
 public:
  quantile_offsets(bool stratified, const random_stream& random)
      : random_(random), host_key_(random.seed, random.counter), stratified_(stratified) {}

  MARCHKIT_INLINE float operator[](int64_t ray) const {
    if (!stratified_) return 0.5f;
    random_key key = host_key_;
    if (random_.device_counter != nullptr) key = random_key(random_.seed, random_.position());
    return to_uniform(key.bits(random_.first_index + static_cast<uint64_t>(ray)));
  }
  const random_stream& random() const { return random_; }

 private:
  random_stream random_;
  random_key host_key_;
  bool stratified_;
};

/// For a ray that gets at least one bin.
template <class Group, class Source, class Writer>
MARCHKIT_INLINE void write_from_centers(const Group& group, const Source& source, float offset,
                                        const Writer& out) {
  const int n = out.bins();
  float first_edge = source.low(), last_edge = source.high();
  for_each_quantile(group, source, n, offset, [&](int k, float previous, float center) {
    const float edge = middle_of(previous, center);
    out.center(k, center);
    if (k == 0) return;
    out.inner_edge(k, edge);
    if (k == 1) first_edge = previous - (edge - previous);
    last_edge = center + (center - edge);
  });
  if (group.rank() == 1 % Group::size) out.edge(0, fmaxf(first_edge, source.low()));
  if (group.rank() == ((n - 1) & (Group::size - 1))) out.edge(n, fminf(last_edge, source.high()));
}

template <class Spacing>
struct center_task {
  ray_values edges;
  view<const float> cdf;
  Spacing along;
  quantile_offsets offsets;
  ray_bins output;
  float high_of_empty;  ///< A ray with no edges is uniform from 0 to here.

  /// Whether all is dense and contiguous, and every ray fits the stage.
  bool regular() const {
    const bool contiguous =
        edges.layout.capacity() == 0 || (edges.values.row_stride() == 1 && cdf.row_stride() == 1);
    return contiguous && edges.layout.is_dense() && edges.layout.samples_per_ray() <= staged_bins + 1 &&
           output.layout.bins.is_dense() && (output.edges.empty() || output.layout.edges.is_dense());
  }
};

/// A regular task has a kernel of its own, since finding a ray's rows in general is a fifth of the work.
template <class Spacing, bool Regular>
struct center_resampling : center_task<Spacing> {
  static constexpr int resident_warps = Regular ? 48 : 32;
  static constexpr float least_rise = 1e-30f;  ///< Any less is flat, also where denormals are flushed.
  template <int Lanes>
  using shared = cdf_stage<Lanes>;

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, shared<Group::size>& stage, int64_t ray) const {
    const ray_rows rows = rows_of<Regular>(this->edges.layout, ray);
    const auto x = row_at<Regular>(this->edges.values, rows.first),
               levels = row_at<Regular>(this->cdf, rows.first);
    const bool fits = Regular || rows.count <= staged_bins + 1;
    const int last = rows.count - 1;
    // Read the CDF, into the stage if it fits.
    float sum = 0.0f, bottom = 0.0f, top = 0.0f;
    if (fits) {
      sum = stage.load(group, x, levels, rows.count);
      if (last > 0) bottom = stage.cdf[0], top = stage.cdf[last];
    } else {
      MARCHKIT_NO_UNROLL
      for (int i = group.rank(); i <= last; i += Group::size) sum = note_finiteness(sum, levels(i));
      bottom = levels(0), top = levels(last);
    }
    const auto out = write_bins<Regular>(this->output, ray, this->along[ray]);
    if (!Regular && out.bins() == 0) return;
    const float offset = this->offsets[ray];
    const bool usable = group.ballot(!is_finite(sum) || top - bottom < least_rise) == 0;
    // Invert it where it lies, or in the stage.
    if (usable && !fits) {
      using row = plain<decltype(x)>;
      write_from_centers(group, binned_cdf<mapped_row<row>, row>{last, {levels, {bottom, top}}, x, x.from(1)},
                         offset, out);
      return;
    }
    if (!usable) {
      stage.make_uniform(group, last < 0 ? 0.0f : x(0), last < 0 ? this->high_of_empty : x(last));
    } else if (!level_map::needless(bottom, top - bottom)) {
      stage.map_levels(group, rows.count, {bottom, top});
    }
    write_from_centers(group, stage.source(usable ? last : 1), offset, out);
  }
};

template <class Executor, class Spacing>
status run_center_resampling(const Executor& executor, arguments<Executor>& check,
                             const center_task<Spacing>& task) {
  const int64_t rays = task.edges.layout.rays();
  check_edges(check, "edges", task.edges, rays);
  check.at_least("cdf", task.cdf, task.edges.layout.capacity()).random(task.offsets.random());
  check_bins(check, task.output, rays);
  MARCHKIT_TRY(check.result());
  if (task.regular()) return executor.for_each_group(rays, center_resampling<Spacing, true>{task});
  return executor.for_each_group(rays, center_resampling<Spacing, false>{task});
}

}  // namespace marchkit::detail
