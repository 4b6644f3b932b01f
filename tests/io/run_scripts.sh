#!/usr/bin/env bash
# Tests examples/run.sh and tests/run.sh on a mock machine, whose PATH holds only stand-ins that log their calls.
set -euo pipefail
root=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
mkdir -p bin "my build/examples" toolkit/bin
for tool in bash dirname env grep printf readlink xargs; do ln -s "$(type -P "$tool")" bin; done

# mock PATH [BODY]
mock() {
  printf '#!%s\n{ printf %s; printf " [%%s]" "$@"; echo; } >> "%s/log"\n%s\n' "$BASH" "${1##*/}" "$scratch" "${2:-}" > "$1"
  chmod +x "$1"
}

# run EXIT_STATUS [NAME=VALUE...] SCRIPT [ARGUMENT...]
run() {
  local status=0
  : > log
  env -i PATH="$scratch/bin" MARCHKIT_BUILD_DIR="my build" "${@:2}" >> log 2>&1 || status=$?
  [[ $status == "$1" ]] || fail "exit status $1, not $status"
}
fail() { echo "line ${BASH_LINENO[1]}: expected $1 in:" && cat log && exit 1; }
saw() { grep -qF -- "$1" log || fail "$1"; }
never() { ! grep -qF -- "$1" log || fail "no $1"; }

for tool in bin/{apt-get,c++,cmake,ctest,ninja} toolkit/bin/nvcc "my build/examples/render_volume"; do mock "$tool"; done
mock bin/nproc 'echo 7'
mock bin/id 'echo 0'

run 0 "$root/examples/run.sh" "a b.nrrd"
never apt-get
saw '[--parallel] [7] [--target] [render_volume]'
saw 'render_volume [-o] [my build/demo.png] [a b.nrrd]'
for output in -o -ox.png --output --output=x.png; do
  run 0 "$root/examples/run.sh" "$output"
  saw "render_volume [$output]"
done

run 0 MARCHKIT_CMAKE_ARGS="-DA=1 '-DB=2 3'" "$root/tests/run.sh" -R io
saw '[-DMARCHKIT_BUILD_TESTS=ON] [-DA=1] [-DB=2 3]'
saw 'ctest [--test-dir] [my build] [--output-on-failure] [--no-tests=error] [-R] [io]'
mock bin/ctest 'exit 8'
run 8 "$root/tests/run.sh"

mock bin/cmake nvcc
echo 'CMAKE_CUDA_COMPILER:FILEPATH=NOTFOUND' > "my build/CMakeCache.txt"
run 0 CUDA_HOME="$scratch/toolkit" "$root/examples/run.sh"
saw 'nvcc []'
saw '[-U] [CMAKE_CUDA_COMPILER]'
mock bin/cmake

mock bin/c++ '! grep -q -e png.h -e doctest.h'
run 0 "$root/examples/run.sh"
saw 'installing the missing packages: libpng-dev'
never doctest-dev
run 8 "$root/tests/run.sh"
saw '[--no-install-recommends] [libpng-dev] [doctest-dev]'

mock bin/id 'echo 1000'
run 1 "$root/examples/run.sh"
saw 'as root, run: apt-get install libpng-dev'
mock bin/sudo 'exec "$@"'
run 0 "$root/examples/run.sh"
saw 'sudo [env]'
mock bin/apt-get 'exit 100'
run 1 "$root/examples/run.sh"
saw 'could not install: libpng-dev'
never cmake
