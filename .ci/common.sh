# shellcheck shell=bash disable=SC2034
# What the stages share. A stage sources this, calls `check` for each thing it proves, and so fails if any did.
#   MARCHKIT_BUILD_DIR  moves build/, which holds the main build and, in ci/, each stage's files
#   MARCHKIT_CI_TOOLS   where .ci/install.sh puts CUDA toolkits and Python tools
set -euo pipefail
root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
cd "$root"
export MARCHKIT_BUILD_DIR=${MARCHKIT_BUILD_DIR:-$root/build}
tools=${MARCHKIT_CI_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/marchkit-ci}
PATH=$tools/python/bin:$PATH
export OMP_WAIT_POLICY=passive

stage=$(basename "$0" .sh)
out=$MARCHKIT_BUILD_DIR/ci/$stage
mkdir -p "$out"

warnings=(-Wall -Wextra -Wshadow -Werror)
cxx_flags=(-std=c++17 -Iinclude -I. "${warnings[@]}")
nvcc_flags=(-Iinclude -I. -Werror all-warnings "-Xcompiler=-Wall,-Wextra,-Wshadow,-Werror")

# toolkit VERSION: its folder, which is the system's if that is the version.
toolkit() {
  local nvcc
  for nvcc in "$(command -v nvcc)" /usr/local/cuda/bin/nvcc; do
    if [[ -x $nvcc && $("$nvcc" --version) == *"release $1,"* ]]; then
      dirname "$(dirname "$(readlink -f "$nvcc")")"
      return
    fi
  done
  echo "$tools/cuda-$1"
}
cuda=$(toolkit 13.0)
cuda_target=$cuda/targets/x86_64-linux
clang_cuda_flags=(-x cuda "--cuda-path=$cuda" -isystem "$cuda_target/include" -isystem "$cuda_target/include/cccl"
  -Wno-unknown-cuda-version)

# sources PATTERN...: the project's files, committed or not.
sources() { git ls-files --cached --others --exclude-standard -- "$@"; }

# build_and_run COMPILER ARGUMENT...
build_and_run() {
  "$@" -o "$out/program"
  "$out/program"
}

failures=0
# check NAME COMMAND...: the command's output is shown if it fails. A function stops at its first error.
check() {
  local name=$1 start=$SECONDS log=$out/last.log result
  shift
  set +e
  (set -e && "$@") &> "$log" < /dev/null
  result=$?
  set -e
  if ((result == 0)); then
    echo "PASS $stage: $name ($((SECONDS - start)) s)"
  else
    failures=$((failures + 1))
    echo "FAIL $stage: $name ($((SECONDS - start)) s)"
    tail -n 80 "$log" | cut -c1-400 | sed 's/^/    /'
  fi
}

finish_stage() {
  local result=$? cpu
  times > "$out/times"
  cpu=$(tr 'ms' '  ' < "$out/times" | awk '{ sum += 60 * ($1 + $3) + $2 + $4 } END { printf "%d", sum }')
  ((result == 0)) || echo "FAIL $stage: stopped with status $result"
  echo "TIME $stage: $SECONDS s, $cpu s of CPU"
  exit $((result != 0 || failures != 0))
}
trap finish_stage EXIT
