// Mip-NeRF 360's sampler (Barron et al. 2022): each of a few small density fields says where the next should
// look, and learns to bound the radiance field's weights from above.
#pragma once

#include <deque>

#include "examples/train_nerf/field/density_field.hpp"
#include "examples/train_nerf/sampler.hpp"

namespace nerf {

/// The part of each ray that is in the scene. A miss gets bins of no width.
struct clip_rays {
  marchkit::ray_batch rays;
  marchkit::box bounds;
  float *t_min, *t_max;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    const marchkit::ray r = rays[i];
    const marchkit::hit inside = intersect(r, bounds);
    t_min[i] = inside ? fmaxf(inside.t_enter, r.t_min) : 0;
    t_max[i] = inside ? fminf(inside.t_exit, r.t_max) : 0;
  }
};

struct set_value {
  float* target;
  float value;

  MARCHKIT_INLINE void operator()(int64_t /*i*/) const { *target = value; }
};

/// The same number of bins on every ray, with a CDF at their edges.
template <class Executor>
struct histogram {
  marchkit::bin_layout layout;
  marchkit::buffer<float, Executor> t_starts, t_ends, edges, cdf;
  marchkit::buffer<vec3, Executor> positions;

  histogram(const Executor& ex, int64_t rays, int64_t bins)
      : layout(marchkit::bin_layout::dense(rays, bins)),
        t_starts(ex, rays * bins),
        t_ends(ex, rays * bins),
        edges(ex, rays * (bins + 1)),
        cdf(ex, edges.size()),
        positions(ex, rays * bins) {}

  marchkit::ray_bins bins() {
    marchkit::ray_bins result;
    result.layout = layout;
    result.t_starts = t_starts;
    result.t_ends = t_ends;
    result.edges = edges;
    return result;
  }

  point_list locate(const context<Executor>& shared, const marchkit::ray_batch& rays) {
    check(marchkit::sample_points(shared.ex, rays, bins(), {positions}));
    check(marchkit::contract(shared.ex, shared.config.to_field, positions, positions));
    return {positions};
  }
};

template <class Executor>
class proposal_sampler final : public sampler<Executor> {
 public:
  explicit proposal_sampler(context<Executor>& shared)
      : shared_(shared),
        ex_(shared.ex),
        rays_(shared.config.budget / shared.config.final_bins),
        all_rays_(ex_, std::vector<int32_t>{rays_}),
        t_min_(ex_, rays_),
        t_max_(ex_, rays_),
        exponent_(ex_, std::vector<float>{1}),
        final_(ex_, rays_, shared.config.final_bins) {
    for (const proposal_level& size : shared.config.proposals) levels_.emplace_back(shared, size, rays_);
  }

  int rays() const override { return rays_; }
  int capacity() const override { return static_cast<int>(final_.t_starts.size()); }
  const int32_t* live_rays() const override { return all_rays_.data(); }

  sample_set sample(marchkit::ray_batch batch, radiance_field<Executor>& /*field*/, bool training) override {
    const settings& config = shared_.config;
    batch.t_min = config.near_plane;
    batch.t_max = config.far_plane;
    const marchkit::box bounds = config.unbounded ? marchkit::box::unbounded() : config.to_field.bounds();
    shared_.time.enter(part::marchkit);
    check(ex_.for_each(rays_, clip_rays{batch, bounds, t_min_.data(), t_max_.data()}));
    marchkit::ray_spacing along;
    along.function = config.spacing;
    along.t_min = t_min_;
    along.t_max = t_max_;
    marchkit::resample_options draw;
    draw.stratified = training;
    draw.random = shared_.random(1);

    check(first_proposal(ex_, along, draw, levels_[0].drawn.bins()));
    for (size_t i = 0; i < levels_.size(); ++i) {
      histogram<Executor>& next = i + 1 < levels_.size() ? levels_[i + 1].drawn : final_;
      weigh(levels_[i], batch);
      draw.random = shared_.random(2 + i);
      check(next_proposal(ex_, levels_[i].drawn.bins(), levels_[i].drawn.cdf, along, draw, next.bins()));
    }
    return {final_.bins(), final_.locate(shared_, batch), all_rays_.data()};
  }

  void learn(span<const float> weights) override {
    check(cdf_from_weights(ex_, final_.layout, weights, final_.cdf));
    for (level& own : levels_) {
      shared_.time.enter(part::marchkit);
      const marchkit::ray_bins bins = own.drawn.bins();
      marchkit::interlevel_inputs inputs;
      inputs.layout = final_.layout;
      inputs.edges = final_.edges;
      inputs.cdf = final_.cdf;
      inputs.proposal_edges = bins;
      inputs.proposal_cdf = own.drawn.cdf;
      check(interlevel_loss_backward(ex_, inputs, 1.0F / static_cast<float>(rays_), own.grad_cdf));
      check(cdf_from_weights_backward(ex_, bins.layout, own.grad_cdf, own.grad_weights));
      check(compute_weights_backward(ex_, bins, marchkit::from_density(own.density), own.grad_weights,
                                     own.field.gradient(), shared_.scratch));
      shared_.time.enter(part::rest);
      own.field.backward({own.drawn.positions});
      own.optimizer.step(own.field.parameter_blocks());
    }
  }

  /// Resampling trusts the proposals only as they learn, along Mip-NeRF 360's curve.
  void set_schedule(int step, float rate) override {
    const float done =
        std::min(static_cast<float>(step) / static_cast<float>(shared_.config.ramp_steps), 1.0F);
    check(ex_.for_each(1, set_value{exponent_.data(), 10 * done / (9 * done + 1)}));
    for (level& own : levels_) own.optimizer.set_learning_rate(rate);
  }

 private:
  struct level {
    histogram<Executor> drawn;
    density_field<Executor> field;
    adam<Executor> optimizer;
    raw_density density;
    marchkit::buffer<float, Executor> weights, grad_cdf, grad_weights;

    level(const context<Executor>& shared, const proposal_level& size, int rays)
        : drawn(shared.ex, rays, size.bins),
          field(shared.ex, size.field, rays * size.bins),
          optimizer(shared.ex, optimizer_options(shared.config)),
          weights(shared.ex, drawn.positions.size()),
          grad_cdf(shared.ex, drawn.cdf.size()),
          grad_weights(shared.ex, weights.size()) {}
  };

  /// Fills in a level's CDF from its field.
  void weigh(level& own, const marchkit::ray_batch& batch) {
    const marchkit::ray_bins bins = own.drawn.bins();
    const point_list points = own.drawn.locate(shared_, batch);
    shared_.time.enter(part::rest);
    own.density = own.field.forward(points);

    shared_.time.enter(part::marchkit);
    check(compute_weights(ex_, bins, marchkit::from_density(own.density), own.weights, shared_.scratch));
    // A little weight everywhere keeps some samples looking for what the level has missed.
    marchkit::annealing softening;
    softening.padding = 0.1F / static_cast<float>(bins.layout.bins.samples_per_ray());
    softening.device_exponent = exponent_.data();
    check(annealed_cdf(ex_, bins.layout, own.weights, softening, own.drawn.cdf));
  }

  context<Executor>& shared_;
  Executor ex_;
  int rays_;
  marchkit::buffer<int32_t, Executor> all_rays_;
  marchkit::buffer<float, Executor> t_min_, t_max_, exponent_;
  histogram<Executor> final_;
  std::deque<level> levels_;
};

}  // namespace nerf
