// Least squares by conjugate gradients. The matrix is line_integrals(), and its transpose is back_project().
#pragma once

#include <cmath>
#include <marchkit/marchkit.hpp>
#include <numeric>
#include <utility>
#include <vector>

namespace scanner {

/// y = a * x + b * y.
struct linear_combination {
  float a;
  const float* x;
  float b;
  float* y;

  MARCHKIT_INLINE void operator()(int64_t i) const { y[i] = a * x[i] + b * y[i]; }
};

/// Shares of the sum of x y, or of (x - y)^2.
struct partial_sums {
  static constexpr int parts = 1 << 15;

  marchkit::span<const float> x;
  const float* y;
  bool of_errors;
  double* sums;

  MARCHKIT_INLINE void operator()(int64_t part) const {
    double sum = 0;
    for (int64_t i = part; i < x.size(); i += parts) {
      const double a = x[i], b = y[i];
      sum += of_errors ? (a - b) * (a - b) : a * b;
    }
    sums[part] = sum;
  }
};

template <class Executor>
class solver {
 public:
  using array = marchkit::buffer<float, Executor>;

  /// Starts from an empty volume, whose residual is the radiographs themselves.
  solver(const marchkit::ray_batch& rays, const marchkit::volume_layout& layout, array radiographs)
      : on_(radiographs.executor()),
        rays_(rays),
        layout_(layout),
        residual_(std::move(radiographs)),
        projected_(on_, rays.size()),
        volume_(on_, std::vector<float>(layout.voxels())),
        direction_(on_, layout.voxels()),
        gradient_(on_, layout.voxels()),
        sums_(on_, partial_sums::parts),
        scratch_(on_) {
    marchkit::check(back_project(on_, rays_, residual_, voxels(direction_), scratch_));
    steepness_ = squares(direction_);
  }

  void iterate() {
    marchkit::check(line_integrals(on_, rays_, voxels(direction_), projected_));
    const double curvature = squares(projected_);
    if (steepness_ == 0 || curvature == 0) return;  // It fits exactly.
    // The usual steepness_ / curvature is equal in exact arithmetic, but diverges once only rounding is left.
    const double step = sum(projected_, residual_) / curvature;
    combine(step, direction_, 1, volume_);
    combine(-step, projected_, 1, residual_);
    marchkit::check(back_project(on_, rays_, residual_, voxels(gradient_), scratch_));
    const double before = std::exchange(steepness_, squares(gradient_));
    combine(1, gradient_, steepness_ / before, direction_);
  }

  const array& volume() const { return volume_; }
  /// Root mean squares: of what the radiographs still miss, and of the voxels' errors.
  double residual() { return std::sqrt(squares(residual_) / static_cast<double>(rays_.size())); }
  double error(const array& truth) {
    return std::sqrt(sum(volume_, truth, /*of_errors*/ true) / static_cast<double>(truth.size()));
  }

 private:
  marchkit::volume_view<float> voxels(array& values) const { return {layout_, values}; }

  void combine(double a, const array& x, double b, array& y) const {
    marchkit::check(on_.for_each(
        y.size(), linear_combination{static_cast<float>(a), x.data(), static_cast<float>(b), y.data()}));
  }

  double squares(const array& x) { return sum(x, x); }

  double sum(const array& x, const array& y, bool of_errors = false) {
    marchkit::check(on_.for_each(sums_.size(), partial_sums{x, y.data(), of_errors, sums_.data()}));
    const std::vector<double> sums = sums_.to_host();
    return std::accumulate(sums.begin(), sums.end(), 0.0);
  }

  Executor on_;
  marchkit::ray_batch rays_;
  marchkit::volume_layout layout_;
  array residual_, projected_, volume_, direction_, gradient_;
  marchkit::buffer<double, Executor> sums_;
  marchkit::workspace<Executor> scratch_;
  double steepness_ = 0;  ///< The gradient's squared length.
};

}  // namespace scanner
