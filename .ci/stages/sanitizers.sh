#!/usr/bin/env bash
# The whole suite, or the test files named, on the CPU and the simulated warp under clang's ASan and UBSan.
source "$(dirname "$0")/../common.sh"

files=("$@")
(($# > 0)) || mapfile -t files < <(sources 'tests/suite/*_test.*')

# Long enough for several levels of blocks. The full length would take many minutes unoptimised.
export MARCHKIT_TEST_LONG_RAY=17000

clang=(clang++-22 "${cxx_flags[@]}" -DDOCTEST_CONFIG_SUPER_FAST_ASSERTS -O0 -gline-tables-only -D_GLIBCXX_ASSERTIONS
  "-fsanitize=address,undefined" -fno-sanitize-recover=all -pthread)

build() {
  # Reading the headers once saves a second for each file.
  printf '#include <%s>\n' marchkit/marchkit.hpp tests/support/test.hpp > "$out/headers.hpp"
  "${clang[@]}" -fpch-instantiate-templates -x c++-header "$out/headers.hpp" -o "$out/headers.pch"
  local file objects=() headers
  for file in "${files[@]}" tests/support/*.c*; do
    objects+=("$out/$(basename "$file").o")
    headers=(-include-pch "$out/headers.pch")
    [[ $file == tests/suite/* ]] || headers=()
    "${clang[@]}" "${headers[@]}" -x c++ -c "$file" -o "${objects[-1]}"
  done
  "${clang[@]}" "${objects[@]}" -o "$out/tests"
}

rm -f "$out/tests"
check "clang builds ${#files[@]} test files with ASan and UBSan" build
check "they pass" "$out/tests"
