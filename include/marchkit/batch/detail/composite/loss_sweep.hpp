#pragma once

// Compositing, a loss and the backward pass, with a group for each ray.
//
// The group scans the ray's tiles forward, and leaves the light that enters tile i in lane i. One lane then
// calls the loss, and the group goes back from the last tile, which is still in its registers. Most rays have
// only that one.
//
// Invariant: as in ray_sweep.hpp, a ray is swept here exactly if no scout takes it.

#include "composite_gradient.hpp"

namespace marchkit::detail {

/// Compositing whose result goes to the loss. `this->out` holds each ray's gradient, for the backward pass.
template <class Composite, class Loss, class Result>
struct loss_composite : Composite {
  static constexpr nothing store = {};

  Loss loss;

  MARCHKIT_INLINE Result gradient_of(int ray, const typename Composite::sums& total) const {
    Result found;
    found.opacity = total.light.opacity;
    found.depth = total.depth;
    MARCHKIT_UNROLL
    for (int c = 0; c < Composite::carried; ++c)
      found.color[c] = add_weighed(total.light.transmittance, this->background(ray, c), total.color[c]);
    return loss(ray, found);
  }

  MARCHKIT_INLINE void finish(int ray, const typename Composite::sums& total) const {
    const Result gradient = gradient_of(ray, total);
    if (this->layout.count(ray) == 0) return;
    this->out.opacity(ray) = gradient.opacity;
    this->out.depth(ray) = gradient.depth;
    MARCHKIT_UNROLL
    for (int c = 0; c < Composite::carried; ++c) this->out.color(ray, c) = gradient.color[c];
  }
};

template <class Forward, class Backward>
struct loss_sweep {
  static constexpr int resident_warps = Backward::ray_warps, items = Backward::ray_items;

  ray_sweep<Forward> ahead;
  ray_sweep<Backward> back;

  template <int Lanes>
  struct shared {
    ray_memory<Forward, Lanes> ahead;
    ray_memory<Backward, Lanes> back;
  };

  int64_t groups() const {
    return ahead.scouts + (divide_up<int64_t>(ahead.cut.rays(), 32) << ahead.turn_bits);
  }

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, shared<Group::size>& memory, int64_t task) const {
    const int64_t index = task - ahead.scouts;
    if (index < 0) {
      ahead.scout(group, memory.ahead, static_cast<int>(task));
      return;
    }
    const int live_end = ahead.cut.layout.live_samples();
    const ray_sweeper<Forward, Group> forward{ahead.given, group, memory.ahead, live_end};
    const ray_sweeper<Backward, Group> backward{back.given, group, memory.back, live_end};
    // Neighbouring groups share a bunch, so that the sectors between its rays are read once.
    const auto turn = static_cast<int>(index & bits_below(ahead.turn_bits));
    ahead.take_turn(forward, static_cast<int>(index >> ahead.turn_bits), turn, [&](const ray_run& ray) {
      if (ray.end - ray.begin <= longest_unsplit_ray) return sweep_short_ray(forward, backward, ray);
      ahead.sweep_ray(forward, ray);
      back.sweep_ray(backward, ray);
    });
  }

 private:
  template <class Group>
  MARCHKIT_INLINE void sweep_short_ray(const ray_sweeper<Forward, Group>& forward,
                                       const ray_sweeper<Backward, Group>& backward,
                                       const ray_run& ray) const {
    const Group& group = forward.group;
    const Backward& op = backward.op;
    const int tiles = backward.tiles_of(ray);
    tile<items> at;
    typename Backward::template data<items> d;
    typename Backward::template colors<items> colors;
    forward_value<Backward> dimmed = {}, checkpoint = {}, before[items];
    const auto scan_forward = [&](int index) {
      at = backward.tile_at(ray, index);
      d = op.load_opacity(at);
      colors = op.load_colors(at);
      backward.scan_forward(at, d, dimmed, before);
    };

    typename Forward::sums own;
    int index = 0;
    MARCHKIT_NO_UNROLL
    do {
      if (group.rank() == index) checkpoint = dimmed;
      scan_forward(index);
      MARCHKIT_UNROLL
      for (int j = 0; j < items; ++j) {
        const float weight = at.has(j) ? transmittance_of(before[j]) * d.opacity.light(j).opacity : 0.0f;
        Forward::add_sample(own, weight, d.opacity, colors, j);
      }
    } while (++index < tiles);
    Forward::gather_lanes(group, own, light_of(dimmed));

    group.sync();
    if (group.rank() == 0)
      op.prepare_from(backward.memory.own, 0, ray.first_ray, forward.op.gradient_of(ray.first_ray, own));
    group.sync();

    backward_value<Backward> behind = {}, after[items];
    MARCHKIT_NO_UNROLL
    for (--index;; scan_forward(index)) {
      op.find_slopes(backward.memory.own, at, colors, d);
      backward.scan_backward(at, d, behind, after);
      op.store(group, backward.memory.own, at, d, before, after);
      if (--index < 0) break;
      dimmed = group.shuffle(checkpoint, index);
    }
  }
};

/// Summarises, for another operation, the pieces that scouts have found.
template <class Operation>
struct piece_summaries : long_pieces<Operation> {
  static constexpr int resident_warps = 16;
  template <int Lanes>
  using shared = ray_memory<Operation, Lanes>;

  int groups;

  MARCHKIT_INLINE bool is_brief() const { return true; }

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, shared<Group::size>& memory, int64_t task) const {
    MARCHKIT_NO_UNROLL
    for (uint32_t turns = this->slices_with_pieces(group, static_cast<int>(task), groups); turns != 0;
         turns &= turns - 1) {
      const ray_sweeper<Operation, Group> sweeper{this->given, group, memory,
                                                  this->cut.layout.live_samples()};
      const int index = static_cast<int>(task) + lowest_bit(turns) * groups;
      this->summarise_pieces(sweeper, this->pieces[index], this->cut.at(index, sweeper.live_end));
    }
  }
};

}  // namespace marchkit::detail
