#pragma once

// Writing ray_bins and their offsets.

#include "../../convert.hpp"
#include "bin_arguments.hpp"

namespace marchkit::detail {

/// Stands for a ray_spacing, and for its maps, where edges are distances already.
struct no_spacing {
  MARCHKIT_INLINE no_spacing operator[](int64_t /*ray*/) const { return {}; }
  MARCHKIT_INLINE static float to_t(float edge) { return edge; }
};

MARCHKIT_INLINE float halfway(float a, float b) { return fma_exact(0.5f, a, multiply_exact(0.5f, b)); }

/// One ray of a ray_bins. Map takes an edge to the distance that goes into t_starts and t_ends.
template <class Map>
class bin_writer {
 public:
  /// `edges` is empty if they are not wanted.
  MARCHKIT_INLINE bin_writer(const ray_bins& output, ray_rows bins, ray_rows edges, const Map& map)
      : out_(output),
        bins_(bins),
        edges_(edges),
        map_(map),
        wants_distances_(!output.t_starts.empty() || !output.t_ends.empty()) {}

  MARCHKIT_INLINE int bins() const { return bins_.count; }
  MARCHKIT_INLINE const ray_rows& edge_rows() const { return edges_; }

  /// For k in [0, bins()].
  MARCHKIT_INLINE void edge(int k, float value) const { put(k, value, k < bins_.count, k > 0); }
  /// For k in (0, bins()).
  MARCHKIT_INLINE void inner_edge(int k, float value) const { put(k, value, true, true); }
  MARCHKIT_INLINE void center(int k, float value) const {
    if (!out_.centers.empty()) out_.centers[bins_.first + k] = value;
  }
  /// Edge k, and the midpoint of the bin that it ends.
  MARCHKIT_INLINE void edge_and_midpoint(int k, float previous, float value) const {
    edge(k, value);
    if (k > 0) center(k - 1, halfway(previous, value));
  }

 private:
  MARCHKIT_INLINE void put(int k, float value, bool starts_bin, bool ends_bin) const {
    if (k < edges_.count) out_.edges[edges_.first + k] = value;
    if (!wants_distances_) return;
    const float t = map_.to_t(value);
    if (!out_.t_starts.empty() && starts_bin) out_.t_starts[bins_.first + k] = t;
    if (!out_.t_ends.empty() && ends_bin) out_.t_ends[bins_.first + k - 1] = t;
  }

  const ray_bins& out_;
  ray_rows bins_, edges_;
  Map map_;
  bool wants_distances_;
};

template <bool Dense = false, class Map = no_spacing>
MARCHKIT_INLINE bin_writer<Map> write_bins(const ray_bins& output, int64_t ray, const Map& map = {}) {
  const ray_rows edges = output.edges.empty() ? ray_rows() : rows_of<Dense>(output.layout.edges, ray);
  return {output, rows_of<Dense>(output.layout.bins, ray), edges, map};
}

/// The counts for every call that makes offsets of bins, in one type so that they share their kernels.
struct bin_count {
  enum class rule { resampled, merged, edges };

  rule by;
  segments first, second;
  per_ray<int32_t> wanted;

  MARCHKIT_INLINE int64_t operator()(int ray) const {
    const int64_t n = first.count(ray);
    if (by == rule::merged) return greater<int64_t>(n + second.count(ray) - 1, 0);
    if (n == 0) return 0;
    return by == rule::edges ? n + 1 : wanted[ray];
  }
};

template <class Executor>
status pack_bins(const Executor& executor, arguments<Executor>& check, const bin_count& count,
                 const bin_offsets& out, const scratch_view& scratch) {
  const int64_t rays = count.first.rays();
  MARCHKIT_TRY(check.sample_count("output.capacity", out.capacity).result());
  check.exactly("output.bins", out.bins, rays + 1).absent_or_exactly("output.edges", out.edges, rays + 1);
  if (!out.edges.empty()) check.sample_count("output.capacity", out.capacity + rays);
  scratch_arena arena;
  check.pointer("output.report", out.report).scratch(scratch, ray_packer::scratch_bytes(rays), arena);
  MARCHKIT_TRY(check.result());
  scratch_arena reused = arena;
  MARCHKIT_TRY(pack_counts(executor, rays, count, out.capacity, out.bins, out.report, arena));
  if (out.edges.empty()) return {};
  const bin_count edges{bin_count::rule::edges, segments::packed(out.bins, out.capacity), {}, {}};
  return pack_counts(executor, rays, edges, out.edge_capacity(), out.edges, nullptr, reused);
}

}  // namespace marchkit::detail

namespace marchkit {

/// The scratch of resampled_offsets() and merged_offsets().
constexpr int64_t bin_offsets_scratch_bytes(int64_t rays) { return detail::ray_packer::scratch_bytes(rays); }

}  // namespace marchkit
