#pragma once

/// @file
/// The scratch sizes that the calls of several headers share.

#include "detail/packing/ray_packer.hpp"
#include "detail/segments/slicing.hpp"
#include "scratch.hpp"

namespace marchkit {

/// Returns the bytes of scratch for every call that marches rays, or packs them by their counts. That is 128
/// a ray, plus at most 8 MiB and 8 KiB. It also serves any smaller batch.
constexpr int64_t march_scratch_bytes(int64_t rays) {
  // Small batches get extra room, for their long rays.
  return 128 * rays + detail::lesser<int64_t>(1024 * rays, 8 << 20) + 8192;
}

/// Returns the bytes of scratch for every call that scans, reduces or composites along rays. That is at most
/// 2.4 MB, and none if `layout.longest_ray()` is at most 2,048.
///
/// @param layout The call's layout. The result also serves any layout whose `rays()`, `capacity()` and
///   `longest_ray()` are no larger.
/// @param value_bytes The size of a value, for a scan or reduction of a type larger than 16 bytes.
constexpr int64_t segment_scratch_bytes(const segments& layout, int64_t value_bytes = 0) {
  return detail::piece_scratch_bytes(layout, value_bytes);
}

/// Returns the bytes of scratch for the calls that fill a `bin_offsets` for this many rays.
constexpr int64_t bin_offsets_scratch_bytes(int64_t rays) { return detail::ray_packer::scratch_bytes(rays); }

}  // namespace marchkit
