"""Measures what marchkit costs to compile, in CPU seconds of nvcc, against two baselines.

Exits with 1 if a ratio is over its target.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[1] / "include"

DEVICE_SCAN = """
#include <cub/device/device_scan.cuh>
cudaError_t run(void* scratch, size_t& bytes, const int* in, int* out, int n) {
  return cub::DeviceScan::ExclusiveSum(scratch, bytes, in, out, n);
}
"""

MARCH_AND_COMPOSITE = """
{includes}
using namespace marchkit;
status run(gpu ex, ray_batch rays, grid_view grid, packed_samples samples, span<float> density,
           span<vec3> color, span<vec3> pixels, scratch_view scratch) {{
  MARCHKIT_TRY(march(ex, rays, grid, {{0.01f}}, samples, scratch));
  return composite(ex, samples, from_density(density), color, {{}}, {{pixels}}, scratch);
}}
"""

THREAD_LAYER = """
#include <marchkit/ray/composite.hpp>
#include <marchkit/ray/grid_view.hpp>
#include <marchkit/ray/march.hpp>
using namespace marchkit;
__global__ void run(const ray* rays, grid_view grid, march_options options, float* light) {
  float depth = 0.0f;
  for (const sample& s : march_ray(rays[threadIdx.x], grid, options)) depth += s.width();
  light[threadIdx.x] = attenuation::of_density(1.0f, depth).transmittance;
}
"""


def including(*headers: str) -> str:
    return "\n".join(f"#include <marchkit/{header}>" for header in headers)


SOURCES = {
    "empty": "",
    "thread layer": THREAD_LAYER,
    "cub::DeviceScan": DEVICE_SCAN,
    "march + composite": MARCH_AND_COMPOSITE.format(
        includes=including("batch/composite.hpp", "batch/march.hpp", "exec/gpu.cuh", "ray/grid_view.hpp")
    ),
    "the same, with marchkit.cuh": MARCH_AND_COMPOSITE.format(includes=including("marchkit.cuh")),
}

TARGETS = [
    ("thread layer", "empty", 2.0),
    ("march + composite", "cub::DeviceScan", 1.5),
    ("the same, with marchkit.cuh", "cub::DeviceScan", 1.5),
]


def cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def compile_seconds(command: list[str], source: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "file.cu").write_text(source)
        before = cpu_seconds_of_children()
        subprocess.run([*command, "-c", "file.cu"], cwd=folder, check=True)
        return cpu_seconds_of_children() - before


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nvcc", default=os.environ.get("CUDACXX", "nvcc"))
    parser.add_argument("--arch", default="sm_90")
    parser.add_argument("--repeats", type=int, default=3, help="the shortest time counts (default: 3)")
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    command = [options.nvcc, "-std=c++17", "-O3", f"-arch={options.arch}", f"-I{INCLUDE}"]

    # Round by round, so that a busy spell of the machine does not fall on one file.
    rounds = [
        {name: compile_seconds(command, source) for name, source in SOURCES.items()}
        for _ in range(options.repeats)
    ]
    seconds = {name: min(times[name] for times in rounds) for name in SOURCES}
    for name, time in seconds.items():
        print(f"{name:<28} {time:6.2f} s")
    missed = False
    for name, baseline, target in TARGETS:
        ratio = seconds[name] / seconds[baseline]
        missed |= ratio > target
        print(f"{name} / {baseline}: {ratio:.2f}x, {'over' if ratio > target else 'within'} {target}x")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
