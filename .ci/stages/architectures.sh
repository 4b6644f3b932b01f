#!/usr/bin/env bash
# What CMake builds for GPUs that its nvcc does not know. A stand-in for nvidia-smi names the GPUs.
source "$(dirname "$0")/../common.sh"

unset CUDAARCHS
build=$out/build
project=(-S . "-DMARCHKIT_BUILD_"{EXAMPLES,TESTS,BENCH}"=OFF" -DMARCHKIT_OPENMP=OFF)

# machine TOOLKIT LINE...: an empty build folder, on a machine whose nvidia-smi prints those lines.
machine() {
  rm -rf "$build"
  mkdir -p "$out/bin"
  printf '%s\n' "${@:2}" > "$out/bin/gpus"
  printf '#!/bin/sh\ncat "$(dirname "$0")/gpus"\n' > "$out/bin/nvidia-smi"
  chmod +x "$out/bin/nvidia-smi"
  CUDACXX=$(toolkit "$1")/bin/nvcc
  PATH=$out/bin:$PATH
  export CUDACXX
}

# configure STATUS [FLAG...]. CMake wraps its errors, so the lines are joined for `says`.
configure() {
  local status=0
  cmake -G Ninja -B "$build" "${project[@]}" "${@:2}" > "$out/said" 2>&1 || status=$?
  cat "$out/said"
  ((status == $1))
}
says() { [[ $(tr -s ' \n' ' ' < "$out/said") == *"$1"* ]] || { echo "expected: $1" && return 1; }; }
builds_for() { grep -Fx "CMAKE_CUDA_ARCHITECTURES:STRING=$1" "$build/CMakeCache.txt"; }

too_old() {
  machine 13.0 7.0
  configure 0
  says "the sm_70 GPU gets no code"
  says "building for the CPU only, since every GPU of this machine is too old"
  configure 1 -DMARCHKIT_CUDA=ON
  says "MARCHKIT_CUDA is ON, but every GPU of this machine is too old"
  # Following the advice works in the same folder.
  CUDACXX=$(toolkit 12.9)/bin/nvcc configure 0
  builds_for 70
}

too_new() {
  machine 12.0 12.0
  configure 0 -DMARCHKIT_BUILD_EXAMPLES=ON -DMARCHKIT_CUDA=ON
  says "does not know sm_120, so that GPU gets PTX for compute_90"
  builds_for 90-virtual
  cmake --build "$build" --target doctor
  { "$build/examples/doctor" || true; } | grep -Fx "compiled: CUDA 12.0, for sm_90"
}

# chooses ARCHITECTURES TOOLKIT LINE... Naming the compiler spares the search for it.
chooses() {
  machine "${@:2}"
  configure 0 "-DCMAKE_CUDA_COMPILER=$CUDACXX"
  builds_for "$1"
}

chosen_by_the_user() {
  machine 12.0 9.0
  CUDAARCHS="80;120" configure 1
  says "asks for sm_120"
  says "choose 90-virtual"
  machine 13.0 7.0
  configure 1 "-DCMAKE_CUDA_COMPILER=$CUDACXX" -DCMAKE_CUDA_ARCHITECTURES=70-real
  says "asks for sm_70"
  CUDAARCHS=80 configure 0 -UCMAKE_CUDA_ARCHITECTURES
  builds_for 80
}

pytorch_package() {
  project=(-S examples/pytorch)
  machine 13.0 7.0
  PATH=$cuda/bin:$PATH
  unset CUDACXX
  configure 0
  says "building for the CPU only, since every GPU"
  configure 1 -DMARCHKIT_CUDA=ON
  says "MARCHKIT_CUDA is ON, but every GPU"
}

check "sm_70 under 13.0: the CPU, or an error if CUDA is ON" too_old
check "sm_120 under 12.0: PTX" too_new
check "sm_88 and sm_110 under 12.9, between those it knows: PTX" chooses "87-virtual;103-virtual" 12.9 8.8 11.0
check "several GPUs under 13.0, one too old and one too new" chooses "86;121" 13.0 6.1 8.6 8.6 13.0 12.1
check "a driver that only complains" chooses 75 13.0 "Failed to initialize NVML" "NVML library version: 535.104"
check "architectures that the user chose" chosen_by_the_user
check "the PyTorch package" pytorch_package
