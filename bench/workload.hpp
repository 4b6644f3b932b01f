#pragma once

#include <string>
#include <vector>

#include <marchkit/ray/camera.hpp>
#include <marchkit/ray/grid_geometry.hpp>
#include <marchkit/ray/lattice.hpp>
#include <marchkit/ray/volume.hpp>

namespace bench {

namespace mk = marchkit;

/// A benchmark's inputs, on the host.
struct workload {
  std::string name;
  mk::grid_shape shape;
  std::vector<uint8_t> occupancy;
  std::vector<float> density;  ///< At the first level's cell centres. Empty for a density of 1.
  std::vector<mk::vec3> origins, directions;
  float t_min = 0.0f, t_max = mk::infinity;
  mk::march_options options;
  bool is_frame = false;
};

/// Each subfolder of `folder`, or the folder itself if it holds a workload. See docs/performance.md.
std::vector<workload> read_workloads(const std::string& folder);

/// A batch and a frame of a bounded scene, and batches of a cascaded and a contracted one. `scale` multiplies
/// the number of rays.
std::vector<workload> procedural_workloads(double scale);

/// A volume within [-1, 1]^3, with values from 0 to 1.
struct scan {
  std::string name;
  mk::volume_layout layout;
  std::vector<float> values;
};

/// From a NRRD file.
scan read_scan(const std::string& path);

/// The bounded scene's struts in a faint haze, with z fastest.
scan procedural_scan(int side);

/// A square picture of that scene from this far away. `turn` is in radians about the y axis.
mk::camera orbiting_camera(int size, float turn, float distance);

/// The same rays in a random order, which is the same on every run.
workload shuffled(workload load);

}  // namespace bench
