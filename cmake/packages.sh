# shellcheck shell=bash
# The set-up that examples/run.sh and tests/run.sh share. They set `root` and source this file.
# It never changes directory, so the user's relative paths keep their meaning.

build=${MARCHKIT_BUILD_DIR:-${root:?}/build}
missing=()

say() { echo "marchkit: $*" >&2; }
have() { command -v "$1" > /dev/null; }

# Commands and headers are probed, since they need not come from apt: cmake is often pip's.
have_header() {
  local compiler flags=() prefixes prefix
  read -ra compiler <<< "${CXX:-c++}"
  IFS=: read -ra prefixes <<< "${CMAKE_PREFIX_PATH:-}"
  for prefix in "${prefixes[@]}"; do flags+=("-I$prefix/include"); done
  "${compiler[@]}" "${flags[@]}" -x c++ -E - &> /dev/null <<< "#if !__has_include(<$1>)
#error
#endif"
}

# need_library PACKAGE HEADER. dpkg answers while there is no compiler to ask.
need_library() {
  have_header "$2" || [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2> /dev/null) == installed ]] ||
    missing+=("$1")
}

need_example_packages() {
  [[ -n ${CXX:-} ]] || have c++ || missing+=(g++)
  have cmake || missing+=(cmake)
  have ninja || have make || missing+=(ninja-build)
  need_library zlib1g-dev zlib.h
  need_library libpng-dev png.h
  need_library libjpeg-dev jpeglib.h
  need_library libcli11-dev CLI/CLI.hpp
  need_library nlohmann-json3-dev nlohmann/json.hpp
}

need_test_packages() {
  need_library doctest-dev doctest/doctest.h
  need_library libnanovdb-dev nanovdb/NanoVDB.h
  need_library libbenchmark-dev benchmark/benchmark.h
}

install_missing() {
  ((${#missing[@]} > 0)) || return 0
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q)
  if ! have apt-get; then
    say "there is no apt-get; install your system's equivalents of: ${missing[*]}"
    exit 1
  elif [[ $(id -u) != 0 ]]; then
    if ! have sudo; then
      say "there is no sudo; as root, run: apt-get install ${missing[*]}"
      exit 1
    fi
    apt=(sudo "${apt[@]}")
  fi
  say "installing the missing packages: ${missing[*]}"
  # One unreachable third-party source fails the update, though the install may well work.
  "${apt[@]}" update < /dev/null || say "apt-get update failed; trying with the package lists at hand"
  if ! "${apt[@]}" install -y --no-install-recommends "${missing[@]}" < /dev/null; then
    say "could not install: ${missing[*]}"
    exit 1
  fi
}

find_nvcc() {
  if [[ -n ${CUDACXX:-} ]] || have nvcc; then return; fi
  local toolkit
  for toolkit in "${CUDA_HOME:-}" "${CUDA_PATH:-}" /usr/local/cuda; do
    if [[ -n $toolkit && -x $toolkit/bin/nvcc ]]; then
      export PATH=$PATH:$toolkit/bin
      return
    fi
  done
  say "found no nvcc; to use a GPU, install the CUDA Toolkit or set CUDACXX"
}

# configure [CMAKE_FLAGS]. MARCHKIT_CMAKE_ARGS comes last and so wins; quotes in it group words.
configure() {
  local flags=("$@") words
  if [[ ${MARCHKIT_CMAKE_ARGS:-} == *[![:space:]]* ]]; then
    words=$(xargs printf '%s\n' <<< "$MARCHKIT_CMAKE_ARGS")
    mapfile -t -O ${#flags[@]} flags <<< "$words"
  fi
  find_nvcc
  # CMake remembers that there was no nvcc, and would not notice one installed since.
  if grep -qs '^CMAKE_CUDA_COMPILER:.*NOTFOUND$' "$build/CMakeCache.txt"; then
    flags=(-U CMAKE_CUDA_COMPILER "${flags[@]}")
  fi
  # Unlike -G, this leaves an existing folder's generator alone.
  if have ninja; then export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}; fi
  cmake -S "$root" -B "$build" "${flags[@]}"
}

# compile [CMAKE_BUILD_FLAGS]
compile() { cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(env -u OMP_NUM_THREADS nproc)}" "$@"; }
