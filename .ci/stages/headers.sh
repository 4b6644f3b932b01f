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

# under_nvrtc VERSION FOLDER
under_nvrtc() {
  local cuda_target=$2/targets/x86_64-linux
  g++ "${cxx_flags[@]}" -isystem "$cuda_target/include" $here/nvrtc.cpp "-L$cuda_target/lib" -lnvrtc -o "$out/nvrtc"
  sources include/marchkit/{core,ray,group} | sed -E 's|include/(.*)|#include <\1>|' > "$out/layers.cu"
  LD_LIBRARY_PATH=$cuda_target/lib "$out/nvrtc" "$1" "$root/include" "$out/layers.cu" "$root/$here/own_kernels.cu"
}

check "each header alone" each_header_alone
check "two files for different architectures" two_files sm_90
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
