#!/usr/bin/env bash
# Usage: tests/sanitize_gpu.sh [doctest's options]
# Runs the GPU suite under each of compute-sanitizer's tools. Build it first with tests/run.sh.
set -euo pipefail
root=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/..
suite=${MARCHKIT_BUILD_DIR:-$root/build}/tests/suite/marchkit_tests
export MARCHKIT_REQUIRE_GPU=1
# One warp on the longest ray is too slow under racecheck.
export MARCHKIT_TEST_LONG_RAY=${MARCHKIT_TEST_LONG_RAY:-17000}

result=0
for tool in memcheck racecheck initcheck synccheck; do
  options=(--tool "$tool" --error-exitcode 1 --print-limit 10)
  # The tests copy whole buffers to the host, with their unused capacity. Kernels are still checked.
  [[ $tool != initcheck ]] || options+=(--check-api-memory-access no)
  echo "== $tool"
  compute-sanitizer "${options[@]}" "$suite" --test-suite=gpu "$@" || result=1
done
exit $result
