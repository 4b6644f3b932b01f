#pragma once

// Writing ray_bins.

#include "bin_arguments.hpp"

namespace marchkit::detail {

/// Stands for a ray_spacing, and for its maps, where edges are distances already.
struct no_spacing {
  MARCHKIT_INLINE no_spacing operator[](int64_t /*ray*/) const { return {}; }
  MARCHKIT_INLINE static float to_t(float edge) { return edge; }
};

/// For low <= high. Clamped, since the halves of denormals round.
MARCHKIT_INLINE float middle_of(float low, float high) { return fminf(fmaxf(halfway(low, high), low), high); }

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
    if (k > 0) center(k - 1, middle_of(previous, value));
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

}  // namespace marchkit::detail
