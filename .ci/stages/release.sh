#!/usr/bin/env bash
# What each release in tests/release promised: its headers, names, programs and checkpoints work today.
# Its PyTorch state_dicts are loaded in the pytorch stage, which builds the package.
source "$(dirname "$0")/../common.sh"

# Of a release's tree, only the programs are on the include path. The library is today's.
flags=(-std=c++17 "-I$root/include" "${warnings[@]}" -fsyntax-only)
as_cuda=(clang++-22 "${clang_cuda_flags[@]}" --cuda-gpu-arch=sm_90 --cuda-device-only)

# The functions below take the release's tree.
each_header_alone() {
  local header compiler
  find "$1/include" -type f -not -path "$1/include/*/detail/*" -printf '%P\n' | sort > "$out/headers"
  [[ -s $out/headers ]]
  while read -r header; do
    [[ -f include/$header ]] || { echo "include/$header is gone" && return 1; }
    compiler=(g++ -x c++)
    [[ $header != *.cuh ]] || compiler=("${as_cuda[@]}")
    "${compiler[@]}" "${flags[@]}" - <<< "#include <$header>"
  done < "$out/headers"
}

# Names the programs that use the library. The file readers and command lines do not.
list_programs() {
  cmake "-DFRAGMENTS=$1/fragments" -P "$1/tests/docs/extract.cmake"
  mapfile -t programs < <(grep -rl marchkit "$1/examples" --include='*.cu' --include='*.cpp' \
    --exclude-dir=pytorch | sort)
  ((${#programs[@]} > 0))
  programs+=("$1/tests/docs/samples.cu")
  flags+=("-I$1" "-I$1/fragments")
}

programs_as_cpp() {
  list_programs "$1"
  clang++-22 -x c++ "${flags[@]}" "${programs[@]}" "$1"/examples/pytorch/native/*.cu
}

programs_as_cuda() {
  local file
  list_programs "$1"
  # As one file, since parsing CUDA's own headers for each would cost more than the rest.
  printf '#include "%s"\n' "$1"/examples/pytorch/native/*.cu > "$out/native.cu"
  for file in "${programs[@]}" "$out/native.cu"; do
    [[ $file != *.cu ]] || "${as_cuda[@]}" "${flags[@]}" "$file"
  done
}

checkpoints_load() {
  [[ -x $out/checkpoints ]] || g++ "${cxx_flags[@]}" tests/release/checkpoints.cpp -o "$out/checkpoints"
  "$out/checkpoints" check "$1"
}

rm -f "$out/checkpoints"
for entry in tests/release/*/commit; do
  folder=$(dirname "$entry")
  version=$(basename "$folder")
  commit=$(< "$entry")
  check "$version: its grid checkpoints load whole" checkpoints_load "$folder"

  # A whole history must hold the commit, so there a wrong name fails below.
  if [[ ! -e .git ]] || { [[ $(git rev-parse --is-shallow-repository) == true ]] &&
    ! git cat-file -e "$commit" 2> /dev/null; }; then
    echo "SKIP release: the headers, names and programs of $version, since the git history lacks ${commit:0:7}"
    continue
  fi
  tree=$(readlink -f "$out")/$version
  rm -rf "$tree"
  mkdir "$tree"
  git archive "$commit" README.md docs examples include tests/docs | tar -x -C "$tree"

  names=(python3 tests/release/public_names.py "$tree/include" include)
  check "$version: each public header exists and compiles alone" each_header_alone "$tree"
  check "$version: each header provides its names in C++" "${names[@]}" c++ clang++-22 -x c++ -std=c++17
  check "$version: each header provides its names in CUDA" "${names[@]}" cuda "${as_cuda[@]}" -std=c++17
  check "$version: its examples and samples compile as C++" programs_as_cpp "$tree"
  check "$version: its examples and samples compile as CUDA" programs_as_cuda "$tree"
done
