// A user's file that is crowded with what other libraries bring: vector helpers in the global namespace, half
// types, and the macros of windows.h. It is built with PyTorch's half flags, fast maths, no exceptions and
// -rdc.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include "tests/toolchains/standard_headers.hpp"

#define BOTH inline __host__ __device__
BOTH float3 operator+(float3 a, float3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
BOTH float3 operator*(float3 a, float b) { return {a.x * b, a.y * b, a.z * b}; }
BOTH float3 operator*(float a, float3 b) { return b * a; }
BOTH float3 operator-(float3 a, float3 b) { return a + b * -1.0f; }
BOTH float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
BOTH float length(float3 a) { return sqrtf(dot(a, a)); }
BOTH float3 normalize(float3 a) { return a * (1.0f / length(a)); }
BOTH float clamp(float x, float lo, float hi) { return fmaxf(lo, fminf(x, hi)); }

#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
#define near
#define far
#define small char
#define IN
#define OUT
#define ERROR 0

#include <marchkit/marchkit.cuh>

#include "fog.hpp"

using namespace marchkit;

int main() {
  const float3 mine = normalize(float3{3, 0, 0} + 2.0f * float3{0, 2, 0} - float3{0, 0, 0});
  const vec3 theirs = vec3(mine) + 2.0f * vec3(mine);
  if (fabsf(dot(mine, mine) - 1.0f) > 1e-5f || fabsf(length(theirs) - 3.0f) > 1e-5f) return 1;
  if (gpu_available() && !renders_fog<__half>(checked{gpu{}})) return 1;
  return renders_fog<__half>(cpu{}) && renders_fog<__nv_bfloat16>(cpu{}) ? 0 : 1;
}
