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
        field_(ex, config.field, sampler_->capacity()),
        optimizer_(ex, optimizer_options(config)),
        rays_(ex, sampler_->rays()) {}

  /// Never waits for the executor, and after its first call never allocates, so a graph can capture it.
  void step() {
    const settings& config = shared_.config;
    shared_.time.enter(part::rest);
    const marchkit::ray_batch rays = rays_.draw(images_, shared_.random(0), sampler_->live_rays());
    const sample_set found = sampler_->sample(rays, field_, true);
    marchkit::composite_options blending;
    blending.background = rays_.background;
    shade(rays, found, blending);

    shared_.time.enter(part::rest);
    check(ex_.for_each(rays.size(), pixel_loss{sampler_->live_rays(), found.whole_rays, color_.data(),
                                               rays_.target.data(), config.distortion, grad_color_.data(),
                                               grad_distortion_.data(), squared_error_.data()}));

    shared_.time.enter(part::marchkit);
    marchkit::composite_gradients upstream;
    upstream.color = grad_color_;
    if (config.distortion > 0) {
      check(distortion_loss_backward(ex_, found.samples, weights_, grad_distortion_, grad_weights_,
                                     shared_.scratch));
      upstream.weights = grad_weights_;
    }
    marchkit::sample_gradients<> gradients;
    gradients.source = grad_density_;
    gradients.values = marchkit::interleaved<3>(grad_rgb_);
    check(composite_backward(ex_, found.samples, marchkit::from_density(density_),
                             marchkit::interleaved<3>(rgb_), blending, upstream, gradients, shared_.scratch));
    check(marchkit::advance_counter(ex_, shared_.step.data()));
    sampler_->learn(weights_);

    shared_.time.enter(part::rest);
    if (config.damping_distance > 0) {
      for_each_live(ex_, {found.count, sampler_->capacity()},
                    damp_near_samples{found.samples.t_ends, config.damping_distance, grad_density_.data(),
                                      grad_rgb_.data()});
    }
    field_.backward(positions_, found.count, grad_density_, grad_rgb_);
    optimizer_.step(field_.parameter_blocks());
  }

  void upkeep() { sampler_->upkeep(field_); }

  void set_learning_rate(float rate) {
    optimizer_.set_learning_rate(rate);
    sampler_->set_learning_rate(rate);
  }

  profile<Executor>& time() { return shared_.time; }

  /// Of the last step. Waits for the executor.
  batch_summary last_batch() const {
    batch_summary result;
    for (const float error : squared_error_.to_host()) {
      if (error < 0) break;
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
    for (int first = 0, count = sampler_->rays(); first < pixels;) {
      count = std::min({count, sampler_->rays(), pixels - first});
      const marchkit::ray_batch rays = rays_.through(camera, first, count);
      const sample_set found = sampler_->sample(rays, field_, false);
      shade(rays, found, blending);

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
    return std::make_unique<grid_sampler<Executor>>(shared_, images_.cameras);
  }

  /// From samples to each ray's colour and each sample's weight.
  void shade(const marchkit::ray_batch& rays, const sample_set& found,
             const marchkit::composite_options& blending) {
    shared_.locate(rays, found.samples, positions_, directions_);
    shared_.time.enter(part::rest);
    field_.forward(positions_, directions_, found.count, density_, rgb_);
    shared_.time.enter(part::marchkit);
    marchkit::composite_outputs output;
    output.color = color_;
    output.weights = weights_;
    check(composite(ex_, found.samples, marchkit::from_density(density_), marchkit::interleaved<3>(rgb_),
                    blending, output, shared_.scratch));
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
  array<vec3> color_{ex_, ray_rows_}, grad_color_{ex_, ray_rows_};
  array<float> squared_error_{ex_, ray_rows_}, grad_distortion_{ex_, ray_rows_};
  array<vec3> positions_{ex_, sample_rows_}, directions_{ex_, sample_rows_};
  array<float> density_{ex_, sample_rows_}, grad_density_{ex_, sample_rows_};
  array<float> weights_{ex_, sample_rows_}, grad_weights_{ex_, sample_rows_};
  array<float> rgb_{ex_, 3 * sample_rows_}, grad_rgb_{ex_, 3 * sample_rows_};
};

}  // namespace nerf
