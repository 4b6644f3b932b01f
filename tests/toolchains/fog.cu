// Marches and composites on the CPU, and on the GPU if there is one. The consumer projects build it too.
#if defined(__CUDACC__)
#include <marchkit/marchkit.cuh>
#endif

#include "fog.hpp"

int main() {
#if defined(__CUDACC__)
  if (marchkit::gpu_available() && !renders_fog(marchkit::gpu{})) return 1;
#endif
  return renders_fog(marchkit::cpu{}) ? 0 : 1;
}
