// The field's forward pass again, in double and in the plainest way, for finite differences.
#pragma once

#include "tests/field/harness.hpp"

namespace field_tests {

using doubles = std::vector<double>;

/// From the standard library's Legendre functions, in the order of harmonics.hpp.
inline doubles reference_harmonics(vec3 d) {
  const double polar = std::acos(double{d.z}), azimuth = std::atan2(double{d.y}, double{d.x});
  doubles result;
  for (unsigned degree = 0; degree < 4; ++degree) result.push_back(std::sph_legendre(degree, 0, polar));
  for (unsigned order = 1; order < 4; ++order) {
    for (unsigned degree = order; degree < 4; ++degree) {
      const double factor = (order % 2 ? -1 : 1) * std::sqrt(2.0) * std::sph_legendre(degree, order, polar);
      result.insert(result.end(), {factor * std::cos(order * azimuth), factor * std::sin(order * azimuth)});
    }
  }
  return result;
}

inline doubles reference_network(doubles x, const doubles& weights, const std::vector<int>& sizes) {
  size_t next = 0;
  for (size_t layer = 0; layer < sizes.size(); ++layer) {
    doubles y(sizes[layer]);
    for (double& sum : y) {
      for (const double input : x) sum += weights.at(next++) * (layer > 0 ? std::max(input, 0.0) : input);
    }
    x = y;
  }
  return x;
}

struct reference_field {
  nerf::field_options options;
  nerf::hash_grid grid{options.grid};
  std::vector<doubles> blocks{};  // two for a density field, three for a radiance field

  doubles features(vec3 p) const {
    doubles result(grid.features());
    for (size_t l = 0; l < result.size() / 2; ++l) {
      const double cells = grid.level[l].cells, x = p.x * cells, y = p.y * cells, z = p.z * cells;
      for (const double i : {std::floor(x), std::floor(x) + 1}) {
        for (const double j : {std::floor(y), std::floor(y) + 1}) {
          for (const double k : {std::floor(z), std::floor(z) + 1}) {
            const double tent = (1 - std::abs(x - i)) * (1 - std::abs(y - j)) * (1 - std::abs(z - k));
            const size_t entry = grid.level[l].entry({uint32_t(i), uint32_t(j), uint32_t(k), {}}, 0);
            for (size_t f = 0; f < 2; ++f) result[2 * l + f] += tent * blocks[0].at(2 * entry + f);
          }
        }
      }
    }
    return result;
  }

  /// Density, then any colour.
  doubles evaluate(vec3 position, vec3 direction) const {
    const int width = options.width;
    const bool colored = blocks.size() == 3;
    doubles raw = reference_network(features(position), blocks[1], {width, colored ? 16 : 1});
    doubles result{std::exp(raw[0] + options.density_bias)};
    if (!colored) return result;
    raw.erase(raw.begin());
    for (const double harmonic : reference_harmonics(direction)) raw.push_back(harmonic);
    for (const double c : reference_network(raw, blocks[2], {width, width, 3})) {
      result.push_back(1 / (1 + std::exp(-c)));
    }
    return result;
  }

  /// The function whose derivatives with respect to the outputs are the batch's gradients.
  double loss(const batch& samples) const {
    double sum = 0;
    for (size_t i = 0; i < static_cast<size_t>(samples.live); ++i) {
      const doubles out = evaluate(samples.positions[i], samples.directions[i]);
      sum += out[0] * samples.grad_density[i];
      for (size_t c = 1; c < out.size(); ++c) sum += out[c] * samples.grad_rgb[3 * i + c - 1];
    }
    return sum;
  }
};

}  // namespace field_tests
