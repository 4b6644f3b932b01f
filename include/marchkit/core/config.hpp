#pragma once

/// @file
/// Compiler annotations and fixed-width integers. NVRTC has no standard headers, so the headers of core/,
/// ray/ and group/ take both from here.

#if !defined(__CUDACC_RTC__)
#include <cstddef>
#include <cstdint>
#endif

#if defined(__CUDACC__)
/// Marks a functor's call operator so that either executor can run it. It is `__host__ __device__` for a CUDA
/// compiler, and empty for any other.
#define MARCHKIT_HOST_DEVICE __host__ __device__
#else
#define MARCHKIT_HOST_DEVICE
#endif

#if defined(__CUDA_ARCH__)
#define MARCHKIT_INLINE __host__ __device__ __forceinline__
#define MARCHKIT_UNROLL _Pragma("unroll")
#define MARCHKIT_NO_UNROLL _Pragma("unroll 1")
#else
/// Marks an inline function that both host and device code may call. Device code always inlines it.
#define MARCHKIT_INLINE MARCHKIT_HOST_DEVICE inline
/// Unrolls the loop that follows in device code. It is empty in host code.
#define MARCHKIT_UNROLL
/// Keeps device code from unrolling the loop that follows. It is empty in host code.
#define MARCHKIT_NO_UNROLL
#endif

namespace marchkit {

#if defined(__CUDACC_RTC__)
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using int32_t = int;
using uint32_t = unsigned int;
using int64_t = long long;
using uint64_t = unsigned long long;
using size_t = decltype(sizeof(0));
#else
using std::int32_t;
using std::int64_t;
using std::size_t;
using std::uint16_t;
using std::uint32_t;
using std::uint64_t;
using std::uint8_t;
#endif

}  // namespace marchkit
