// What the model needs of a way to place samples along rays.
#pragma once

#include "examples/train_nerf/field/adam.hpp"
#include "examples/train_nerf/field/radiance_field.hpp"
#include "examples/train_nerf/profile.hpp"
#include "examples/train_nerf/settings.hpp"

namespace nerf {

using marchkit::check;

/// Training steps from one upkeep to the next.
inline constexpr int upkeep_interval = 16;

inline adam_options optimizer_options(const settings& config) {
  adam_options result;
  result.weight_decay = config.weight_decay;
  return result;
}

/// What the model shares with its sampler.
template <class Executor>
struct context {
  Executor ex;
  settings config;
  marchkit::workspace<Executor> scratch;
  marchkit::buffer<uint64_t, Executor> step;  ///< On the device, so that a replayed graph draws afresh.
  profile<Executor> time;

  context(const Executor& executor, const settings& chosen)
      : ex(executor),
        config(chosen),
        scratch(executor),
        step(executor, std::vector<uint64_t>{0}),
        time(executor) {}

  /// The draws of this step for one purpose, numbered below 16.
  marchkit::random_stream random(uint64_t purpose) const {
    marchkit::random_stream stream;
    stream.seed = 16 * config.seed + purpose;
    stream.device_counter = step.data();
    return stream;
  }
};

/// Pointers are into the executor's memory.
struct sample_set {
  marchkit::intervals samples;
  point_list points;
  const int32_t* whole_rays;  ///< The leading rays whose samples all fitted. The rest have none.
};

/// Nothing here waits for the executor.
template <class Executor>
class sampler {
 public:
  sampler() = default;
  sampler(const sampler&) = delete;
  sampler& operator=(const sampler&) = delete;
  virtual ~sampler() = default;

  /// The size of every batch of rays, and the most samples that it gets.
  virtual int rays() const = 0;
  virtual int capacity() const = 0;
  /// The most points that those samples are chosen from.
  virtual int slots() const { return capacity(); }
  /// How many of them the next training step should use.
  virtual const int32_t* live_rays() const = 0;

  virtual sample_set sample(marchkit::ray_batch rays, radiance_field<Executor>& field, bool training) = 0;
  /// After a training step's sample(). The proposal sampler needs the weight that each sample turned out to
  /// have.
  virtual void learn(span<const float> weights) = 0;

  virtual void upkeep(radiance_field<Executor>& /*field*/) {}
  virtual void set_schedule(int /*step*/, float /*learning_rate*/) {}
};

}  // namespace nerf
