#include <marchkit/batch/march.hpp>
#include <marchkit/batch/prune.hpp>
#include <marchkit/batch/resample.hpp>
#include <marchkit/batch/shared_edges.hpp>
#include <marchkit/host/check.hpp>

#include "export.hpp"

namespace native {

const char* hold(const std::string& text) {
  thread_local std::string held;
  held = text;
  return held.c_str();
}

const char* describe(const mk::status& result) {
  if (result.ok()) return nullptr;
  const bool bad_value =
      result.code == mk::error_code::invalid_argument || result.code == mk::error_code::limit_exceeded;
  std::string text = (bad_value ? "V" : "R") + mk::to_string(result);
  if (result.gpu_architecture != 0) {
    text += " Rebuild marchkit_torch with: CUDAARCHS=" + std::to_string(result.gpu_architecture) +
            " pip install --force-reinstall --no-deps ./examples/pytorch";
  }
  return hold(text);
}

#if defined(__CUDACC__)
mk::status device_scope::enter(int device) {
  int current = 0;
  MARCHKIT_TRY(mk::cuda_status(cudaGetDevice(&current), "cudaGetDevice"));
  if (current == device) return {};
  previous_ = current;
  return mk::cuda_status(cudaSetDevice(device), "cudaSetDevice");
}

device_scope::~device_scope() {
  if (previous_ >= 0) static_cast<void>(cudaSetDevice(previous_));
}
#endif

namespace {

mk::segments sized(int64_t rays, int64_t samples) {
  return mk::segments::packed({nullptr, rays + 1}, samples);
}

}  // namespace
}  // namespace native

MARCHKIT_TORCH_API int64_t marchkit_built_with_cuda() {
#if defined(__CUDACC__)
  return 1;
#else
  return 0;
#endif
}

MARCHKIT_TORCH_API int64_t marchkit_longest_short_ray() { return marchkit::limits::short_ray; }
MARCHKIT_TORCH_API int64_t marchkit_march_bytes(int64_t rays) { return marchkit::march_scratch_bytes(rays); }
MARCHKIT_TORCH_API int64_t marchkit_edges_bytes(int64_t rays) {
  return marchkit::shared_edges_scratch_bytes(rays);
}
MARCHKIT_TORCH_API int64_t marchkit_bins_bytes(int64_t rays) {
  return marchkit::bin_offsets_scratch_bytes(rays);
}
MARCHKIT_TORCH_API int64_t marchkit_segment_bytes(int64_t rays, int64_t samples) {
  return marchkit::segment_scratch_bytes(native::sized(rays, samples));
}
MARCHKIT_TORCH_API int64_t marchkit_prune_bytes(int64_t rays, int64_t samples) {
  return marchkit::prune_scratch_bytes(native::sized(rays, samples));
}
MARCHKIT_TORCH_API int64_t marchkit_resample_bytes(int64_t rays, int64_t samples) {
  return marchkit::resample_scratch_bytes(native::sized(rays, samples));
}
