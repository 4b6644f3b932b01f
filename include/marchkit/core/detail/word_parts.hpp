#pragma once

// Reads and writes memory as a type other than the one that it was made as, such as a quarter of a word. A
// GPU's memcpy() goes byte by byte, and a CPU's compiler needs it for aliasing.

#include "../math.hpp"

namespace marchkit::detail {

template <class T>
MARCHKIT_INLINE T read_as(const T* from) {
#if defined(__CUDA_ARCH__)
  return *from;
#else
  T value;
  memcpy(&value, from, sizeof(T));
  return value;
#endif
}

template <class T>
MARCHKIT_INLINE void write_as(T* to, const T& value) {
#if defined(__CUDA_ARCH__)
  *to = value;
#else
  memcpy(to, &value, sizeof(T));
#endif
}

}  // namespace marchkit::detail
