#!/usr/bin/env bash
# The property tests and the segment engine's, or the test files named, under clang's ASan and UBSan.
source "$(dirname "$0")/../common.sh"

files=("$@")
(($# > 0)) || files=(tests/suite/{march/march_property_test.cpp,segments/scan_test.cu,composite/{composite,accumulate}_test.cu})

check "ASan and UBSan" build_and_run clang++-22 "${cxx_flags[@]}" -DDOCTEST_CONFIG_SUPER_FAST_ASSERTS \
  -O0 -gline-tables-only -D_GLIBCXX_ASSERTIONS -fsanitize=address,undefined -fno-sanitize-recover=all \
  -pthread -x c++ "${files[@]}" tests/support/*.c*
