#!/usr/bin/env bash
# The whole suite, or the test files named, on the CPU and the simulated warp under clang's ASan and UBSan.
source "$(dirname "$0")/../common.sh"

files=("$@")
(($# > 0)) || mapfile -t files < <(sources 'tests/suite/*_test.*')

# Long enough for several levels of blocks. The full length would take many minutes unoptimised.
export MARCHKIT_TEST_LONG_RAY=17000

check "ASan and UBSan on ${#files[@]} test files" build_and_run clang++-22 "${cxx_flags[@]}" \
  -DDOCTEST_CONFIG_SUPER_FAST_ASSERTS -O0 -gline-tables-only -D_GLIBCXX_ASSERTIONS \
  -fsanitize=address,undefined -fno-sanitize-recover=all -pthread -x c++ "${files[@]}" tests/support/*.c*
