#!/usr/bin/env bash
# clang-tidy on every source file, or on those named. Headers are checked through them.
source "$(dirname "$0")/../common.sh"

cmake -DFRAGMENTS="$out" -P tests/docs/extract.cmake
flags=("${cxx_flags[@]}" -I "$out" -DDOCTEST_CONFIG_SUPER_FAST_ASSERTS '-DRENDER_VOLUME=""' '-DTRAIN_NERF=""'
  '-DRENDER_CLOUD=""' '-DRECONSTRUCT_CT=""' '-DCAPTURES=""' -isystem "$cuda_target/include")
files=("$@")
(($# > 0)) || mapfile -t files < <(sources '*.cpp' '*.cu')

# One pass for each file: as CUDA if it has kernels or GPU code of its own, and otherwise as C++, which is quicker.
for file in "${files[@]}"; do
  mode=(-x c++)
  if [[ $file == *.cu ]] && grep -qE '__CUDACC__|__global__|\.cuh[>"]' "$file" || [[ $file == examples/*.cu ]]; then
    mode=("${clang_cuda_flags[@]}" --cuda-host-only)
  fi
  # The library is half of each file's time, so it is checked only through the rest, every_algorithm.cu among them.
  case $file in
    */thrust_test.cu) ;;
    tests/suite/* | tests/reference/* | bench/* | examples/pytorch/*) mode+=(-isystem include) ;;
  esac
  check "$file" clang-tidy-22 --quiet "$file" -- "${mode[@]}" "${flags[@]}"
done
