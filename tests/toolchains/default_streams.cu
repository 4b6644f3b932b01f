// Compiled twice without optimisation, the second time with SECOND and --default-stream per-thread, and
// linked with the runtime's two waits wrapped. Each file must wait for its own default stream. No GPU is
// needed.
#include <cstdio>

#include <marchkit/exec/gpu.cuh>

bool second_waits();

#if defined(SECOND)
bool second_waits() { return marchkit::gpu{}.synchronize().ok(); }
#else
namespace {
int legacy_waits = 0, per_thread_waits = 0;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
extern "C" cudaError_t __wrap_cudaStreamSynchronize(cudaStream_t /*stream*/) {
  ++legacy_waits;
  return cudaSuccess;
}
extern "C" cudaError_t __wrap_cudaStreamSynchronize_ptsz(cudaStream_t /*stream*/) {
  ++per_thread_waits;
  return cudaSuccess;
}
// NOLINTEND(bugprone-reserved-identifier)

int main() {
  const bool first = marchkit::gpu{}.synchronize().ok() && legacy_waits == 1 && per_thread_waits == 0;
  const bool second = second_waits() && legacy_waits == 1 && per_thread_waits == 1;
  std::printf("%d waits for the legacy stream, and %d for the thread's own\n", legacy_waits,
              per_thread_waits);
  return first && second ? 0 : 1;
}
#endif
