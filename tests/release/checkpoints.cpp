// Usage: checkpoints write|check FOLDER
// Built against a release, `write` stores three grids' checkpoints, with the samples that each then gave and
// its state after more updates. Built against today's headers, `check` restores them and expects the same.
// Every release's files are checked by this one program, so keep its rays, fields and options as they are.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <iomanip>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include <marchkit/marchkit.hpp>

namespace {

namespace mk = marchkit;
using grid = mk::density_grid<mk::cpu>;

/// Named lists of numbers. A file has a line for each, with enough digits to give every float back exactly.
using record = std::map<std::string, std::vector<double>>;

void write_record(const std::string& path, const record& lists) {
  std::ofstream file(path);
  for (const auto& [name, numbers] : lists) {
    file << name << std::setprecision(9);
    for (const double number : numbers) file << ' ' << number;
    file << '\n';
  }
  if (!file.flush()) throw std::runtime_error("cannot write " + path);
}

record read_record(const std::string& path) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot read " + path);
  record lists;
  for (std::string line, name; std::getline(file, line);) {
    std::istringstream words(line);
    words >> name;
    for (float number = 0; words >> number;) lists[name].push_back(number);
  }
  return lists;
}

template <class To, class From>
std::vector<To> converted(const std::vector<From>& numbers) {
  std::vector<To> result;
  result.reserve(numbers.size());
  for (const From number : numbers) result.push_back(static_cast<To>(number));
  return result;
}

void add_checkpoint(record& lists, const std::string& prefix, const mk::grid_checkpoint& state) {
  const mk::vec3 lo = state.shape.bounds.lo, hi = state.shape.bounds.hi, size = state.shape.resolution;
  lists[prefix + "bounds"] = {lo.x, lo.y, lo.z, hi.x, hi.y, hi.z};
  lists[prefix + "resolution"] = {size.x, size.y, size.z};
  lists[prefix + "levels"] = {static_cast<double>(state.shape.levels)};
  lists[prefix + "contraction"] = {static_cast<double>(static_cast<int>(state.shape.contraction))};
  lists[prefix + "values"] = converted<double>(state.values);
  lists[prefix + "invisible"] = converted<double>(state.invisible);
  lists[prefix + "occupied"] = converted<double>(state.occupied);
  lists[prefix + "updates"] = {static_cast<double>(state.updates)};
  lists[prefix + "mean"] = {state.mean};
}

mk::grid_checkpoint saved_checkpoint(const record& lists) {
  const auto box = converted<float>(lists.at("saved.bounds"));
  const auto size = converted<int>(lists.at("saved.resolution"));
  const auto only = [&](const std::string& name) { return lists.at(name).at(0); };
  mk::grid_checkpoint state;
  state.version = static_cast<uint32_t>(only("version"));
  state.shape.bounds = {{box.at(0), box.at(1), box.at(2)}, {box.at(3), box.at(4), box.at(5)}};
  state.shape.resolution = {size.at(0), size.at(1), size.at(2)};
  state.shape.levels = static_cast<int>(only("saved.levels"));
  state.shape.contraction = static_cast<mk::contraction_kind>(static_cast<int>(only("saved.contraction")));
  state.values = converted<float>(lists.at("saved.values"));
  state.invisible = converted<uint8_t>(lists.at("saved.invisible"));
  state.occupied = converted<uint8_t>(lists.at("saved.occupied"));
  state.updates = static_cast<uint64_t>(only("saved.updates"));
  state.mean = static_cast<float>(only("saved.mean"));
  return state;
}

/// A ball of fog that thins to nothing.
struct fog {
  mk::vec3 center;
  float operator()(mk::vec3 p) const { return std::fmax(1.3f - length(p - center), 0.0f); }
};

/// The first three updates of a grid are its warm-up.
void update_twice(grid& cells, fog field) {
  mk::grid_update_options options;
  options.warmup_steps = 3 * options.interval;
  options.threshold = 0.5f;
  options.seed = 7;
  mk::workspace scratch(mk::cpu{});
  for (int i = 0; i < 2; ++i) mk::check(mk::update_grid(mk::cpu{}, field, options, cells, scratch));
}

/// A grid's state, its samples, and its state after the last update of its warm-up and the one that follows.
record observe(grid& cells) {
  record lists;
  add_checkpoint(lists, "saved.", cells.checkpoint());

  const mk::cpu executor;
  const mk::ray_buffer arrays(executor, mk::camera::pinhole(4, 4, 7, mk::pose::look_at({2, 1, 3}, {})));
  mk::ray_batch rays = arrays;
  rays.t_max = 8.0f;
  mk::march_options options;
  options.step = 0.25f;
  mk::sample_buffer samples(executor);
  mk::workspace scratch(executor);
  mk::march_to_fit(executor, rays, cells, options, samples, scratch);
  lists["samples.offsets"] = converted<double>(samples.offsets().to_host());
  lists["samples.t_starts"] = converted<double>(samples.t_starts().to_host());

  update_twice(cells, fog{{-0.6f, 0.3f, -0.4f}});
  add_checkpoint(lists, "updated.", cells.checkpoint());
  return lists;
}

void write(const std::string& path, const mk::grid_shape& shape) {
  grid cells(mk::cpu{}, shape, mk::occupancy::full);
  const std::vector<mk::camera> cameras{mk::camera::pinhole(8, 8, 14, mk::pose::look_at({0, 0, 3}, {}))};
  mk::workspace scratch(mk::cpu{});
  mk::check(mk::mark_invisible_cells(mk::cpu{}, cameras, {}, cells, scratch));
  update_twice(cells, fog{{0.5f, 0.0f, 0.25f}});
  const uint32_t version = cells.checkpoint().version;
  record lists = observe(cells);
  lists["version"] = {static_cast<double>(version)};
  for (const char* name : {"saved.invisible", "saved.occupied", "saved.values"}) {
    const std::vector<double>& list = lists.at(name);
    const auto zeros = static_cast<size_t>(std::count(list.begin(), list.end(), 0.0));
    if (zeros == 0 || zeros == list.size()) throw std::runtime_error(path + ": " + name + " proves nothing");
  }
  write_record(path, lists);
}

bool loads_whole(const std::string& path) {
  const record stored = read_record(path);
  const mk::grid_checkpoint saved = saved_checkpoint(stored);
  grid cells(mk::cpu{}, saved.shape, mk::occupancy::full);
  cells.restore(saved);
  bool whole = true;
  for (const auto& [name, found] : observe(cells)) {
    // What was loaded must be exact. What is computed from it may round differently in a later release.
    const double tolerance = name == "updated.values" || name == "updated.mean" ? 1e-5 : 0.0;
    const auto close = [tolerance](double a, double b) { return std::fabs(a - b) <= tolerance; };
    const std::vector<double>& expected = stored.at(name);
    if (std::equal(found.begin(), found.end(), expected.begin(), expected.end(), close)) continue;
    std::printf("%s: %s differs\n", path.c_str(), name.c_str());
    whole = false;
  }
  return whole;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string mode = argc == 3 ? argv[1] : "";
  if (mode != "write" && mode != "check") throw std::runtime_error("usage: checkpoints write|check FOLDER");
  // The axes differ, so that a change of layout shows.
  mk::grid_shape plain;
  plain.bounds = {{-1.5f, -1.25f, -1.0f}, {1.25f, 1.5f, 1.75f}};
  plain.resolution = {5, 6, 9};
  mk::grid_shape cascaded = plain, contracted = plain;
  cascaded.levels = 2;
  contracted.contraction = mk::contraction_kind::sphere;
  const std::map<std::string, mk::grid_shape> shapes{
      {"plain", plain}, {"cascaded", cascaded}, {"contracted", contracted}};

  bool passed = true;
  for (const auto& [name, shape] : shapes) {
    const std::string path = std::string(argv[2]) + "/" + name + "_grid.txt";
    if (mode == "write") write(path, shape);
    passed = loads_whole(path) && passed;
  }
  return passed ? 0 : 1;
} catch (const std::exception& problem) {
  std::fprintf(stderr, "checkpoints: %s\n", problem.what());
  return 1;
}
