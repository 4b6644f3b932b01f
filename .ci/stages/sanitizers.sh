#!/usr/bin/env bash
# The whole suite, or the test files named, on the CPU and the simulated warp under clang's ASan and UBSan.
source "$(dirname "$0")/../common.sh"
shopt -s extglob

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
  local file object flags objects=()
  for file in "${files[@]}" tests/support/*.c*; do
    object=$out/$(basename "$file").o
    case $file in
      # These run so long that optimising them pays. They are linked first, so that their copies of shared functions are kept.
      tests/suite/march/@(batch_size|march|march_cells|march_property)_test.*) flags=(-O1) objects=("$object" "${objects[@]}") ;;
      tests/suite/*) flags=(-include-pch "$out/headers.pch") objects+=("$object") ;;
      *) flags=() objects+=("$object") ;;
    esac
    "${clang[@]}" "${flags[@]}" -x c++ -c "$file" -o "$object"
  done
  "${clang[@]}" "${objects[@]}" -o "$out/tests"
}

rm -f "$out/tests"
check "clang builds ${#files[@]} test files with ASan and UBSan" build
check "they pass" "$out/tests"
