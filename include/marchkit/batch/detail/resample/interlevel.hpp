#pragma once

// The interlevel loss and its gradient. A group takes a ray, and a lane finds a final bin's bound by two
// binary searches.

#include "bin_arguments.hpp"
#include "ray_search.hpp"

namespace marchkit::detail {

/// A bin's bound is proposal_cdf[right] - proposal_cdf[left].
struct interlevel_term {
  int left = 0, right = 0;
  float excess = 0.0f;    ///< max(0, w - bound).
  float relative = 0.0f;  ///< That over w + 1e-7.
};

class interlevel_ray {
 public:
  template <class Inputs>
  MARCHKIT_INLINE interlevel_ray(const Inputs& in, int64_t ray)
      : first_bin(in.layout.bins.offset(static_cast<int>(ray))),
        bins(in.layout.count(static_cast<int>(ray))),
        proposal(in.proposal_edges.layout, ray),
        edges_(ray_rows(in.layout.edges, ray).of(in.edges)),
        cdf_(ray_rows(in.layout.edges, ray).of(in.cdf)),
        keys_(proposal.of(in.proposal_edges.values)),
        key_cdf_(proposal.of(in.proposal_cdf)) {}

  MARCHKIT_INLINE interlevel_term term(int i) const {
    interlevel_term result;
    const float w = cdf_(i + 1) - cdf_(i);
    float excess = w;
    if (proposal.count > 0) {
      const int last = proposal.count - 1;
      result.left = edges_(i) > keys_(last) ? last : greater(key_above(keys_, edges_(i)) - 1, 0);
      result.right = key_above(keys_, edges_(i + 1));
      excess -= key_cdf_(result.right) - key_cdf_(result.left);
    }
    if (is_nan(excess) || excess > 0.0f) {
      result.excess = excess;
      result.relative = excess / (greater(w, 0.0f) + 1e-7f);
    }
    return result;
  }

  int first_bin, bins;
  ray_rows proposal;

 private:
  view<const float> edges_, cdf_, keys_, key_cdf_;
};

template <class Inputs>
struct interlevel_forward : without_shared_memory {
  Inputs in;
  view<float> loss;

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, nothing& /*shared*/, int64_t index) const {
    const interlevel_ray ray(in, index);
    for (int i = group.rank(); i < ray.bins; i += Group::size) {
      const interlevel_term term = ray.term(i);
      loss(ray.first_bin + i) = term.excess * term.relative;
    }
  }
};

/// target[row] += value over rounds of lanes whose rows ascend: a reduction by key, with one writer for each
/// row. The row that is still open is summed in double, since it may take any number of rounds.
class row_adder {
 public:
  MARCHKIT_INLINE explicit row_adder(view<float> target) : target_(target) {}

  template <class Group>
  MARCHKIT_INLINE void add(const Group& group, int row, float value) {
    // Made to ascend, so that even unsorted edges cause no race.
    row = greater(group_inclusive_scan(group, row, maximum{}), open_row_);
    const uint32_t changes = group.ballot(group.shuffle_up(row, 1) != row) | 1u;
    const int lane = group.rank(), run_start = highest_bit(changes & bits_through(lane));
    MARCHKIT_UNROLL
    for (int distance = 1; distance < Group::size; distance *= 2) {
      const float below = group.shuffle_up(value, distance);
      if (lane - distance >= run_start) value += below;
    }
    // Every run but the last is whole now.
    if (group.shuffle(row, 0) != open_row_) close(group);
    const double sum = (row == open_row_ ? open_sum_ : 0.0) + value;
    if (((changes >> lane) & 2u) != 0) target_(row) += static_cast<float>(sum);
    open_row_ = group.shuffle(row, Group::size - 1);
    open_sum_ = group.shuffle(sum, Group::size - 1);
    group.sync();
  }

  /// Call it after the last round too.
  template <class Group>
  MARCHKIT_INLINE void close(const Group& group) const {
    if (group.rank() == 0) target_(open_row_) += static_cast<float>(open_sum_);
    group.sync();
  }

 private:
  view<float> target_;
  int open_row_ = 0;
  double open_sum_ = 0.0;
};

template <class Inputs>
struct interlevel_backward : without_shared_memory {
  Inputs in;
  per_ray<float> grad_loss;  ///< Indexed by bin.
  view<float> grad_proposal_cdf;

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, nothing& /*shared*/, int64_t index) const {
    const interlevel_ray ray(in, index);
    if (ray.proposal.count == 0) return;
    const view<float> grad = ray.proposal.of(grad_proposal_cdf);
    for (int i = group.rank(); i < ray.proposal.count; i += Group::size) grad(i) = 0.0f;
    group.sync();
    row_adder lefts(grad), rights(grad);
    for (int first = 0; first < ray.bins; first += Group::size) {
      const int i = first + group.rank();
      const interlevel_term term = i < ray.bins ? ray.term(i) : interlevel_term{};
      const bool depends = term.left != term.right;
      const float slope = depends ? 2.0f * term.relative * grad_loss[ray.first_bin + i] : 0.0f;
      lefts.add(group, term.left, slope);
      rights.add(group, term.right, -slope);
    }
    lefts.close(group);
    rights.close(group);
  }
};

template <class Executor, class Inputs>
void check_interlevel(arguments<Executor>& check, const Inputs& in) {
  check_bin_layout(check, in.layout);
  check.at_least("edges", in.edges, in.layout.edges.capacity())
      .at_least("cdf", in.cdf, in.layout.edges.capacity());
  check.ascending("edges", in.layout.edges, in.edges);
  check_edges(check, "proposal_edges", in.proposal_edges, in.layout.bins.rays());
  check.at_least("proposal_cdf", in.proposal_cdf, in.proposal_edges.layout.capacity());
}

template <class Inputs, class Executor>
status run_interlevel_backward(const Executor& executor, const interlevel_backward<Inputs>& pass) {
  arguments check(executor);
  check_interlevel(check, pass.in);
  if (pass.grad_loss.is_array())
    check.at_least("grad_loss", pass.grad_loss.array(), pass.in.layout.bins.capacity());
  check.at_least("grad_proposal_cdf", pass.grad_proposal_cdf, pass.in.proposal_edges.layout.capacity());
  MARCHKIT_TRY(check.result());
  return executor.for_each_group(pass.in.layout.bins.rays(), pass);
}

}  // namespace marchkit::detail
