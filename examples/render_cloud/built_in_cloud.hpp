// A cumulus: a heap of balls with a flat base, roughened by noise.
#pragma once

#include <cmath>
#include <marchkit/marchkit.hpp>
#include <vector>

#include "examples/common/volume_file.hpp"

namespace cloud {

/// Densities from 0 to 1.
inline io::volume built_in_cloud() {
  using marchkit::vec3;
  std::vector<float> lattice(std::size_t{48} * 48 * 48);
  for (size_t i = 0; i < lattice.size(); ++i) lattice[i] = marchkit::random_uniform(3, 0, i) - 0.5f;
  const marchkit::volume_view noise({{vec3(-24.0f), vec3(24.0f)}, {48, 48, 48}}, lattice);
  const marchkit::sphere heap[] = {{{0.0f, 0.0f, -0.1f}, 0.42f},    {{-0.42f, 0.05f, -0.24f}, 0.31f},
                                   {{0.45f, -0.05f, -0.24f}, 0.3f}, {{0.14f, 0.05f, 0.2f}, 0.25f},
                                   {{-0.2f, -0.1f, 0.1f}, 0.23f},   {{-0.7f, -0.05f, -0.32f}, 0.17f},
                                   {{0.72f, 0.05f, -0.33f}, 0.15f}, {{0.15f, -0.3f, -0.27f}, 0.2f}};

  io::volume result;
  result.sizes = {200, 120, 112};
  const marchkit::volume_layout layout = common::layout_of(result);
  const marchkit::grid_geometry voxels(layout.shape());
  result.values.resize(layout.voxels());
  marchkit::check(marchkit::cpu{}.for_each(layout.voxels(), [&](int64_t i) {
    const marchkit::grid_cell voxel = voxels.cell_at(static_cast<int>(i));
    const vec3 p = voxels.point_in(voxel).point;
    float depth = -1;
    for (const marchkit::sphere& ball : heap) depth = std::fmax(depth, ball.radius - length(p - ball.center));
    depth = std::fmin(depth, 1.5f * (p.z + 0.42f));
    // Creases where the noise is 0 leave billows between them.
    for (const float frequency : {5.0f, 11.0f, 23.0f})
      depth += 1.3f * (std::fabs(noise.trilinear(p * frequency)) - 0.12f) / frequency;
    result.values[layout.row(voxel.index)] = std::fmin(std::fmax(depth / 0.04f, 0.0f), 1.0f);
  }));
  return result;
}

}  // namespace cloud
