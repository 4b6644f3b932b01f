#pragma once

/// @file
/// Makes the calls of batch/sort_samples.hpp work on the GPU. It sorts with CUB's radix sort, which a graph
/// can capture. No other header includes it, since CUB takes seconds to compile.

// Older CUB draws these warnings wherever its folder is not a system one.
#if defined(__GNUC__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
#endif
#include <cub/device/device_radix_sort.cuh>
#if defined(__GNUC__)
#pragma GCC diagnostic pop
#endif

#include "../batch/sort_samples.hpp"
#include "../exec/gpu.cuh"

namespace marchkit::detail {

template <class Tag>
status sort_keyed_rows(const tagged_gpu<Tag>& executor, sort_arrays& arrays) {
  cub::DoubleBuffer<uint64_t> keys(arrays.keys, arrays.spare_keys);
  cub::DoubleBuffer<int32_t> rows(arrays.rows, arrays.spare_rows);
  void* memory = nullptr;
  size_t bytes = 0;
  const auto sort = [&] {
    return cuda_status(cub::DeviceRadixSort::SortPairs(memory, bytes, keys, rows, arrays.count, 0,
                                                       arrays.key_bits, named_stream(executor)),
                       "cub::DeviceRadixSort");
  };
  MARCHKIT_TRY(sort());  // With no memory, it only says how much it needs.
  MARCHKIT_TRY(arrays.workspace.acquire(static_cast<int64_t>(bytes), &memory));
  MARCHKIT_TRY(sort());
  arrays.keys = keys.Current();
  arrays.rows = rows.Current();
  return {};
}

}  // namespace marchkit::detail
