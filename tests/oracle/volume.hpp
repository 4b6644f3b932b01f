#pragma once

// Sampling and projecting a volume in float64, straight from their definitions.

#include "tests/oracle/march.hpp"

namespace oracle {

struct weighed_voxel {
  int cell;
  double weight;
};

struct volume {
  marchkit::box bounds;
  marchkit::ivec3 size;
  int channels = 1;
  std::vector<double> values = {};  ///< [x][y][z][channel]

  int cells() const { return size.x * size.y * size.z; }
  double side(int axis) const { return (double{bounds.hi[axis]} - bounds.lo[axis]) / size[axis]; }

  std::vector<weighed_voxel> nearest(const point& p) const {
    int cell = 0;
    for (int a = 0; a < 3; ++a)
      cell =
          cell * size[a] + static_cast<int>(std::clamp((p[a] - bounds.lo[a]) / side(a), 0.0, size[a] - 1.0));
    return {{cell, 1}};
  }

  std::vector<weighed_voxel> trilinear(const point& p) const {
    std::vector<weighed_voxel> corners(8, {0, 1});
    for (int i = 0; i < 8; ++i) {
      for (int a = 0; a < 3; ++a) {
        const double place = std::clamp((p[a] - bounds.lo[a]) / side(a) - 0.5, 0.0, size[a] - 1.0);
        const int voxel = static_cast<int>(place) + (i >> a & 1);
        corners[i].cell = corners[i].cell * size[a] + std::min(voxel, size[a] - 1);
        corners[i].weight *= 1 - std::fabs(place - voxel);
      }
    }
    return corners;
  }

  /// The cells that origin + t * direction crosses in [t_min, t_max], each weighed by its length in t.
  std::vector<weighed_voxel> crossed(const point& origin, const point& direction, double t_min,
                                     double t_max) const {
    std::vector<double> cuts{std::fmax(t_min, -1e30), std::fmin(t_max, 1e30)};
    if (!(cuts[0] < cuts[1])) return {};
    for (int a = 0; a < 3; ++a) {
      for (int i = 0; i <= size[a]; ++i) {
        const double t = (bounds.lo[a] + i * side(a) - origin[a]) / direction[a];
        if (t > cuts[0] && t < cuts[1]) cuts.push_back(t);
      }
    }
    std::sort(cuts.begin(), cuts.end());
    std::vector<weighed_voxel> pieces;
    for (size_t i = 0; i + 1 < cuts.size(); ++i) {
      point p{};
      bool inside = true;
      for (int a = 0; a < 3; ++a) {
        p[a] = origin[a] + direction[a] * (cuts[i] + cuts[i + 1]) / 2;
        inside = inside && p[a] >= bounds.lo[a] && p[a] <= bounds.hi[a];
      }
      if (inside) pieces.push_back({nearest(p)[0].cell, cuts[i + 1] - cuts[i]});
    }
    return pieces;
  }
  std::vector<weighed_voxel> crossed(const marchkit::ray& r) const {
    return r.valid() ? crossed(widen(r.origin), widen(r.direction), r.t_min, r.t_max)
                     : std::vector<weighed_voxel>{};
  }

  double sum(const std::vector<weighed_voxel>& voxels, int channel = 0) const {
    double total = 0;
    for (const weighed_voxel& voxel : voxels) total += voxel.weight * values[voxel.cell * channels + channel];
    return total;
  }
  /// The adjoint of sum().
  void add(const std::vector<weighed_voxel>& voxels, int channel, double term) {
    for (const weighed_voxel& voxel : voxels) values[voxel.cell * channels + channel] += voxel.weight * term;
  }
  volume zeroed() const { return {bounds, size, channels, std::vector<double>(values.size())}; }
};

/// The central difference of f(point) along an axis.
template <class Function>
double slope(point p, int axis, const Function& f) {
  constexpr double h = 1e-8;
  p[axis] += h;
  const double above = f(p);
  p[axis] -= 2 * h;
  return (above - f(p)) / (2 * h);
}

}  // namespace oracle
