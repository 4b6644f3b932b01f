#pragma once

/// @file
/// Packed samples that own their memory.

#include "../batch/march.hpp"
#include "buffer.hpp"

namespace marchkit {

/// Owns packed samples and their report. Pass it as the output of a march or a prune, and then as the samples
/// or the layout of any later call. `Index` is the type of a ray index, of 32 or 64 bits. Its members throw
/// `marchkit::error` on failure.
template <class Executor, class Index = int32_t>
class sample_buffer : detail::memory_owner {
 public:
  /// Allocates room for `capacity` samples on `rays` rays. The contents are uninitialised until a call writes
  /// them.
  explicit sample_buffer(Executor executor = Executor{}, int64_t rays = 0, int64_t capacity = 0)
      : offsets_(executor),
        t_starts_(executor),
        t_ends_(executor),
        ray_indices_(executor),
        report_(executor) {
    resize(rays, capacity);
  }

  /// Sets the number of rays and the capacity. Growing discards the contents. It also makes a buffer that was
  /// moved from usable again.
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

  /// The number of rays that there are offsets for.
  int64_t rays() const { return detail::greater<int64_t>(offsets_.size() - 1, 0); }
  /// The most samples that fit.
  int64_t capacity() const { return t_starts_.size(); }
  /// [rays + 1] Where each ray's samples start. The last is the number of live samples.
  const buffer<int32_t, Executor>& offsets() const { return offsets_; }
  ///@{
  /// [capacity] Where each sample starts or ends along its ray. Only the live rows have been written.
  const buffer<float, Executor>& t_starts() const { return t_starts_; }
  const buffer<float, Executor>& t_ends() const { return t_ends_; }
  ///@}
  /// [capacity] The ray of each live sample.
  const buffer<Index, Executor>& ray_indices() const { return ray_indices_; }
  /// Points to the number of live samples in the executor's memory, so that your own kernels can read it with
  /// no wait.
  const int32_t* live_count() const { return offsets_.data() + rays(); }
  /// Copies the report of the last call that wrote here to the host. It waits for the executor.
  sample_report report() const {
    if (report_.empty()) check(detail::invalid("sample_buffer", "was moved from, so it has no report"));
    return report_.read(0);
  }

  /// A view of all the arrays and the report, as the output of a call.
  basic_packed_samples<Index> view() { return {offsets_, t_starts_, t_ends_, ray_indices_, report_.data()}; }
  /// The packed layout, as the input of a later call.
  operator segments() const { return segments::packed(offsets_, capacity()); }
  /// The samples, as the input of a later call.
  operator intervals() const { return {segments::packed(offsets_, capacity()), t_starts_, t_ends_}; }
  /// The samples as input, beside arrays that have only `samples` rows: see `segments::with_at_most()`.
  intervals with_at_most(int64_t samples) const { return operator intervals().with_at_most(samples); }

 private:
  buffer<int32_t, Executor> offsets_;
  buffer<float, Executor> t_starts_, t_ends_;
  buffer<Index, Executor> ray_indices_;
  buffer<sample_report, Executor> report_;
};

/// Marches into a buffer that it resizes to exactly the samples found. Unlike `march()`, it waits for the
/// executor, may allocate, and throws `marchkit::error`, so a graph cannot capture it.
///
/// @param rays [rays] The rays to march.
/// @param grid Any grid that `march()` takes.
/// @param options The step, and the other rules for where samples lie.
/// @param samples Receives the samples and the report. Its earlier size and contents do not matter.
///
/// The scratch is `march_scratch_bytes(rays.size())`. No input may lie in the memory of `samples`. No rays
/// give the single offset 0 and a capacity of 0.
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
