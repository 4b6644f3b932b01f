#!/usr/bin/env bash
# The headers alone, together, without CUDA, among other libraries' names and flags, and under NVRTC.
source "$(dirname "$0")/../common.sh"

here=tests/toolchains
nvcc=("$cuda/bin/nvcc" -std=c++17 "${nvcc_flags[@]}" "-L$cuda_target/lib")

each_header_alone() {
  local header
  for header in $(sources 'include/*.hpp'); do
    g++ "${cxx_flags[@]}" -fsyntax-only -x c++ - <<< "#include <${header#include/}>"
  done
  for header in $(sources 'include/*.cuh'); do
    echo "#include <${header#include/}>" > "$out/alone.cu"
    "${nvcc[@]}" -arch=sm_75 -ptx "$out/alone.cu" -o "$out/alone.ptx"
  done
}

# two_files ARCHITECTURE_OF_THE_SECOND [FLAG...]
two_files() {
  "${nvcc[@]}" "${@:2}" -arch=sm_75 "-DSECOND_ARCHITECTURE=\"$1\"" -c $here/linked.cu -o "$out/first.o"
  "${nvcc[@]}" "${@:2}" "-arch=$1" -DSECOND -c $here/linked.cu -o "$out/second.o"
  build_and_run "${nvcc[@]}" "${@:2}" -arch=sm_75 "$out/first.o" "$out/second.o"
}

two_default_streams() {
  "${nvcc[@]}" -O0 -c $here/default_streams.cu -o "$out/first.o"
  "${nvcc[@]}" -O0 -DSECOND --default-stream per-thread -c $here/default_streams.cu -o "$out/second.o"
  build_and_run "${nvcc[@]}" "$out/first.o" "$out/second.o" \
    -Xlinker=--wrap=cudaStreamSynchronize,--wrap=cudaStreamSynchronize_ptsz
}

# under_nvrtc VERSION FOLDER
under_nvrtc() {
  local cuda_target=$2/targets/x86_64-linux
  g++ "${cxx_flags[@]}" -isystem "$cuda_target/include" $here/nvrtc.cpp "-L$cuda_target/lib" -lnvrtc -o "$out/nvrtc"
  sources include/marchkit/{core,ray,group} | sed -E 's|include/(.*)|#include <\1>|' > "$out/layers.cu"
  LD_LIBRARY_PATH=$cuda_target/lib "$out/nvrtc" "$1" "$root/include" "$out/layers.cu" "$root/$here/own_kernels.cu"
}

# catches FILE LINE TEXT: with LINE added to a copy of FILE, includes.py says TEXT.
catches() {
  rm -rf "$out/copy"
  mkdir -p "$out/copy/examples"
  cp -r include "$out/copy"
  echo "$2" >> "$out/copy/$1"
  if python3 .ci/includes.py "$out/copy" > "$out/said"; then return 1; fi
  grep -F "$3" "$out/said"
}

wrong_includes_are_caught() {
  local library=include/marchkit
  catches $library/core/bits.hpp '#include "../ray/ray.hpp"' "of a higher layer"
  catches $library/core/traits.hpp '#include "span.hpp"' "include each other"
  catches $library/batch/scan.hpp '#include "../exec/cpu.hpp"' "includes the executor"
  catches $library/batch/detail/resample/bin_writer.hpp '#include "../../convert.hpp"' "the public algorithm"
  catches $library/batch/detail/segments/slicing.hpp '#include "../grid/grid_index.hpp"' "may not use"
  catches $library/batch/detail/tile.hpp 'namespace marchkit {}' "is private"
  catches $library/batch/scan.hpp 'namespace detail {}' "is public"
  catches $library/batch/scan.hpp '// The scratch is prune_scratch_bytes(layout).' "neither gives it"
  catches $library/batch/rays.hpp 'status validate(const camera& eye);' "its validate() is in"
  catches examples/a.cu 'marchkit::detail::nothing x;' "reaches into"
}

check "includes point one way" python3 .ci/includes.py
check "wrong includes are caught" wrong_includes_are_caught
check "each header alone" each_header_alone
check "two files for different architectures" two_files sm_90
check "two files with different default streams" two_default_streams
check "two files with -rdc" two_files sm_75 -rdc=true
check "beside float3 operators, with PyTorch's half flags, fast maths, -fno-exceptions and -rdc" \
  build_and_run "${nvcc[@]}" -arch=sm_75 -rdc=true --use_fast_math -Xcompiler=-fno-exceptions \
  -D__CUDA_NO_HALF_OPERATORS__ -D__CUDA_NO_HALF_CONVERSIONS__ -D__CUDA_NO_HALF2_OPERATORS__ \
  -D__CUDA_NO_BFLOAT16_CONVERSIONS__ $here/crowded.cu
check "NVRTC 12.1" under_nvrtc 12.1 "$tools/nvrtc-12.1"
check "NVRTC 13.0" under_nvrtc 13.0 "$cuda"
for compiler in g++ clang++-22; do
  check "$compiler without CUDA: every algorithm, with -fno-exceptions" \
    $compiler "${cxx_flags[@]}" -fopenmp -fno-exceptions -fsyntax-only -x c++ $here/every_algorithm.cu
  check "$compiler without CUDA: a program" build_and_run $compiler "${cxx_flags[@]}" -O2 -fopenmp -x c++ $here/fog.cu
done
check "clang's MSVC mode: every algorithm" clang++-22 "${cxx_flags[@]}" -fms-compatibility \
  -fms-compatibility-version=19.38 -fgnuc-version=12 -std=gnu++17 -fsyntax-only -x c++ $here/every_algorithm.cu
