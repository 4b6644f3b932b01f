#pragma once

/// @file
/// Groups of lanes that run in step, such as a warp.
///
/// Code over a group is a template, and needs these members of it:
///
/// | Member | Gives |
/// |---|---|
/// | `static constexpr int size` | The number of lanes: a power of two, at most 32 |
/// | `int rank()` | This lane's number, from 0 |
/// | `T shuffle(T, int lane)` | That lane's value |
/// | `T shuffle_up(T, int n)` | The value `n` lanes below, or the lane's own if there is none |
/// | `T shuffle_down(T, int n)` | The value `n` lanes above, or the lane's own if there is none |
/// | `uint32_t ballot(bool)` | A mask in which bit i is lane i's vote |
/// | `void sync()` | Nothing; it makes each lane's earlier writes visible to the others |
///
/// Every lane must make the same calls in the same order. The library's calls also take a `thread_block_tile`
/// of cooperative groups, of up to 32 threads.

#include "../core/math.hpp"
#include "../core/traits.hpp"

namespace marchkit {

/// A group of one lane. It is the group of the CPU executor, and of a GPU thread that works alone.
struct single_lane {
  static constexpr int size = 1;  ///< The number of lanes.

  /// This lane's number, which is always 0.
  MARCHKIT_INLINE int rank() const { return 0; }
  ///@{
  /// Gives `value` back, since there is no other lane.
  template <class T>
  MARCHKIT_INLINE T shuffle(T value, int /*lane*/) const {
    return value;
  }
  template <class T>
  MARCHKIT_INLINE T shuffle_up(T value, int /*n*/) const {
    return value;
  }
  template <class T>
  MARCHKIT_INLINE T shuffle_down(T value, int /*n*/) const {
    return value;
  }
  ///@}
  /// Gives the vote in bit 0.
  MARCHKIT_INLINE uint32_t ballot(bool vote) const { return vote ? 1u : 0u; }
  /// Does nothing, since there is no other lane to wait for.
  MARCHKIT_INLINE void sync() const {}
};

#if defined(__CUDACC__)
/// A group of `Size` neighbouring lanes of a warp, all of them active. `Size` is a power of two up to 32, and
/// the group starts at a lane that is a multiple of it. It holds nothing, so device code makes one with `{}`.
/// It shuffles any trivially copyable type.
template <int Size>
class warp_part {
  static_assert(Size > 0 && Size <= 32 && (Size & (Size - 1)) == 0,
                "marchkit: a group has 1, 2, 4, 8, 16 or 32 lanes.");

 public:
  static constexpr int size = Size;  ///< The number of lanes.

  /// This lane's number within the group, from 0.
  __device__ __forceinline__ int rank() const { return lane() & (Size - 1); }

  /// The `value` of the lane whose rank is `source`.
  template <class T>
  __device__ __forceinline__ T shuffle(T value, int source) const {
    return by_words(value, [&](uint32_t word) { return __shfl_sync(members(), word, source, Size); });
  }
  /// The `value` of the lane `n` ranks below, or this lane's own if there is none.
  template <class T>
  __device__ __forceinline__ T shuffle_up(T value, int n) const {
    return by_words(value, [&](uint32_t word) { return __shfl_up_sync(members(), word, n, Size); });
  }
  /// The `value` of the lane `n` ranks above, or this lane's own if there is none.
  template <class T>
  __device__ __forceinline__ T shuffle_down(T value, int n) const {
    return by_words(value, [&](uint32_t word) { return __shfl_down_sync(members(), word, n, Size); });
  }
  /// A mask in which bit i is the vote of the lane with rank i.
  __device__ __forceinline__ uint32_t ballot(bool vote) const {
    return (__ballot_sync(members(), vote) & members()) >> first_lane();
  }
  /// Waits for the group, and makes each lane's earlier writes visible to the others.
  __device__ __forceinline__ void sync() const { __syncwarp(members()); }

 private:
  __device__ __forceinline__ static int lane() {
    uint32_t id = 0;
    asm("mov.u32 %0, %%laneid;" : "=r"(id));
    return static_cast<int>(id);
  }
  __device__ __forceinline__ static int first_lane() { return Size == 32 ? 0 : lane() & ~(Size - 1); }
  __device__ __forceinline__ static uint32_t members() {
    return (0xffffffffu >> (32 - Size)) << first_lane();
  }

  template <class T, class Exchange>
  __device__ __forceinline__ static T by_words(T value, Exchange exchange) {
    uint32_t words[(sizeof(T) + 3) / 4] = {};
    memcpy(words, static_cast<const void*>(&value), sizeof(T));
    MARCHKIT_UNROLL
    for (uint32_t& word : words) word = exchange(word);
    memcpy(static_cast<void*>(&value), words, sizeof(T));
    return value;
  }
};

/// A whole warp, which is the group of the GPU executor.
using warp = warp_part<32>;
#endif

namespace detail {

template <class Group, class = int>
struct lanes_traits {
  using type = Group;
  MARCHKIT_INLINE static const Group& of(const Group& group) { return group; }
};

#if defined(__CUDACC__)
/// Known by its members, so that its header is not needed. A tile's threads are neighbours in a warp.
template <class Tile>
struct lanes_traits<
    Tile, enable_if<(Tile::num_threads() > 0) && sizeof(declval<const Tile&>().meta_group_rank()) != 0>> {
  using type = warp_part<static_cast<int>(Tile::num_threads())>;
  MARCHKIT_INLINE static type of(const Tile& /*tile*/) { return {}; }
};
#endif

template <class Group>
using lanes_in = typename lanes_traits<Group>::type;

/// A group as it is, or a tile as one.
template <class Group>
MARCHKIT_INLINE decltype(auto) lanes_of(const Group& group) {
  return lanes_traits<Group>::of(group);
}

}  // namespace detail
}  // namespace marchkit
