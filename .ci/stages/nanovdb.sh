#!/usr/bin/env bash
# The NanoVDB example with the headers of OpenVDB 12 or later. The tests stage has it with Debian 12's old ones.
source "$(dirname "$0")/../common.sh"

builds_and_runs() {
  local prefix=$tools/new-nanovdb/usr
  rm -rf "$out/build"
  CUDAARCHS=90 cmake -G Ninja -S . -B "$out/build" "-DCMAKE_PREFIX_PATH=$prefix" -DCMAKE_BUILD_TYPE=Debug \
    "-DCMAKE_CUDA_COMPILER=$cuda/bin/nvcc" "-DMARCHKIT_CUDA=$1" -DMARCHKIT_WERROR=ON \
    -DMARCHKIT_BUILD_EXAMPLES=ON -DMARCHKIT_BUILD_{TESTS,BENCH}=OFF
  grep -Fx "MARCHKIT_NANOVDB_INCLUDE_DIR:PATH=$prefix/include" "$out/build/CMakeCache.txt"
  cmake --build "$out/build" --parallel 1 --target nanovdb_grid
  "$out/build/examples/nanovdb_grid"
}

check "new headers, as C++" builds_and_runs OFF
check "new headers, as CUDA" builds_and_runs ON
