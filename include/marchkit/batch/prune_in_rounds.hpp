#pragma once

/// @file
/// Prunes invisible samples without evaluating those that lie behind a surface.

#include "detail/composite/round_visibility.hpp"
#include "detail/packing/round_packing.hpp"
#include "prune.hpp"

namespace marchkit {

/// The options of `prune_in_rounds()`.
struct round_options {
  /// The least transmittance and alpha of a sample that is kept.
  visibility_options visibility = {};
  /// How many samples round 0 takes from each ray; at least 1.
  int first_samples = 16;
  /// Each later round takes this many times as many; at least 1.
  int growth = 2;
  /// How many rounds there are; at least 1. The last takes all the rest.
  int rounds = 4;
};

/// The samples whose density one round of `prune_in_rounds()` needs. Its arrays and its count are in the
/// executor's memory.
struct pruning_round {
  /// Which round this is, from 0.
  int index = 0;
  /// The round's samples, packed by the same rays as the input. Their capacity is the most that this round
  /// can have, and no more than the input's.
  intervals samples;
  /// [samples] Each one's ray.
  view<const int32_t> ray_indices;
  /// [samples] Each one's row in the input.
  view<const int32_t> source_indices;
  /// How many there are, which is their last offset.
  const int32_t* live_count = nullptr;
};

/// Returns the bytes of scratch for `prune_in_rounds()`: about 17 a sample, plus the more of
/// `prune_scratch_bytes(layout)` and `march_scratch_bytes(layout.rays())`.
constexpr int64_t prune_in_rounds_scratch_bytes(const segments& layout) {
  return detail::round_arrays::scratch_bytes(layout) +
         detail::greater(prune_scratch_bytes(layout), march_scratch_bytes(layout.rays()));
}

/// Keeps the visible samples, asking for their densities in rounds from front to back. It asks for no more on
/// a ray that has become opaque.
///
/// The result is that of `prune_invisible()`, but for rounding at the threshold, as long as no density is
/// negative and no alpha is outside [0, 1]. Nothing waits, and the launches do not depend on the data, so a
/// graph can capture it all.
///
/// @param samples An `intervals`, a `packed_samples` or a `sample_buffer`.
/// @param evaluate Called on the host for each round, as `status evaluate(const pruning_round&)`. It must
///   queue work on the executor that writes row `i` of the array behind `source` for the round's sample `i`.
///   It must not use this call's scratch. If it returns a failure, this call stops and returns that.
/// @param source [samples] `from_density(array)` or `from_alpha(array)`, of the array that `evaluate` fills.
/// @param options The thresholds, and the sizes of the rounds.
/// @param output A `packed_samples` or a `sample_buffer`, as for `prune()`.
/// @param source_indices [output's capacity] Receives each kept sample's row in the input. It may be `{}`.
///
/// The scratch is `prune_in_rounds_scratch_bytes(samples)`. No output may overlap an input. `evaluate` is
/// also called for a round that has no samples. No rays give the single offset 0.
template <class Executor, class Samples = intervals, class Evaluate, class Source,
          class Output = packed_samples>
status prune_in_rounds(const Executor& executor, const Samples& samples, Evaluate&& evaluate,
                       const Source& source, const round_options& options, Output&& output,
                       span<detail::output_index<Output>> source_indices, const scratch_view& scratch) {
  static_assert(std::is_invocable_r_v<status, Evaluate&, const pruning_round&>,
                "marchkit: evaluate must take a const pruning_round& and return a status.");
  using index = detail::output_index<Output>;
  detail::pruning<Executor, index> task{samples, detail::ray_indices_of<index>(samples),
                                        detail::writable_samples(output), source_indices};
  detail::arguments check(executor);
  detail::check_visibility(check, task.input, source, options.visibility);
  check.require(options.first_samples >= 1, "options.first_samples", "must be at least 1")
      .require(options.growth >= 1, "options.growth", "must be at least 1")
      .require(options.rounds >= 1, "options.rounds", "must be at least 1");
  MARCHKIT_TRY(task.prepare(check, scratch, prune_in_rounds_scratch_bytes(task.input.layout)));
  detail::round_arrays arrays(task.input, task.arena);
  MARCHKIT_TRY(arrays.start(executor));
  for (int64_t round = 0, width = options.first_samples; round < options.rounds; ++round) {
    MARCHKIT_TRY(
        arrays.pack_round(executor, round + 1 < options.rounds ? width : limits::samples, task.arena));
    const intervals chosen = arrays.samples();
    MARCHKIT_TRY(evaluate(pruning_round{static_cast<int>(round), chosen, arrays.ray_indices(),
                                        arrays.source_indices(), arrays.live_count()}));
    MARCHKIT_TRY(detail::judge_round(executor, chosen, source, options.visibility, arrays.verdicts(),
                                     task.arena.rest()));
    width = detail::lesser(width * options.growth, limits::samples);
  }
  return task.run(executor, arrays.visible());
}

}  // namespace marchkit
