#!/usr/bin/env bash
# Usage: .ci/install.sh build|checks
# Installs what the main build needs, or what the other stages need besides. What is there already is kept.
source "$(dirname "$0")/common.sh"
source cmake/packages.sh

need_packages() {
  local package
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2> /dev/null) == installed ]] || missing+=("$package")
  done
}

# need_toolkit VERSION [PACKAGE...]
need_toolkit() {
  [[ -x $(toolkit "$1")/bin/nvcc ]] || micromamba create -y -p "$tools/cuda-$1" --override-channels \
    -c conda-forge "cuda-version=$1" cuda-nvcc-impl cuda-cudart-dev cuda-cudart-static cuda-cccl "${@:2}"
}

# NanoVDB from Debian 14, unpacked beside the tools. Its package lists are kept apart from the system's.
need_new_nanovdb() {
  [[ ! -d $tools/new-nanovdb ]] || return 0
  local work mirror
  work=$(readlink -f "$out")/apt
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Release: bookworm' | sed -n 1p)
  local apt=(apt-get -q -o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o Acquire::Languages=none)
  rm -rf "$work"
  mkdir -p "$work/lists/partial" "$tools"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror forky main" > "$work/sources.list"
  "${apt[@]}" update
  (cd "$work" && "${apt[@]}" download libnanovdb-dev)
  dpkg-deb -x "$work"/libnanovdb-dev_*.deb "$work/unpacked"
  mv "$work/unpacked" "$tools/new-nanovdb"
  rm -rf "$work"
}

for_build() {
  need_packages g++ git ninja-build
  have python3 || missing+=(python3)
  need_example_packages
  need_test_packages
  install_missing
  # clang's CUDA mode includes a header of cuRAND.
  need_toolkit 13.0 cuda-nvrtc-dev libcurand-dev
}

for_checks() {
  need_packages clang-22 clang-format-22 clang-tidy-22 libclang-rt-22-dev libomp-22-dev \
    g++-mingw-w64-x86-64-posix wine wine64 shellcheck make
  python3 -c 'import ensurepip' || missing+=(python3-venv)
  install_missing
  need_toolkit 12.0
  need_toolkit 12.9
  need_new_nanovdb
  [[ -d $tools/nvrtc-12.1 ]] ||
    micromamba create -y -p "$tools/nvrtc-12.1" --override-channels -c conda-forge cuda-version=12.1 cuda-nvrtc-dev
  [[ -x $tools/doxygen/bin/doxygen ]] ||
    micromamba create -y -p "$tools/doxygen" --override-channels -c conda-forge doxygen=1.18
  [[ -x $tools/python/bin/pip ]] || python3 -m venv "$tools/python"
  "$tools/python/bin/pip" install -q -r .ci/requirements.txt
}

if ! have micromamba; then
  say "CI takes CUDA toolkits and PyTorch from conda-forge with micromamba, which is not on PATH; install it"
  exit 1
fi
check "packages for the ${1:?say build or checks}" "for_$1"
