#pragma once

// The backward pass of the fused render, with a group for each ray in turn and no stored samples.
//
// Let g[i] be the loss's slope in the weight w[i], and S[i] the sum of w g behind sample i, with the
// background as a last sample. The slope in density is width[i] (T[i + 1] g[i] - S[i]). So the group marches
// forward and keeps a few numbers for each sample in shared memory, and then sums them backward.
//
// A longer ray than that memory holds is taken in chunks, from the last to the first, by binary
// checkpointing: the start of chunk c is kept in the slot of c's lowest bit, and what is missing is marched
// again. That takes n log n work for n chunks, and a slot for each bit.
//
// Invariant: nothing is found by subtracting sums, so what lies behind a nearly opaque sample keeps its
// precision.

#include "../../background.hpp"
#include "sample_field.hpp"
#include "team_marcher.hpp"

namespace marchkit::detail {

template <class Grid, class Field, class Backward, class Gradients, int Lanes>
struct render_gradient {
  static constexpr int channels = field_result<Field>::channels;
  static constexpr int resident_warps = channels <= 4 ? 16 : 8;
  static constexpr int chunk_samples = 256, slots = 15;
  static_assert((chunk_samples - Lanes) << slots > limits::steps_per_ray);

  team_marcher<Grid, lane_teams<Lanes>> marcher;
  Field field;
  Backward backward;
  float thickest;  ///< The optical depth of the early stop.
  background_color background;
  Gradients upstream;

  struct alignas(16) kept_sample {
    int k;
    float weight;
    float own_slope;      ///< T[i + 1] g[i].
    float weighed_slope;  ///< w[i] g[i].
  };
  struct checkpoint {
    team_cursor at;
    double thickness;  ///< A float would drift over a long ray.
  };

  template <int Size>
  struct shared {
    kept_sample chunk[chunk_samples];
    checkpoint starts[slots];
    queued_ray queue[Size];
  };

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, shared<Group::size>& memory, int64_t task) const {
    const int rays =
        marcher.fill_queue(group, static_cast<int>(task), thickest >= 0.0f, memory.queue).queue_length;
    MARCHKIT_NO_UNROLL
    for (int place = 0; place < rays; ++place) follow(group, memory, memory.queue[place]);
  }

 private:
  struct ray_slopes {
    float color[channels] = {};
    float depth = 0.0f;
    float through = 0.0f;  ///< In the light that passes the whole ray.
  };

  template <class Group>
  MARCHKIT_INLINE void follow(const Group& group, shared<Group::size>& memory,
                              const queued_ray queued) const {
    const ray_slopes slopes = slopes_of(queued.ray);
    const checkpoint first{{queued.steps.k_begin}, 0.0};
    checkpoint now = first;
    double behind = 0.0;
    // `wanted` is the chunk to hand back next. It is -1 until the ray's end has been found.
    for (int chunk = 0, wanted = -1;;) {
      if (chunk > 0 && group.rank() == 0) memory.starts[lowest_bit(static_cast<uint32_t>(chunk))] = now;
      const int kept = march_chunk(group, memory.chunk, queued, slopes, now);
      group.sync();
      if (wanted < 0 && now.at.k >= queued.steps.k_end) {
        wanted = chunk;
        behind = weigh(decay(static_cast<float>(now.thickness)), slopes.through);
      }
      if (chunk++ != wanted) continue;
      hand_back_chunk(group, memory.chunk, kept, queued, slopes, behind);
      if (wanted == 0) break;
      chunk = wanted & (wanted - 1);
      --wanted;
      now = chunk > 0 ? memory.starts[lowest_bit(static_cast<uint32_t>(chunk))] : first;
      group.sync();
    }
    group.sync();
  }

  /// Marches until the chunk has no room for another round, and says how many samples it kept.
  template <class Group>
  MARCHKIT_INLINE int march_chunk(const Group& group, kept_sample* chunk, const queued_ray& queued,
                                  const ray_slopes& slopes, checkpoint& now) const {
    const auto& grid = grid_for(marcher.task.grid, queued.ray);
    const auto before = static_cast<float>(now.thickness);
    float seen = 0.0f;
    int kept = 0;
    const auto keep = [&](const team_step& own) {
      field_result<Field> value;
      float thickness = 0.0f;
      if (own.present) {
        value = evaluate_field(field, own.step, queued.ray);
        thickness = optical_depth(value.density, own.step.t_start, own.step.t_end);
      }
      const float in_chunk = seen + group_exclusive_scan(group, thickness), in_front = before + in_chunk;
      const bool counts = own.present && !(in_front > thickest);
      const uint32_t counted = group.ballot(counts);
      if (counts) {
        float slope = weigh(slopes.depth, lattice::between(own.step.t_start, own.step.t_end));
        MARCHKIT_UNROLL
        for (int c = 0; c < channels; ++c) slope = add_weighed(slopes.color[c], value.values[c], slope);
        const attenuation light = light_of(thickness);
        const float reaching = decay(in_front), weight = reaching * light.opacity;
        chunk[kept + count_bits(counted & bits_below(group.rank()))] = {
            own.k, weight, weigh(reaching * light.transmittance, slope), weigh(weight, slope)};
      }
      kept += count_bits(counted);
      seen = group.shuffle(counts ? in_chunk + thickness : seen, greater(highest_bit(counted), 0));
      if (before + seen > thickest) now.at.k = queued.steps.k_end;
    };
    MARCHKIT_NO_UNROLL
    while (now.at.k < queued.steps.k_end && kept <= chunk_samples - Group::size)
      marcher.take_round(group, queued, grid, now.at, keep);
    now.thickness += seen;
    return kept;
  }

  /// The lanes take the samples in reverse, so that a scan over them sums what lies behind each.
  template <class Group>
  MARCHKIT_INLINE void hand_back_chunk(const Group& group, const kept_sample* chunk, int kept,
                                       const queued_ray& queued, const ray_slopes& slopes,
                                       double& behind) const {
    const auto behind_chunk = static_cast<float>(behind);
    float in_chunk = 0.0f;
    MARCHKIT_NO_UNROLL
    for (int end = kept; end > 0; end -= Group::size) {
      const int i = end - 1 - group.rank();
      const kept_sample own = i >= 0 ? chunk[i] : kept_sample{};
      const float later = in_chunk + group_exclusive_scan(group, own.weighed_slope);
      in_chunk = group.shuffle(later + own.weighed_slope, Group::size - 1);
      if (i < 0) continue;
      const sample step = queued.steps.sample_at(marcher.task.steps(), own.k);
      field_values<channels> gradient{step.width() * (own.own_slope - (later + behind_chunk))};
      MARCHKIT_UNROLL
      for (int c = 0; c < channels; ++c) gradient.values[c] = weigh(own.weight, slopes.color[c]);
      hand_back<field_gradient<Field>>(backward, step, queued.ray, gradient);
    }
    behind += in_chunk;
  }

  MARCHKIT_INLINE ray_slopes slopes_of(int ray) const {
    ray_slopes slopes;
    if (upstream.depth.present()) slopes.depth = upstream.depth(ray);
    if (upstream.opacity.present()) slopes.through = -upstream.opacity(ray);
    if (!upstream.color.present()) return slopes;
    MARCHKIT_UNROLL
    for (int c = 0; c < channels; ++c) {
      slopes.color[c] = upstream.color(ray, c);
      slopes.through = add_weighed(slopes.color[c], background(ray, c), slopes.through);
    }
    return slopes;
  }
};

/// The arguments have been checked.
template <class Executor, class Grid, class Field, class Backward, class Options, class Gradients>
status launch_render_gradient(const Executor& executor, const ray_batch& rays, const Grid& grid,
                              const Field& field, const Backward& backward, const Options& options,
                              const Gradients& upstream) {
  constexpr int lanes = Executor::group_size;
  const ray_deal deal(rays.size(), rays_per_task(rays.size(), lanes), lanes);
  return with_marching_task(rays, grid, options.march, [&](const auto& task) {
    using kernel = render_gradient<decltype(task.grid), Field, Backward, Gradients, lanes>;
    return executor.for_each_group(deal.tasks, kernel{{task, {}, deal},
                                                      field,
                                                      backward,
                                                      thickest_ray(options.early_stop_eps),
                                                      options.background,
                                                      upstream});
  });
}

}  // namespace marchkit::detail
