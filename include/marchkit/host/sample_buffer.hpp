#pragma once

#include "../batch/march.hpp"
#include "buffer.hpp"

namespace marchkit {

/// Owns packed samples and their report. Pass it as the output of a march or a prune, and as the samples or
/// layout of any later call.
template <class Executor, class Index = int32_t>
class sample_buffer : detail::memory_owner {
 public:
  explicit sample_buffer(Executor executor = Executor{}, int64_t rays = 0, int64_t capacity = 0)
      : offsets_(executor),
        t_starts_(executor),
        t_ends_(executor),
        ray_indices_(executor),
        report_(executor) {
    resize(rays, capacity);
  }

  /// Growing discards the contents. It also makes a buffer that was moved from usable again.
  void resize(int64_t rays, int64_t capacity) {
    check(detail::arguments(offsets_.executor())
              .ray_count("rays", rays)
              .sample_count("capacity", capacity)
              .result());
    offsets_.resize(rays + 1);
    t_starts_.resize(capacity);
    t_ends_.resize(capacity);
    ray_indices_.resize(capacity);
    report_.resize(1);
  }

  int64_t rays() const { return detail::greater<int64_t>(offsets_.size() - 1, 0); }
  int64_t capacity() const { return t_starts_.size(); }
  const buffer<int32_t, Executor>& offsets() const { return offsets_; }
  const buffer<float, Executor>& t_starts() const { return t_starts_; }
  const buffer<float, Executor>& t_ends() const { return t_ends_; }
  const buffer<Index, Executor>& ray_indices() const { return ray_indices_; }
  /// The last offset, for your own kernels.
  const int32_t* live_count() const { return offsets_.data() + rays(); }
  /// Of the last call that wrote here. Waits for the executor.
  sample_report report() const {
    if (report_.empty()) check(detail::invalid("sample_buffer", "was moved from, so it has no report"));
    return report_.read(0);
  }

  basic_packed_samples<Index> view() { return {offsets_, t_starts_, t_ends_, ray_indices_, report_.data()}; }
  operator segments() const { return segments::packed(offsets_, capacity()); }
  operator intervals() const { return {segments::packed(offsets_, capacity()), t_starts_, t_ends_}; }
  /// For arrays that are smaller than the capacity: see segments::with_at_most().
  intervals with_at_most(int64_t samples) const { return operator intervals().with_at_most(samples); }

 private:
  buffer<int32_t, Executor> offsets_;
  buffer<float, Executor> t_starts_, t_ends_;
  buffer<Index, Executor> ray_indices_;
  buffer<sample_report, Executor> report_;
};

/// Marches into a buffer that it resizes to exactly the samples found. Unlike march(), it waits for the
/// executor, may allocate, and throws marchkit::error.
template <class Executor, class Grid, class Index>
void march_to_fit(const Executor& executor, const ray_batch& rays, const Grid& grid,
                  const march_options& options, sample_buffer<Executor, Index>& samples,
                  const scratch_view& scratch) {
  check(detail::arguments(executor).rays(rays).result());
  samples.resize(rays.size(), 0);
  check(march_count(executor, rays, grid, options, samples.view().offsets, samples.view().report, scratch));
  samples.resize(rays.size(), samples.report().samples_needed);
  check(march_write(executor, rays, grid, options, samples, scratch));
}

}  // namespace marchkit
