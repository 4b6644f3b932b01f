#pragma once

#include "detail/composite/round_visibility.hpp"
#include "detail/packing/round_packing.hpp"
#include "prune.hpp"

namespace marchkit {

struct round_options {
  visibility_options visibility = {};
  /// Round 0 takes each ray's first samples, and each later round `growth` times as many as the one before.
  /// The last takes all that are left.
  int first_samples = 16, growth = 2, rounds = 4;
};

/// The samples whose density a round needs, packed by the same rays. All of it is in the executor's memory.
struct pruning_round {
  int index = 0;
  /// Their capacity is the most that this round can have, and no more than the input's.
  intervals samples;
  view<const int32_t> ray_indices;
  view<const int32_t> source_indices;   ///< Each one's row in the input.
  const int32_t* live_count = nullptr;  ///< Their last offset.
};

/// The scratch of prune_in_rounds(): about 18 bytes a sample.
constexpr int64_t prune_in_rounds_scratch_bytes(const segments& layout) {
  return detail::round_arrays::scratch_bytes(layout) +
         detail::greater(prune_scratch_bytes(layout), march_scratch_bytes(layout.rays()));
}

/// As prune_invisible(), but it asks for densities from front to back, and for no more on a ray that has
/// become opaque.
///
/// For each round it calls `status evaluate(const pruning_round&)` on the host. That must queue, on the
/// executor, work which writes row i of the array behind `source` for the round's sample i. It must not use
/// this call's scratch. Nothing waits, and the launches do not depend on the data, so a graph can capture it
/// all. The result is prune_invisible()'s, but for rounding at the threshold, as long as no density is
/// negative and no alpha outside [0, 1].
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
