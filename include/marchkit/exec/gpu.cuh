#pragma once

/// @file
/// The executor that queues algorithms on a CUDA stream.

#if !defined(__CUDACC__)
#error "marchkit: the GPU executor needs a CUDA compiler, so include <marchkit/marchkit.hpp> in a C++ file."
#endif

#include <cuda_runtime.h>

#include "../group/group.hpp"
#include "executor.hpp"

#if defined(__CUDA_ARCH_LIST__)
#define MARCHKIT_DETAIL_ARCHITECTURES __CUDA_ARCH_LIST__
#else
#define MARCHKIT_DETAIL_ARCHITECTURES
#endif

#if defined(CUDA_API_PER_THREAD_DEFAULT_STREAM)
#define MARCHKIT_DETAIL_PER_THREAD true
#else
#define MARCHKIT_DETAIL_PER_THREAD false
#endif

namespace marchkit {

/// How a `gpu` executor launches kernels, and where its owners take their memory from. By default that is
/// `cudaMalloc`.
struct gpu_options {
  /// From sm_90 on, lets each kernel be placed while the one before it still runs, which shortens the gaps
  /// between them. A captured graph then has programmatic edges. Turn it off for code that reads or edits
  /// that graph without edge data, where CUDA would return `cudaErrorLossyQuery`. Results are the same either
  /// way.
  bool early_launch = true;
  /// Has the owners allocate and free in the stream's order, which waits for nothing. The stream must outlive
  /// them.
  bool stream_ordered_memory = false;
  /// The pool for stream-ordered memory, in place of the device's current one. Setting it turns stream order
  /// on.
  cudaMemPool_t pool = nullptr;
  /// Has the owners take memory from your own allocator. It cannot be combined with stream-ordered memory.
  marchkit::allocator* allocator = nullptr;
};

/// Turns the result of a CUDA call into a status, to return or to throw. `step` names the call in the
/// message, and must outlive the status, as a string literal does.
inline status cuda_status(cudaError_t error, const char* step) {
  if (error == cudaSuccess) return {};
  const error_code code = error == cudaErrorMemoryAllocation ? error_code::out_of_memory : error_code::cuda;
  return {code, step, cudaGetErrorString(error), -1, -1, static_cast<int>(error)};
}

namespace detail {

using marchkit::cuda_status;

/// Tags the executor with what its file was compiled for. Otherwise the linker would merge the inline
/// functions of files that were built for different GPUs, or that mean different streams by the default one.
template <int Toolkit, bool PerThreadStream, int... Architectures>
struct build_tag {
  static constexpr bool per_thread_stream = PerThreadStream;
  // Where the compiler does not tell, there may be any.
  static constexpr bool any_from_sm_90 = sizeof...(Architectures) == 0 || ((Architectures >= 900) || ...);
  static constexpr bool all_from_sm_90 = sizeof...(Architectures) > 0 && ((Architectures >= 900) && ...);

  /// The architectures as text, such as "750,900"; empty if the compiler does not tell.
  static const char* architectures() {
    static constexpr text list = spell();
    return list.characters;
  }

 private:
  struct text {
    char characters[sizeof...(Architectures) * 6 + 1];
  };
  static constexpr text spell() {
    text result{};
    int length = 0;
    for (const int architecture : {Architectures..., 0}) {
      if (architecture > 0 && length > 0) result.characters[length++] = ',';
      for (int power = 10000; power > 0; power /= 10) {
        if (architecture >= power)
          result.characters[length++] = static_cast<char>('0' + architecture / power % 10);
      }
    }
    return result;
  }
};

template <int... Architectures>
using toolkit_tag = build_tag<CUDART_VERSION, MARCHKIT_DETAIL_PER_THREAD, Architectures...>;

inline constexpr int item_block_threads = 256;
inline constexpr int group_block_warps = 4;

/// Blocks per multiprocessor that a group functor wants resident, which caps its registers.
template <class Functor, class = void>
inline constexpr int resident_blocks = 6;
template <class Functor>
inline constexpr int resident_blocks<Functor, void_t<decltype(Functor::resident_warps)>> =
    Functor::resident_warps / group_block_warps;

/// ptxas warns of, and ignores, a request for more warps than a multiprocessor holds.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ == 750
#define MARCHKIT_DETAIL_MOST_BLOCKS (32 / group_block_warps)
#elif defined(__CUDA_ARCH__) && (__CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000)
#define MARCHKIT_DETAIL_MOST_BLOCKS (64 / group_block_warps)
#else
#define MARCHKIT_DETAIL_MOST_BLOCKS (48 / group_block_warps)
#endif

/// A group functor may say by `bool is_brief()` that it will end before the next kernel could be placed. That
/// one is then admitted at once, and not after the wait.
template <class Functor, class = void>
inline constexpr bool may_be_brief = false;
template <class Functor>
inline constexpr bool may_be_brief<Functor, void_t<decltype(&Functor::is_brief)>> = true;

__device__ __forceinline__ void admit_next_kernel() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// From sm_90 on, a kernel's blocks may be placed while the kernel before it still runs, which hides most of
/// the gap between short launches. Each then waits here for all of that kernel's results.
__device__ __forceinline__ void await_previous_kernel() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
  admit_next_kernel();
}

/// Reads each cache line of a kernel's arguments while it would only wait, which takes a few tenths of a
/// microsecond off a short call. It is always true, but no compiler can know that and drop the reads.
template <class Functor>
__device__ __forceinline__ bool fetch_arguments([[maybe_unused]] int64_t n,
                                                [[maybe_unused]] const Functor& functor) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  uint32_t seen = 1;
  MARCHKIT_UNROLL
  for (size_t at = 0; at < sizeof(Functor); at += 64)
    seen |= reinterpret_cast<const unsigned char*>(&functor)[at];
  return seen != static_cast<uint32_t>(n >> 62);
#else
  return true;
#endif
}

/// Whether the code that this GPU will run has that wait, and whether a graph can capture such a launch.
template <class Tag>
bool may_start_early([[maybe_unused]] const void* kernel) {
#if CUDART_VERSION >= 12030
  int driver = 0;
  if (!Tag::any_from_sm_90 || cudaDriverGetVersion(&driver) != cudaSuccess || driver < 12030) return false;
  cudaFuncAttributes attributes{};
  return Tag::all_from_sm_90 ||
         (cudaFuncGetAttributes(&attributes, kernel) == cudaSuccess && attributes.ptxVersion >= 90);
#else
  return false;
#endif
}

template <class Tag, class Functor>
__global__ void __launch_bounds__(item_block_threads) item_kernel(int64_t n, const Functor functor) {
  const int64_t i = static_cast<int64_t>(blockIdx.x) * item_block_threads + threadIdx.x;
  await_previous_kernel();
  if (i < n) functor(i);
}

template <class Tag, class Functor>
__global__ void __launch_bounds__(32 * group_block_warps,
                                  resident_blocks<Functor> < MARCHKIT_DETAIL_MOST_BLOCKS
                                      ? resident_blocks<Functor>
                                      : MARCHKIT_DETAIL_MOST_BLOCKS)
    group_kernel(int64_t n, const Functor functor) {
  using shared_type = typename Functor::template shared<32>;
  // Raw bytes, because __shared__ refuses types with default member values.
  __shared__ __align__(16) unsigned char memory[group_block_warps * sizeof(shared_type)];
  // The shuffle tells the compiler that the index is uniform over the warp.
  const int index = __shfl_sync(0xffffffffu, static_cast<int>(threadIdx.x / 32), 0);
  const int64_t i = static_cast<int64_t>(blockIdx.x) * group_block_warps + index;
  if constexpr (may_be_brief<Functor>) {
    if (functor.is_brief()) admit_next_kernel();
  }
  if (!fetch_arguments(n, functor)) return;
  await_previous_kernel();
  if (i < n) functor(warp{}, reinterpret_cast<shared_type*>(memory)[index], i);
}

/// Never launched. Called through a host-device template, a host-only functor merely warns and its work
/// vanishes; called from a kernel, it is an error that shows this name.
template <class Tag, class Functor, class... Arguments>
__global__ void a_functor_for_the_gpu_must_be_marked_MARCHKIT_HOST_DEVICE(const Functor* functor,
                                                                          const Arguments*... arguments) {
  static_cast<void>((*functor)(*arguments...));
}

template <class Tag, class Grid, class Point>
__global__ void the_members_of_a_grid_for_the_gpu_must_be_marked_MARCHKIT_HOST_DEVICE(const Grid* grid) {
  static_cast<void>(grid->occupied(Point{}));
  static_cast<void>(grid->bounds());
}

/// The current device's architecture, such as 90, or 0 without one.
inline int current_architecture() {
  int device = 0, major = 0, minor = 0;
  const bool known =
      cudaGetDevice(&device) == cudaSuccess &&
      cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device) == cudaSuccess &&
      cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device) == cudaSuccess;
  return known ? 10 * major + minor : 0;
}

template <class Tag>
class tagged_gpu {
 public:
  static constexpr int group_size = warp::size;

  tagged_gpu() = default;
  explicit tagged_gpu(cudaStream_t stream, const gpu_options& options = {})
      : stream_(stream), options_(options) {}
  cudaStream_t stream() const { return stream_; }
  const gpu_options& options() const { return options_; }

  template <class Functor>
  status for_each(int64_t n, const Functor& functor) const {
    return launch(item_kernel<Tag, Functor>, n, item_block_threads, item_block_threads, functor);
  }

  template <class Functor>
  status for_each_group(int64_t n, const Functor& functor) const {
    return launch(group_kernel<Tag, Functor>, n, group_block_warps, 32 * group_block_warps, functor);
  }

  template <class Functor, class... Arguments>
  static void require_callable() {
    static_cast<void>(&a_functor_for_the_gpu_must_be_marked_MARCHKIT_HOST_DEVICE<Tag, Functor, Arguments...>);
  }

  template <class Grid, class Point>
  static void require_grid() {
    static_cast<void>(
        &the_members_of_a_grid_for_the_gpu_must_be_marked_MARCHKIT_HOST_DEVICE<Tag, Grid, Point>);
  }

  status allocate(void** memory, size_t bytes) const {
    if (options_.allocator != nullptr) {
      if (is_stream_ordered())
        return invalid("options.allocator", "cannot be combined with stream-ordered memory");
      return allocate_from(*options_.allocator, memory, bytes);
    }
    if (options_.pool != nullptr)
      return cuda_status(cudaMallocFromPoolAsync(memory, bytes, options_.pool, stream_),
                         "cudaMallocFromPoolAsync");
    if (is_stream_ordered()) return cuda_status(cudaMallocAsync(memory, bytes, stream_), "cudaMallocAsync");
    return cuda_status(cudaMalloc(memory, bytes), "cudaMalloc");
  }
  /// Only an allocator needs the size.
  void deallocate(void* memory, size_t bytes = 0) const {
    if (options_.allocator != nullptr) return options_.allocator->deallocate(memory, bytes);
    static_cast<void>(is_stream_ordered() ? cudaFreeAsync(memory, stream_) : cudaFree(memory));
  }
  status copy(void* to, const void* from, size_t bytes) const {
    if (bytes == 0) return {};
    MARCHKIT_TRY(
        cuda_status(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_), "cudaMemcpyAsync"));
    return synchronize();
  }
  status synchronize() const { return cuda_status(cudaStreamSynchronize(stream_), "cudaStreamSynchronize"); }

 private:
  bool is_stream_ordered() const { return options_.stream_ordered_memory || options_.pool != nullptr; }

  template <class Functor>
  status launch(void (*kernel)(int64_t, Functor), int64_t n, int per_block, int threads,
                Functor functor) const {
    if (n <= 0) return {};
    const auto blocks = divide_up<int64_t>(n, per_block);
    if (blocks > 0x7fffffff)
      return over_limit("n", "is too large for a launch", int64_t{0x7fffffff} * per_block, n);
    void* arguments[] = {&n, &functor};
    const auto* const function = reinterpret_cast<const void*>(kernel);
    cudaLaunchAttribute early{};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config{static_cast<unsigned>(blocks),
                                    static_cast<unsigned>(threads),
                                    0,
                                    stream_,
                                    &early,
                                    options_.early_launch && may_start_early<Tag>(function) ? 1u : 0u};
    // The launch's own result, since cudaGetLastError() may hold an earlier error of the caller's.
    const cudaError_t error = cudaLaunchKernelExC(&config, function, arguments);
    status result = cuda_status(error, "kernel launch");
    if (error == cudaErrorNoKernelImageForDevice || error == cudaErrorInvalidDeviceFunction ||
        error == cudaErrorUnsupportedPtxVersion) {
      result.gpu_architecture = current_architecture();
      result.compiled_architectures = Tag::architectures();
    }
    return result;
  }

  cudaStream_t stream_ = nullptr;
  gpu_options options_;
};

/// For other libraries' functions, which are shared with files that may mean the other default stream.
template <class Tag>
cudaStream_t named_stream(const tagged_gpu<Tag>& executor) {
  if (executor.stream() != nullptr) return executor.stream();
  return Tag::per_thread_stream ? cudaStreamPerThread : cudaStreamLegacy;
}

}  // namespace detail

/// Queues algorithms on a stream of the current device, over device memory.
///
/// Write `gpu{}` for the default stream, `gpu{stream}`, or `gpu{stream, options}` with a `gpu_options`. It
/// does not own the stream, and is cheap to copy. No algorithm waits for the stream, so all of them can be
/// captured in a graph. It has the same members as `cpu`, and two more:
///
/// | Member | On the GPU |
/// |---|---|
/// | `stream()`, `options()` | What the constructor was given |
/// | `group_size` | 32, since a group is a `warp` |
/// | `for_each(n, f)` | Queues a kernel that calls `f(i)` in one thread for each `i` in [0, n) |
/// | `for_each_group(n, f)` | Queues one that calls `f(group, shared, i)` in a whole warp for each `i` |
/// | `allocate(&memory, bytes)` | Takes device memory from where the options say |
/// | `deallocate(memory, bytes)` | Gives it back. Only an allocator needs the size. |
/// | `copy(to, from, bytes)` | Copies on the stream, within or between host and device, and waits |
/// | `synchronize()` | Waits for the stream, and reports a fault of any kernel on it |
///
/// A functor is copied into its kernel, and its call operator must be const and marked
/// `MARCHKIT_HOST_DEVICE`. The type is tagged with the toolkit, the architectures and the kind of default
/// stream that its file is compiled for, so files that differ in those have different `gpu` types.
using gpu = detail::tagged_gpu<detail::toolkit_tag<MARCHKIT_DETAIL_ARCHITECTURES>>;

/// Whether there is a driver and at least one GPU. It does not tell whether your code was compiled for that
/// GPU, as `diagnose()`, in host/diagnose.cuh, does.
inline bool gpu_available() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
}

}  // namespace marchkit

#undef MARCHKIT_DETAIL_ARCHITECTURES
#undef MARCHKIT_DETAIL_PER_THREAD
#undef MARCHKIT_DETAIL_MOST_BLOCKS
