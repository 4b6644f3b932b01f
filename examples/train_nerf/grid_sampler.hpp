// Marches an occupancy grid, and then prunes from front to back, so that the field is not asked about most of
// what it hides.
#pragma once

#include "examples/train_nerf/sampler.hpp"

namespace nerf {

/// Has the march write the field's input itself.
struct write_field_positions {
  marchkit::contraction to_field;
  vec3* positions;

  MARCHKIT_INLINE void operator()(int index, int /*ray*/, const marchkit::sample& s) const {
    positions[index] = to_field.to_unit(s.position);
  }
};

MARCHKIT_INLINE int32_t smaller(int32_t a, int32_t b) { return a < b ? a : b; }

struct count_whole_rays {
  const marchkit::sample_report *marched, *kept;
  int32_t* result;

  MARCHKIT_INLINE void operator()(int64_t /*i*/) const {
    *result = smaller(marched->whole_rays, kept->whole_rays);
  }
};

/// Aims at the budget of kept samples, unless the march would run out of room first.
struct adapt_ray_count {
  const marchkit::sample_report *marched, *kept;
  marchkit::ray_budget march_budget, keep_budget;
  int32_t* rays;

  MARCHKIT_INLINE void operator()(int64_t /*i*/) const {
    *rays = smaller(next_ray_count(*rays, marched->samples_needed, march_budget),
                    next_ray_count(smaller(*rays, marched->whole_rays), kept->samples_needed, keep_budget));
  }
};

template <class Executor>
class grid_sampler final : public sampler<Executor> {
 public:
  grid_sampler(context<Executor>& shared, span<const marchkit::camera> cameras)
      : shared_(shared),
        ex_(shared.ex),
        budget_(shared.config.budget),
        grid_(ex_, shared.config.grid, marchkit::occupancy::full),
        marched_(ex_, budget_ / 4, int64_t{8} * budget_),
        kept_(ex_, budget_ / 4, budget_ + budget_ / 4),
        positions_(ex_, std::max(marched_.capacity(), marchkit::grid_point_capacity(grid_.shape()))),
        density_(ex_, positions_.size()),
        slots_(ex_, kept_.capacity()),
        cells_(ex_, marchkit::grid_point_capacity(grid_.shape())),
        cell_count_(ex_, 1),
        whole_rays_(ex_, 1),
        live_rays_(ex_, std::vector<int32_t>{budget_ / 1024 + fewest_rays}) {
    marchkit::invisible_cell_options sight;
    sight.near_plane = shared.config.near_plane;
    check(mark_invisible_cells(ex_, cameras, sight, grid_, shared.scratch));
  }

  int rays() const override { return static_cast<int>(kept_.rays()); }
  int capacity() const override { return static_cast<int>(kept_.capacity()); }
  int slots() const override { return static_cast<int>(marched_.capacity()); }
  const int32_t* live_rays() const override { return live_rays_.data(); }

  sample_set sample(marchkit::ray_batch batch, radiance_field<Executor>& field, bool training) override {
    const settings& config = shared_.config;
    batch.t_min = config.near_plane;
    batch.t_max = config.far_plane;
    marchkit::march_options marching = config.march;
    marching.jitter = training;
    marching.random = shared_.random(1);
    shared_.time.enter(part::marchkit);
    check(march(ex_, batch, grid_, marching, marched_,
                write_field_positions{config.to_field, positions_.data()}, shared_.scratch));

    const span<const vec3> positions = positions_.first(marched_.capacity());
    const auto evaluate = [&](const marchkit::pruning_round& round) {
      shared_.time.enter(part::rest);
      field.density({positions, round.live_count, {round.source_indices.base(), round.source_indices.rows()}},
                    density_);
      shared_.time.enter(part::marchkit);
      return marchkit::status{};
    };
    marchkit::round_options pruning = config.pruning;
    pruning.visibility.alpha_threshold_cap = grid_.mean();
    check(prune_in_rounds(ex_, marched_, evaluate, marchkit::from_density(field.activated(density_)), pruning,
                          kept_, slots_, shared_.scratch));
    check(ex_.for_each(1, count_whole_rays{marched_.view().report, kept_.view().report, whole_rays_.data()}));
    return {kept_, {positions, kept_.live_count(), slots_}, whole_rays_.data()};
  }

  void learn(span<const float> /*weights*/) override {
    const int64_t room = marched_.capacity() / 8 * 7;
    check(ex_.for_each(1, adapt_ray_count{marched_.view().report, kept_.view().report, budget_of(room),
                                          budget_of(budget_), live_rays_.data()}));
  }

  void upkeep(radiance_field<Executor>& field) override {
    marchkit::grid_update_options update;
    update.scale = shared_.config.march.step;
    update.interval = upkeep_interval;
    update.seed = shared_.random(2).seed;
    const span<vec3> points = positions_.first(cells_.size());
    marchkit::grid_points drawn;
    drawn.positions = points;
    drawn.cells = cells_;
    drawn.count = cell_count_.data();
    shared_.time.enter(part::marchkit);
    check(draw_grid_points(ex_, grid_, update, drawn, shared_.scratch));
    check(contract(ex_, shared_.config.to_field, points, points));

    shared_.time.enter(part::rest);
    field.density({points, cell_count_.data()}, density_);

    shared_.time.enter(part::marchkit);
    check(apply_grid_values(ex_, cells_, cell_count_.data(), field.activated(density_), update, grid_,
                            shared_.scratch));
  }

 private:
  static constexpr int fewest_rays = 16;

  marchkit::ray_budget budget_of(int64_t samples) const {
    marchkit::ray_budget budget;
    budget.samples = samples;
    budget.min_rays = fewest_rays;
    budget.max_rays = rays();
    return budget;
  }

  context<Executor>& shared_;
  Executor ex_;
  int budget_;
  marchkit::density_grid<Executor> grid_;
  marchkit::sample_buffer<Executor> marched_, kept_;
  marchkit::buffer<vec3, Executor> positions_;  // Of the marched samples, or of the grid's points.
  marchkit::buffer<float, Executor> density_;
  marchkit::buffer<int32_t, Executor> slots_, cells_, cell_count_, whole_rays_, live_rays_;
};

}  // namespace nerf
