#pragma once

// What is computed along packed rays, in float64 and straight from the definitions. Per-sample results have
// a row for each row of the input, and are zero outside the rays.

#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

namespace oracle {

using reals = std::vector<double>;

/// A product in which a zero wins over an infinity.
inline double times(double a, double b) { return a == 0 || b == 0 ? 0 : a * b; }

inline reals magnitudes(reals values) {
  for (double& value : values) value = std::fabs(value);
  return values;
}

struct packed_rays {
  std::vector<int32_t> offsets;
  reals t_starts, t_ends;

  int rays() const { return static_cast<int>(offsets.size()) - 1; }
  double width(int i) const { return t_ends[i] - t_starts[i]; }
  double midpoint(int i) const { return 0.5 * (t_starts[i] + t_ends[i]); }

  /// Calls visit(ray, sample), in order.
  template <class Visit>
  void each_sample(Visit visit) const {
    for (int ray = 0; ray < rays(); ++ray) {
      for (int i = offsets[ray]; i < offsets[ray + 1]; ++i) visit(ray, i);
    }
  }
};

/// Rows that are NaN, as those outside the rays are, count as zero.
inline double dot(const reals& a, const reals& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus<>(),
                            [](double x, double y) { return std::isnan(x) ? 0.0 : x * y; });
}

/// The slope of loss() in x, by central differences.
template <class Loss>
double slope(double& x, Loss loss, double step = 1e-6) {
  const double centre = x;
  x = centre + step;
  const double above = loss();
  x = centre - step;
  const double below = loss();
  x = centre;
  return (above - below) / (2 * step);
}

template <class Loss>
reals slopes(reals& inputs, Loss loss, double step = 1e-6) {
  reals result;
  for (double& x : inputs) result.push_back(std::isnan(x) ? 0.0 : slope(x, loss, step));
  return result;
}

struct composite_inputs {
  packed_rays samples;
  bool is_density;
  int channels;
  reals source, values, background;  ///< The background has a row for each ray.

  double alpha(int i) const {
    return is_density ? -std::expm1(-times(source[i], samples.width(i))) : source[i];
  }
  /// 1 - alpha, which even a double would round to 0 too soon.
  double passing(int i) const {
    return is_density ? std::exp(-times(source[i], samples.width(i))) : 1 - source[i];
  }
};

struct composite_arrays {
  reals color, opacity, depth, weights, transmittance, alpha;
};

inline double dot(const composite_arrays& a, const composite_arrays& b) {
  return dot(a.color, b.color) + dot(a.opacity, b.opacity) + dot(a.depth, b.depth) +
         dot(a.weights, b.weights) + dot(a.transmittance, b.transmittance) + dot(a.alpha, b.alpha);
}

inline composite_arrays composite(const composite_inputs& in) {
  const packed_rays& s = in.samples;
  const reals per_ray(s.rays()), per_sample(in.source.size());
  composite_arrays out{reals(in.background.size()), per_ray, per_ray, per_sample, per_sample, per_sample};
  reals through(s.rays(), 1.0);
  s.each_sample([&](int ray, int i) {
    out.alpha[i] = in.alpha(i);
    out.transmittance[i] = through[ray];
    through[ray] *= in.passing(i);
    const double w = out.weights[i] = out.transmittance[i] * out.alpha[i];
    out.opacity[ray] += w;
    out.depth[ray] += times(w, s.midpoint(i));
    for (int c = 0; c < in.channels; ++c)
      out.color[ray * in.channels + c] += times(w, in.values[i * in.channels + c]);
  });
  for (size_t i = 0; i < out.color.size(); ++i) out.color[i] += through[i / in.channels] * in.background[i];
  return out;
}

struct composite_slopes {
  reals source, values, t_starts, t_ends;
};

/// Reverse-mode differentiation of composite(), for inputs too large for finite differences. With a `minus`
/// of +1 and inputs that are not negative, it sums the magnitudes of each gradient's terms instead.
inline composite_slopes composite_backward(const composite_inputs& in, const composite_arrays& upstream,
                                           double minus = -1) {
  const packed_rays& s = in.samples;
  const composite_arrays f = composite(in);
  const reals per_sample(in.source.size());
  composite_slopes out{per_sample, reals(in.values.size()), per_sample, per_sample};
  for (int ray = 0; ray < s.rays(); ++ray) {
    // The opacity is 1 less the last transmittance.
    double by_next_transmittance = minus * upstream.opacity[ray];
    for (int pixel = ray * in.channels; pixel < (ray + 1) * in.channels; ++pixel)
      by_next_transmittance += upstream.color[pixel] * in.background[pixel];
    for (int i = s.offsets[ray + 1] - 1; i >= s.offsets[ray]; --i) {
      double by_weight = upstream.weights[i] + times(upstream.depth[ray], s.midpoint(i));
      for (int c = 0; c < in.channels; ++c) {
        const int pixel = ray * in.channels + c, value = i * in.channels + c;
        by_weight += times(upstream.color[pixel], in.values[value]);
        out.values[value] = upstream.color[pixel] * f.weights[i];
      }
      const double by_alpha =
          upstream.alpha[i] + times(f.transmittance[i], by_weight + minus * by_next_transmittance);
      by_next_transmittance = upstream.transmittance[i] + times(by_weight, f.alpha[i]) +
                              times(by_next_transmittance, in.passing(i));
      const double by_thickness = times(by_alpha, in.passing(i));
      const auto by_factor = [&](double other) {
        return std::isfinite(other) ? times(by_thickness, other) : 0;
      };
      const double by_width = in.is_density ? by_factor(in.source[i]) : 0;
      out.source[i] = in.is_density ? by_factor(s.width(i)) : by_alpha;
      out.t_starts[i] = upstream.depth[ray] * f.weights[i] / 2 + minus * by_width;
      out.t_ends[i] = upstream.depth[ray] * f.weights[i] / 2 + by_width;
    }
  }
  return out;
}

/// Half the slope of a ray's distortion loss in each weight, by the double sum.
inline reals distortion_pull(const packed_rays& s, const reals& w) {
  reals pull(w.size());
  s.each_sample([&](int ray, int i) {
    double sum = times(w[i], s.width(i)) / 3;
    for (int j = s.offsets[ray]; j < s.offsets[ray + 1]; ++j)
      sum += j == i ? 0 : times(w[j], std::fabs(s.midpoint(i) - s.midpoint(j)));
    pull[i] = sum;
  });
  return pull;
}

inline reals distortion(const packed_rays& s, const reals& w) {
  const reals pull = distortion_pull(s, w);
  reals loss(s.rays());
  s.each_sample([&](int ray, int i) { loss[ray] += times(w[i], pull[i]); });
  return loss;
}

}  // namespace oracle
