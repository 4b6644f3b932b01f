#pragma once

// Everything that runs along packed rays is an operation for one engine (segment_engine.hpp), which scans
// forward and backward at once. An operation derives from segment_operation and overrides what it uses:
//
//   items                              samples per lane in a tile: 4 or 8
//   most_slices                        more cost more searches, but keep what is read twice in the cache
//   forward, backward                  the monoid of each direction
//   load(group, shared, tile)          reads the tile's inputs into a value `data`
//   load_forward(group, shared, tile)  the same, where only forward_term() follows
//   forward_term(data, j)              what sample j adds, going forward
//   backward_term(data, j)             and going backward
//   store(group, shared, tile, data, before, after)
//                                      if `stores`; before[j] and after[j] combine the terms on either side
//                                      of sample j on its ray
//   finish(ray, total)                 if `finishes`; called by one lane with a ray's forward terms combined
//   finish_empty(group, ray, lanes)    if `finishes_empty_rays`; called by all lanes, for rays ray + i with
//                                      bit i set
//   prepare(shared, place, ray)        if `prepares_rays`; called by one lane before a ray's tiles, with its
//                                      place in the run, which is tile.rays[j] - tile.first_ray and below
//                                      most_prepared_rays
//   needs_rays                         whether load() or store() reads tile.rays
//   zeros_are_neutral                  whether zero inputs give each monoid's identity, which saves masking
//   splits_long_rays                   whether different groups may each take a piece of one ray

#include "../../../exec/executor.hpp"
#include "tile_scan.hpp"

namespace marchkit::detail {

inline constexpr int most_prepared_rays = 64;

struct segment_operation : without_shared_memory {
  static constexpr int items = 4;
  static constexpr int resident_warps = 32;
  static constexpr int most_slices = 16384;
  static constexpr bool stores = false, finishes = false, finishes_empty_rays = false;
  static constexpr bool needs_rays = false, prepares_rays = false, splits_long_rays = true;
  static constexpr bool zeros_are_neutral = false;

  no_scan forward = {}, backward = {};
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
