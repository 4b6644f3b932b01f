#!/usr/bin/env bash
# tests/run.sh for sm_90 with warnings as errors, and then ptxas's report of that build for spills.
source "$(dirname "$0")/../common.sh"

export CUDACXX=$cuda/bin/nvcc
# Kernels that no GPU will run only have to compile. The benchmark's are optimised in any case.
will_run=$(nvidia-smi -L &> /dev/null && echo ON || echo OFF)
export MARCHKIT_CMAKE_ARGS="-DMARCHKIT_WERROR=ON -DMARCHKIT_CUDA=ON -DMARCHKIT_BUILD_BENCH=ON \
  -DMARCHKIT_OPTIMISE_KERNELS=$will_run -DCMAKE_CUDA_ARCHITECTURES=90 -DCMAKE_CUDA_FLAGS=-Xptxas=-v \
  ${MARCHKIT_CMAKE_ARGS:-}"

# The report is appended to, because a second build compiles only what changed.
build_and_test() {
  tests/run.sh --parallel 2 2>&1 | tee -a "$out/builds.log" | grep -vE '^ptxas info|bytes stack frame' |
    tee "$out/run.log"
}

check "tests/run.sh" build_and_test
sed -nE 's/^.* Test +#[0-9]+: ([^ ]+) .* Passed +([0-9.]+) sec/PASS ctest: \1 (\2 s)/p
         s/^.* Test +#[0-9]+: ([^ ]+) .*Skipped.*/SKIP ctest: \1/p' "$out/run.log"
grep -E '^FAILED: |error[: ]|ERROR: |\*\*\*(Failed|Exception|Timeout|Not Run)' "$out/run.log" | cut -c1-400 | head -n 60 || true
check "no kernel of the benchmark spills" python3 .ci/spills.py "$out/builds.log"
