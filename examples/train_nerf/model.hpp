// A radiance field with its sampler. step() is the whole of a training step: start reading there.
#pragma once

#include <memory>

#include "examples/train_nerf/grid_sampler.hpp"
#include "examples/train_nerf/loss.hpp"
#include "examples/train_nerf/proposal_sampler.hpp"
#include "examples/train_nerf/ray_source.hpp"

namespace nerf {

struct batch_summary {
  int rays = 0;
  double mean_squared_error = 0;
};

template <class Executor>
class model {
 public:
  model(const Executor& ex, const settings& config, const album<Executor>& images)
      : ex_(ex),
        images_(images),
        shared_(ex, config),
        sampler_(make_sampler()),
        field_(ex, config.field, sampler_->capacity(), sampler_->slots()),
        optimizer_(ex, optimizer_options(config)),
        rays_(ex, sampler_->rays()) {}

  /// Never waits for the executor, and after its first call never allocates, so a graph can capture it.
  void step() {
    const settings& config = shared_.config;
    shared_.time.enter(part::rest);
    const marchkit::ray_batch rays = rays_.draw(images_, config, shared_.random(0), sampler_->live_rays());
    const sample_set found = sampler_->sample(rays, field_, true);
    const raw_radiance raw = evaluate(rays, found);

    const auto density = marchkit::from_density(raw.density);
    marchkit::composite_loss_options blending;
    blending.background = rays_.background;
    if (config.distortion > 0 || config.use_proposals)
      check(compute_weights(ex_, found.samples, density, weights_, shared_.scratch));
    if (config.distortion > 0) {
      check(distortion_loss_backward(ex_, found.samples, weights_, rays_.distortion_share, grad_weights_,
                                     shared_.scratch));
      blending.grad_weights = grad_weights_;
    }
    const pixel_loss loss{rays_.target.data(), rays_.share.data(), found.whole_rays, squared_error_.data()};
    check(composite_loss(ex_, found.samples, density, raw.color, loss, blending, field_.gradients(),
                         shared_.scratch));
    check(marchkit::advance_counter(ex_, shared_.step.data()));
    sampler_->learn(weights_);

    shared_.time.enter(part::rest);
    rays_.learn(squared_error_);
    if (config.damping_distance > 0) {
      for_each_live(ex_, {found.points.count, sampler_->capacity()},
                    damp_near_samples{found.samples.t_ends, config.damping_distance, field_.gradients()});
    }
    field_.backward(found.points);
    optimizer_.step(field_.parameter_blocks());
  }

  void upkeep() { sampler_->upkeep(field_); }

  void set_schedule(int step, float rate) {
    optimizer_.set_learning_rate(rate);
    sampler_->set_schedule(step, rate);
  }

  profile<Executor>& time() { return shared_.time; }

  /// Of the last step. Waits for the executor.
  batch_summary last_batch() const {
    batch_summary result;
    for (const float error : squared_error_.to_host()) {
      if (error < 0) continue;
      result.mean_squared_error += error;
      ++result.rays;
    }
    result.mean_squared_error /= std::max(result.rays, 1);
    return result;
  }

  /// A camera's picture, in bands of as many rays as fit. Waits for the executor.
  std::vector<vec3> render(const marchkit::camera& camera) {
    const auto pixels = static_cast<int>(camera.pixels());
    std::vector<vec3> picture(static_cast<size_t>(pixels));
    marchkit::composite_options blending;
    blending.background = shared_.config.background;
    marchkit::composite_outputs output;
    output.color = color_;
    for (int first = 0, count = sampler_->rays(); first < pixels;) {
      count = std::min({count, sampler_->rays(), pixels - first});
      const marchkit::ray_batch rays = rays_.through(camera, first, count);
      const sample_set found = sampler_->sample(rays, field_, false);
      const raw_radiance raw = evaluate(rays, found);
      check(composite(ex_, found.samples, marchkit::from_density(raw.density), raw.color, blending, output,
                      shared_.scratch));

      int32_t whole = 0;
      check(ex_.copy(&whole, found.whole_rays, sizeof(whole)));
      if (whole == 0) throw std::runtime_error("--budget is too small for the samples of one ray");
      const int done = std::min(whole, count);
      check(ex_.copy(picture.data() + first, color_.data(), sizeof(vec3) * done));
      first += done;
      count = done < count ? done : count + count / 4 + 1;
    }
    return picture;
  }

 private:
  std::unique_ptr<sampler<Executor>> make_sampler() {
    if (shared_.config.use_proposals) return std::make_unique<proposal_sampler<Executor>>(shared_);
    return std::make_unique<grid_sampler<Executor>>(shared_, images_.cameras());
  }

  raw_radiance evaluate(const marchkit::ray_batch& rays, const sample_set& found) {
    check(marchkit::sample_points(ex_, rays, found.samples, {{}, directions_}));
    shared_.time.enter(part::rest);
    const raw_radiance raw = field_.forward(found.points, directions_);
    shared_.time.enter(part::marchkit);
    return raw;
  }

  template <class T>
  using array = marchkit::buffer<T, Executor>;

  Executor ex_;
  const album<Executor>& images_;
  context<Executor> shared_;
  std::unique_ptr<sampler<Executor>> sampler_;
  radiance_field<Executor> field_;
  adam<Executor> optimizer_;
  ray_source<Executor> rays_;

  int64_t ray_rows_ = sampler_->rays(), sample_rows_ = sampler_->capacity();
  array<vec3> color_{ex_, ray_rows_}, directions_{ex_, sample_rows_};
  array<float> squared_error_{ex_, ray_rows_};
  array<float> weights_{ex_, sample_rows_}, grad_weights_{ex_, sample_rows_};
};

}  // namespace nerf
