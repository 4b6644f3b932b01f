#include "examples/train_nerf/settings.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <limits>
#include <marchkit/host/check.hpp>

namespace nerf {
namespace {

using marchkit::contraction_kind;

marchkit::box cube(float half_side) { return {vec3(-half_side), vec3(half_side)}; }

/// Of the training cameras from the centre.
struct camera_distances {
  float least = marchkit::infinity, mean = 0, most = 0;

  explicit camera_distances(const scene& data) {
    for (const photo& view : data.train) {
      const float distance = length(view.camera.to_world.position);
      least = std::min(least, distance);
      most = std::max(most, distance);
      mean += distance / static_cast<float>(data.train.size());
    }
  }
};

void set_bounded(settings& s) {
  s.to_field = {cube(inner_half_side), contraction_kind::box};
  s.grid.bounds = cube(inner_half_side);
  s.near_plane = 0.05F;
}

void set_unbounded(settings& s, const scene& data, bool contracted) {
  const camera_distances cameras(data);
  // Twice the stated extent, since what the cameras see past it has to go somewhere.
  const float reach = 2 * inner_half_side * std::max(data.extent, 1.0F);
  s.to_field = {cube(2 * inner_half_side), contraction_kind::cube};
  s.field.grid.finest *= 2;
  s.far_plane = cameras.most + 1.75F * reach;
  s.march.cone_angle = s.large ? 1.0F / 256 : 1.0F / 32;
  s.spacing.kind = marchkit::spacing_kind::power;
  s.spacing.scale = 2 / std::max(cameras.mean, inner_half_side);

  // Space close to a camera is seen by few others, so it can paint that one view. These three resist that.
  s.near_plane = std::max(0.3F * cameras.least, 0.2F);
  s.damping_distance = cameras.mean;
  s.distortion = 5e-4F;

  if (contracted) {
    s.grid.bounds = s.to_field.bounds();
    s.grid.contraction = contraction_kind::cube;
  } else {
    s.grid.bounds = cube(inner_half_side);
    s.grid.levels = 1 + static_cast<int>(std::ceil(std::log2(reach / inner_half_side)));
  }
}

void set_proposals(settings& s) {
  const int stretch = s.unbounded ? 2 : 1;
  for (int level = 0; level < 2; ++level) {
    field_options field = proposal_options(stretch * (128 << level), s.seed + 1 + level);
    if (!s.large) field.grid = {3, 12, 8, stretch * (24 << level)};
    s.proposals.push_back({field, (s.large ? 128 : 32) >> level});
  }
  s.final_bins = s.large ? 48 : 16;
}

}  // namespace

settings choose_settings(const options& given, const scene& data, bool on_gpu) {
  settings s;
  s.large = given.model.empty() ? on_gpu && !given.scene.empty() : given.model == "large";
  s.unbounded = data.extent > 1 || !given.grid.empty();
  s.use_proposals = given.sampler == "proposal";
  const bool open_ended = !given.seconds && !given.steps;
  s.seconds = given.seconds.value_or(open_ended && s.large ? 30 : std::numeric_limits<double>::infinity());
  s.steps = given.steps.value_or(open_ended && !s.large ? 320 : std::numeric_limits<int>::max());
  s.seed = 4 * uint64_t{given.seed};

  s.field = s.large ? field_options{{16, 19, 16, 1024}, 64} : field_options{{5, 14, 8, 96}, 16};
  s.field.seed = s.seed;
  const bool contracted = given.grid == "contracted";
  if (s.unbounded) {
    set_unbounded(s, data, contracted);
  } else {
    set_bounded(s);
  }
  if (s.use_proposals) set_proposals(s);

  const int cells = given.grid_resolution.value_or((s.large ? 128 : 32) * (contracted ? 3 : 2) / 2);
  s.grid.resolution = {cells, cells, cells};
  s.march.step = given.step.value_or(length(cube(inner_half_side).size()) / (s.large ? 1024.0F : 128.0F));
  s.march.cone_angle = given.cone_angle.value_or(s.march.cone_angle);
  s.near_plane = given.near_plane.value_or(s.near_plane);
  s.pruning.visibility.early_stop_eps = 1e-4F;
  s.pruning.visibility.alpha_threshold = given.alpha_threshold;
  s.pruning.rounds = 3;
  s.field.grid.log2_entries = given.log2_table.value_or(s.field.grid.log2_entries);
  s.field.grid.finest = given.finest.value_or(s.field.grid.finest);
  s.budget = given.budget.value_or(s.large ? 1 << 18 : 1 << 12);
  s.learning_rate = given.learning_rate.value_or(s.large ? 2e-2F : 3e-2F);
  s.ramp_steps = s.large ? 200 : 16;
  s.weight_decay = given.weight_decay;
  s.distortion = given.distortion.value_or(s.distortion);
  s.damping_distance = given.damping_distance.value_or(s.damping_distance);
  // Where opaque photographs left the field clear, training's random backgrounds averaged to grey.
  s.background = data.transparent ? 1.0F : 0.5F;

  if (s.near_plane >= s.far_plane) throw std::runtime_error("--near is beyond the whole scene");
  if (!s.use_proposals) marchkit::check(validate(s.grid));
  return s;
}

void print_settings(const settings& s) {
  std::printf("field: --model %s --log2-table %d --finest %d\n", s.large ? "large" : "small",
              s.field.grid.log2_entries, s.field.grid.finest);
  std::printf(
      "training: --budget %d --learning-rate %g --weight-decay %g --distortion %g --damping-distance %g\n",
      s.budget, s.learning_rate, s.weight_decay, s.distortion, s.damping_distance);
  std::printf("sampling: %s, --near %g", s.unbounded ? "unbounded" : "bounded", s.near_plane);
  if (s.use_proposals) {
    std::printf(" --sampler proposal\n");
    return;
  }
  if (s.unbounded) std::printf(" --grid %s", s.grid.levels > 1 ? "cascade" : "contracted");
  std::printf(" --grid-resolution %d --step %g --cone-angle %g --alpha-threshold %g\n", s.grid.resolution.x,
              s.march.step, s.march.cone_angle, s.pruning.visibility.alpha_threshold);
}

}  // namespace nerf
