#!/usr/bin/env bash
# Each CUDA compiler: every algorithm as far as PTX, and a whole program for sm_75 up to the newest GPU.
source "$(dirname "$0")/../common.sh"

wide=tests/toolchains/every_algorithm.cu
program=tests/toolchains/fog.cu

# with_nvcc VERSION STANDARD
with_nvcc() {
  local nvcc=("$(toolkit "$1")/bin/nvcc" "-std=$2" "${nvcc_flags[@]}") codes newest
  # The first of each generation from sm_80 on. All but the newest come from one pass over the source.
  codes=$("${nvcc[0]}" --list-gpu-code | grep -E '^sm_(75|[89]0|1[0-9]0)$' | sort -V | paste -sd,)
  newest=$("${nvcc[0]}" --list-gpu-code | sort -V | tail -n 1)
  check "nvcc $1, $2: every algorithm" "${nvcc[@]}" -arch=compute_75 -Xcicc=-O0 -c $wide -o "$out/wide.o"
  check "nvcc $1, $2: a program for $codes and $newest" build_and_run "${nvcc[@]}" $program \
    "-L$(toolkit "$1")/lib" -gencode "arch=compute_75,code=[${codes%",$newest"}]" \
    -gencode "arch=${newest/sm/compute},code=$newest"
}

with_nvcc 12.0 c++17
with_nvcc 12.9 c++17
# The main build has every algorithm under 13.0 as C++17.
with_nvcc 13.0 c++20

clang=(clang++-22 "${clang_cuda_flags[@]}" "${cxx_flags[@]}" --cuda-gpu-arch=sm_90)
check "clang as CUDA compiler: every algorithm" "${clang[@]}" --cuda-device-only -O0 -S $wide -o "$out/wide.ptx"
check "clang as CUDA compiler: lambdas" "${clang[@]}" --cuda-device-only -O0 -S tests/suite/core/lambda_test.cu \
  -o "$out/lambdas.ptx"
check "clang as CUDA compiler: a program" build_and_run "${clang[@]}" -O1 $program \
  "-L$cuda_target/lib" -lcudart_static -ldl -lrt -pthread
