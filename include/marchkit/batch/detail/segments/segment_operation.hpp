#pragma once

// Everything that runs along packed rays is an operation for one engine (segment_engine.hpp), which scans
// forward and backward at once. An operation derives from segment_operation and overrides what it uses:
//
//   items                              samples per lane in a tile: 4 or 8
//   most_slices                        more cost more searches, but keep what is read twice in the cache
//   fewest_second_groups               how wide the second launch is, at least
//   ray_items                          for ray_sweep.hpp: samples per lane in a tile, or 0 not to use it
//   all_tight()                        whether every array of samples is tight, as that sweep needs
//   ray_warps                          that sweep's resident warps
//   fewest_scouts, groups_after_rays   its slices, and the width of its second launch. Fewer are placed
//                                      sooner, and take longer over a long ray
//   forward, backward                  the monoid of each direction
//   load(group, shared, tile)          reads the tile's inputs into a value `data`; by default none
//   load_forward(group, shared, tile)  the same, where only forward_term() follows
//   forward_term(data, j)              what sample j adds, going forward
//   backward_term(data, j)             and going backward
//   store(group, shared, tile, data, before, after)
//                                      before[j] and after[j] combine the terms on either side of sample j
//                                      on its ray
//   finish(ray, total)                 called by one lane with a ray's forward terms combined
//   finish_empty(group, ray, lanes)    called by all lanes, for rays ray + i with bit i set
//   prepare(shared, place, ray)        called by one lane before a ray's tiles, with its place in the run,
//                                      which is tile.rays[j] - tile.first_ray and below most_prepared_rays
//   loop_over(ray, begin, end)         optional: all of a ray's work in a plain loop, which a lone lane
//                                      runs in place of the sweep
//   loop_along(sweeper, run, carry)    optional: what ray_sweeper::sweep() does, in a cheaper way
//   needs_rays                         whether load() or store() reads tile.rays
//   zeros_are_neutral                  whether zero inputs give each monoid's identity, which saves masking
//   splits_long_rays                   whether different groups may each take a piece of one ray
//
// The engine calls whichever of store(), finish(), finish_empty(), prepare(), loop_over() and loop_along()
// the operation defines.
//
// Guarding every product against zero times infinity costs up to a tenth of the time. So an operation may
// derive from a careful one, name it as `careful`, and override some of the above with plain products. The
// engine sweeps whole rays with the plain one first, and again with the careful one only if a result is not
// finite. Its finish() says so by returning true or, if it has none, its store(). Such an operation must not
// write over its input.

#include "../../../exec/executor.hpp"
#include "tile_scan.hpp"

namespace marchkit::detail {

inline constexpr int most_prepared_rays = 64;

struct segment_operation : without_shared_memory {
  static constexpr int items = 4;
  static constexpr int resident_warps = 32;
  static constexpr int ray_items = 0, ray_warps = 32, fewest_scouts = 256, groups_after_rays = 1024;
  static constexpr int most_slices = 16384, fewest_second_groups = 1;
  static constexpr bool needs_rays = false, splits_long_rays = true, zeros_are_neutral = false;
  /// A member function hides these, which is how it is noticed even if it is a template.
  static constexpr nothing store = {}, finish = {}, finish_empty = {}, prepare = {}, loop_over = {},
                           loop_along = {};

  no_scan forward = {}, backward = {};

  template <class Group>
  MARCHKIT_INLINE nothing load(const Group& /*group*/, nothing& /*shared*/, const tile<items>& /*at*/) const {
    return {};
  }
};

template <class Address>
using if_absent = enable_if<is_same<Address, const nothing*>>;

template <class Operation, class = int>
inline constexpr bool stores = true;
template <class Operation>
inline constexpr bool stores<Operation, if_absent<decltype(&Operation::store)>> = false;

template <class Operation, class = int>
inline constexpr bool finishes = true;
template <class Operation>
inline constexpr bool finishes<Operation, if_absent<decltype(&Operation::finish)>> = false;

template <class Operation, class = int>
inline constexpr bool finishes_empty_rays = true;
template <class Operation>
inline constexpr bool finishes_empty_rays<Operation, if_absent<decltype(&Operation::finish_empty)>> = false;

template <class Operation, class = int>
inline constexpr bool prepares_rays = true;
template <class Operation>
inline constexpr bool prepares_rays<Operation, if_absent<decltype(&Operation::prepare)>> = false;

template <class Operation, class = int>
inline constexpr bool has_loop = true;
template <class Operation>
inline constexpr bool has_loop<Operation, if_absent<decltype(&Operation::loop_over)>> = false;

template <class Operation, class = int>
inline constexpr bool has_ray_loop = true;
template <class Operation>
inline constexpr bool has_ray_loop<Operation, if_absent<decltype(&Operation::loop_along)>> = false;

template <class Operation, class = void>
struct careful_version {
  using type = Operation;
};
template <class Operation>
struct careful_version<Operation, void_t<typename Operation::careful>> {
  using type = typename Operation::careful;
};
template <class Operation>
using careful_of = typename careful_version<Operation>::type;
template <class Operation>
inline constexpr bool is_plain = !is_same<Operation, careful_of<Operation>>;

/// The two kinds of product, for code that both versions of an operation share.
struct careful_products {
  MARCHKIT_INLINE static float times(float weight, float x) { return weigh(weight, x); }
  MARCHKIT_INLINE static float add(float weight, float x, float sum) { return add_weighed(weight, x, sum); }
};
struct plain_products {
  MARCHKIT_INLINE static float times(float weight, float x) { return weight * x; }
  MARCHKIT_INLINE static float add(float weight, float x, float sum) { return add_product(weight, x, sum); }
};

template <class Operation>
using forward_value = typename decltype(Operation::forward)::value_type;
template <class Operation>
using backward_value = typename decltype(Operation::backward)::value_type;

template <class Operation>
inline constexpr bool scans_forward = !is_same<forward_value<Operation>, nothing>;
template <class Operation>
inline constexpr bool scans_backward = !is_same<backward_value<Operation>, nothing>;

}  // namespace marchkit::detail
