#pragma once

// Contraction, grids and marching in float64, straight from their definitions. Only plain structs come from
// the library.

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include <marchkit/ray/grid_geometry.hpp>
#include <marchkit/ray/lattice.hpp>

namespace oracle {

using point = std::array<double, 3>;

inline point widen(marchkit::vec3 p) { return {p.x, p.y, p.z}; }

inline point point_at(const marchkit::ray& r, double t) {
  point p{};
  for (int a = 0; a < 3; ++a) p[a] = r.origin[a] + t * r.direction[a];
  return p;
}

inline point contract(const marchkit::box& bounds, marchkit::contraction_kind kind, const point& x) {
  using marchkit::contraction_kind;
  point u{}, v{};
  for (int a = 0; a < 3; ++a) {
    u[a] = (x[a] - bounds.lo[a]) / (double{bounds.hi[a]} - bounds.lo[a]);
    v[a] = 2 * u[a] - 1;
  }
  if (kind == contraction_kind::box) return u;
  const double n = kind == contraction_kind::sphere
                       ? std::sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2])
                       : std::fmax(std::fmax(std::fabs(v[0]), std::fabs(v[1])), std::fabs(v[2]));
  for (int a = 0; a < 3; ++a) {
    const double w = n <= 1 ? v[a] : (2 - 1 / n) * v[a] / n;
    u[a] = kind == contraction_kind::tanh ? std::tanh(u[a] - 0.5) / 2 + 0.5 : w / 4 + 0.5;
  }
  return u;
}

struct grid {
  marchkit::grid_shape shape;
  std::vector<uint8_t> cells;  ///< [level][x][y][z]

  /// The plane at `fraction` of a level's side.
  double plane(int level, int axis, double fraction) const {
    const double lo = shape.bounds.lo[axis], hi = shape.bounds.hi[axis];
    return (lo + hi) / 2 + std::ldexp(hi - lo, level) * (fraction - 0.5);
  }

  /// -1 outside the last level.
  int cell_of(const point& x) const {
    const point unit = contract(shape.bounds, shape.contraction, x);
    for (int level = 0; level < shape.levels; ++level) {
      int index = level;
      bool inside = true;
      for (int a = 0; a < 3 && inside; ++a) {
        const double u = level == 0 ? unit[a] : std::ldexp(unit[a] - 0.5, -level) + 0.5;
        const int n = shape.resolution[a];
        inside = u >= 0 && u <= 1;
        if (inside) index = index * n + std::clamp(static_cast<int>(u * n), 0, n - 1);
      }
      if (inside) return index;
    }
    return -1;
  }

  bool occupied(const point& x) const {
    const int cell = cell_of(x);
    return cell >= 0 && cells[cell] != 0;
  }

  /// Whether moving x by `error` along an axis changes the answer.
  bool doubtful(const point& x, double error) const {
    for (int i = 0; i < 6; ++i) {
      point moved = x;
      moved[i / 2] += i % 2 == 0 ? error : -error;
      if (occupied(moved) != occupied(x)) return true;
    }
    return false;
  }
};

struct span_of_t {
  double start, end;
};

/// Where the whole line crosses a level's box; start > end if it does not.
inline span_of_t cross_level(const marchkit::ray& r, const grid& cells, int level) {
  span_of_t inside{-HUGE_VAL, HUGE_VAL};
  for (int a = 0; a < 3; ++a) {
    const double lo = cells.plane(level, a, 0) - r.origin[a], hi = cells.plane(level, a, 1) - r.origin[a];
    const double d = r.direction[a];
    if (d == 0 && (lo > 0 || hi < 0)) return {1, 0};
    if (d == 0) continue;
    inside = {std::fmax(inside.start, (d > 0 ? lo : hi) / d), std::fmin(inside.end, (d > 0 ? hi : lo) / d)};
  }
  return inside;
}

struct marched {
  std::vector<span_of_t> samples;
  bool doubtful = false;  ///< Rounding could change which samples there are.
};

/// Tests every step of the recurrence. The ray is valid, and ends if the grid does not.
inline marched march(const marchkit::ray& r, const grid& cells, const marchkit::march_options& options,
                     double jitter) {
  constexpr double rounding = 6e-7;
  const bool bounded = cells.shape.contraction == marchkit::contraction_kind::box;
  const span_of_t inside = bounded ? cross_level(r, cells, cells.shape.levels - 1) : span_of_t{0, HUGE_VAL};
  const double speed = length(r.direction), reach = length(r.origin) + length(cells.shape.bounds.size());
  marched result;
  if (!(r.t_min < r.t_max) || inside.start > inside.end) return result;
  double t = (options.start_at_box ? std::fmax(r.t_min, inside.start) : r.t_min) + jitter * options.step;
  while (t <= inside.end) {
    const double next = t + std::fmin(std::fmax(options.step, options.cone_angle * t), options.max_step);
    const double middle = (t + next) / 2;
    result.doubtful |= std::fabs(middle - r.t_max) < rounding * std::fabs(middle);
    if (middle >= r.t_max) break;
    const point x = point_at(r, middle);
    result.doubtful |= cells.doubtful(x, rounding * (reach + speed * std::fabs(middle)));
    if (cells.occupied(x)) result.samples.push_back({t, next});
    t = next;
  }
  if (result.samples.size() > static_cast<size_t>(options.max_samples_per_ray))
    result.samples.resize(options.max_samples_per_ray);
  return result;
}

/// Cuts the ray at every plane of every level, and joins the pieces that share a cell.
inline marched march_cells(const marchkit::ray& r, const grid& cells) {
  std::vector<double> cuts{r.t_min, std::fmin(r.t_max, 1e30)};
  for (int level = 0; level < cells.shape.levels; ++level) {
    for (int a = 0; a < 3; ++a) {
      const int n = cells.shape.resolution[a];
      for (int i = 0; i <= n; ++i) {
        const double t = (cells.plane(level, a, static_cast<double>(i) / n) - r.origin[a]) / r.direction[a];
        if (t > cuts[0] && t < cuts[1]) cuts.push_back(t);
      }
    }
  }
  std::sort(cuts.begin(), cuts.end());
  marched result;
  int previous = -1;
  for (size_t i = 0; i + 1 < cuts.size(); ++i) {
    if (cuts[i + 1] - cuts[i] < 1e-12) continue;  // A plane that two levels share.
    const int cell = cells.cell_of(point_at(r, (cuts[i] + cuts[i + 1]) / 2));
    result.doubtful |= cell >= 0 && cuts[i + 1] - cuts[i] < 2e-5;
    if (cell >= 0 && cells.cells[cell] != 0) {
      if (cell != previous) result.samples.push_back({cuts[i], cuts[i]});
      result.samples.back().end = cuts[i + 1];
    }
    previous = cell;
  }
  return result;
}

}  // namespace oracle
