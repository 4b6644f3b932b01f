#include "bench/workload.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <stdexcept>

#include <marchkit/exec/cpu.hpp>
#include <marchkit/host/check.hpp>
#include <marchkit/host/ray_buffer.hpp>

#include "examples/io/npy.hpp"
#if defined(BENCH_READS_NRRD)
#include "examples/common/volume_file.hpp"
#endif

namespace bench {
namespace {

namespace fs = std::filesystem;

void add_frame(workload& load, const mk::camera& camera) {
  load.is_frame = true;
  const mk::ray_buffer rays(mk::cpu{}, camera);
  load.origins = rays.origins.to_host();
  load.directions = rays.directions.to_host();
}

struct folder_reader {
  fs::path folder;

  fs::path file(const std::string& name) const { return folder / (name + ".npy"); }
  bool has(const std::string& name) const { return fs::exists(file(name)); }
  std::runtime_error wrong(const std::string& name, const std::string& cause) const {
    return std::runtime_error(file(name).string() + ": " + cause);
  }

  std::vector<float> floats(const std::string& name, int64_t count) const {
    const io::npy_array array = io::read_npy(file(name).string());
    if (static_cast<int64_t>(array.size()) != count)
      throw wrong(name, "must hold " + std::to_string(count) + " values");
    return array.as<float>();
  }
  float scalar(const std::string& name) const { return floats(name, 1)[0]; }

  std::vector<mk::vec3> points(const std::string& name) const {
    const std::vector<float> flat = io::read_npy(file(name).string()).as<float>();
    if (flat.size() % 3 != 0) throw wrong(name, "must have three columns");
    std::vector<mk::vec3> result(flat.size() / 3);
    for (size_t i = 0; i < result.size(); ++i) result[i] = {flat[3 * i], flat[3 * i + 1], flat[3 * i + 2]};
    return result;
  }
};

workload read_workload(const fs::path& folder) {
  const folder_reader in{folder};
  workload load;
  load.name = fs::canonical(folder).filename().string();
  const io::npy_array cells = io::read_npy(in.file("occupancy").string());
  if (cells.shape.size() != 4) throw in.wrong("occupancy", "must have the shape [levels, x, y, z]");
  const auto extent = [&](int axis) {
    return static_cast<int>(std::min<int64_t>(cells.shape[axis], 1 << 30));
  };
  const std::vector<float> box = in.floats("box", 6);
  load.shape.bounds = {{box[0], box[1], box[2]}, {box[3], box[4], box[5]}};
  load.shape.resolution = {extent(1), extent(2), extent(3)};
  load.shape.levels = extent(0);
  load.shape.contraction = static_cast<mk::contraction_kind>(static_cast<int>(in.scalar("contraction")));
  mk::check(validate(load.shape));
  load.occupancy = cells.as<uint8_t>();
  if (in.has("density")) load.density = in.floats("density", load.shape.cells_per_level());
  load.t_min = in.scalar("t_min");
  load.t_max = in.scalar("t_max");
  load.options.step = in.scalar("step");
  load.options.cone_angle = in.scalar("cone_angle");
  if (in.has("camera")) {
    const std::vector<float> lens = in.floats("intrinsics", 3);
    const mk::pose pose = mk::pose::from_matrix(in.floats("camera", 16).data(), mk::camera_axes::opengl);
    add_frame(load, mk::camera::pinhole(static_cast<int>(lens[0]), static_cast<int>(lens[1]), lens[2], pose));
  } else {
    load.origins = in.points("origins");
    load.directions = in.points("directions");
    if (load.directions.size() != load.origins.size())
      throw in.wrong("directions", "must have a row for each origin");
  }
  if (load.origins.empty()) throw std::runtime_error(folder.string() + ": holds no rays");
  return load;
}

/// A lattice of struts inside a ball, above a floor that reaches to the horizon in unbounded scenes.
float procedural_density(mk::vec3 p, bool with_floor) {
  const float struts = std::sin(7 * p.x) * std::cos(7 * p.y) + std::sin(7 * p.y) * std::cos(7 * p.z) +
                       std::sin(7 * p.z) * std::cos(7 * p.x);
  if (length(p) < 0.9f && struts > 0.6f) return 80.0f * (struts - 0.55f);
  return with_floor && std::fabs(p.y + 1.0f) < 0.06f * std::fmax(length(p), 1.0f) ? 20.0f : 0.0f;
}

workload procedural_scene(const std::string& name, const mk::grid_shape& shape,
                          const mk::march_options& options) {
  workload load;
  load.name = "procedural-" + name;
  load.shape = shape;
  load.options = options;
  const mk::grid_geometry geometry(shape);
  for (int i = 0; i < shape.cells(); ++i) {
    const mk::maybe_point center = geometry.point_in(geometry.cell_at(i));
    const float density = center.valid ? procedural_density(center.point, !geometry.is_plain()) : 0.0f;
    load.occupancy.push_back(density > 0.0f ? 1 : 0);
    if (geometry.is_plain()) load.density.push_back(density);
  }
  if (!geometry.is_plain()) {
    load.t_min = 0.2f;
    load.t_max = 1000.0f;
  }
  return load;
}

workload with_random_rays(workload load, double count, float distance) {
  for (uint64_t i = 0; static_cast<double>(i) < count; ++i) {
    const mk::camera camera = orbiting_camera(1, 6.2832f * mk::random_uniform(1, 0, i), distance);
    const mk::ray ray = camera.ray_through(mk::random_uniform(1, 1, i), mk::random_uniform(1, 2, i));
    load.origins.push_back(ray.origin);
    load.directions.push_back(ray.direction);
  }
  return load;
}

}  // namespace

std::vector<workload> read_workloads(const std::string& folder) {
  if (folder_reader{folder}.has("occupancy")) return {read_workload(folder)};
  std::vector<workload> loads;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.is_directory()) loads.push_back(read_workload(entry.path()));
  }
  if (loads.empty()) throw std::runtime_error(folder + ": holds no workload");
  std::sort(loads.begin(), loads.end(), [](const workload& a, const workload& b) { return a.name < b.name; });
  return loads;
}

std::vector<workload> procedural_workloads(double scale) {
  const mk::ivec3 resolution{128, 128, 128};
  const mk::box unit{mk::vec3(-1.0f), mk::vec3(1.0f)};
  mk::grid_shape cascade{unit, resolution}, contracted = cascade;
  cascade.levels = 4;
  contracted.contraction = mk::contraction_kind::sphere;
  mk::march_options uniform, cone;
  uniform.step = 0.005f;
  cone.step = 0.001f;
  cone.cone_angle = 0.004f;
  const workload bounded =
      procedural_scene("batch", {{mk::vec3(-1.5f), mk::vec3(1.5f)}, resolution}, uniform);
  workload frame = bounded;
  frame.name = "procedural-frame";
  add_frame(frame, orbiting_camera(std::max(static_cast<int>(800 * std::sqrt(scale)), 1), 0.6f, 4.0f));
  return {with_random_rays(bounded, 16384 * scale, 4.0f), frame,
          with_random_rays(procedural_scene("cascade", cascade, cone), 8192 * scale, 2.0f),
          with_random_rays(procedural_scene("contracted", contracted, cone), 8192 * scale, 2.0f)};
}

scan read_scan(const std::string& path) {
#if defined(BENCH_READS_NRRD)
  const io::volume volume = common::load_volume(path, [] { return io::volume(); });
  return {fs::path(path).stem().string(), common::layout_of(volume),
          common::to_levels(volume.values, common::whole_range(volume.values), 0, 1)};
#else
  throw std::runtime_error(path + ": reading it needs a build with MARCHKIT_BUILD_EXAMPLES");
#endif
}

scan procedural_scan(int side) {
  scan result{"procedural", {{mk::vec3(-1.0f), mk::vec3(1.0f)}, {side, side, side}}, {}};
  const mk::grid_geometry voxels(result.layout.shape());
  result.values.resize(result.layout.voxels());
  mk::check(mk::cpu{}.for_each(result.layout.voxels(), [&](int64_t i) {
    const mk::vec3 center = voxels.point_in(voxels.cell_at(static_cast<int>(i))).point;
    result.values[i] = std::fmin(0.002f + procedural_density(center, false) / 76.0f, 1.0f);
  }));
  return result;
}

mk::camera orbiting_camera(int size, float turn, float distance) {
  const mk::vec3 eye = mk::vec3{0.87f * std::cos(turn), 0.5f, 0.87f * std::sin(turn)} * distance;
  return mk::camera::pinhole(size, size, 1.39f * static_cast<float>(size), mk::pose::look_at(eye, {}));
}

workload shuffled(workload load) {
  for (size_t left = load.origins.size(); left > 1; --left) {
    const size_t chosen = mk::random_bits(8, 0, left) % left;
    std::swap(load.origins[chosen], load.origins[left - 1]);
    std::swap(load.directions[chosen], load.directions[left - 1]);
  }
  load.is_frame = false;
  return load;
}

}  // namespace bench
