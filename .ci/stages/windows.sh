#!/usr/bin/env bash
# The CPU and simulated-warp tests, or the test files named, built with mingw-w64 and run under wine.
source "$(dirname "$0")/../common.sh"

mingw=(x86_64-w64-mingw32-g++-posix "${cxx_flags[@]}" -DDOCTEST_CONFIG_SUPER_FAST_ASSERTS -isystem "$out/include")
files=("$@")
(($# > 0)) || mapfile -t files < <(sources 'tests/suite/*_test.*')

# The tests stage has the full length.
export MARCHKIT_TEST_LONG_RAY=17000

build() {
  # Only doctest may come from the host's /usr/include.
  mkdir -p "$out/include"
  ln -sfn /usr/include/doctest "$out/include/doctest"
  local file objects=() test_flags
  cp tests/toolchains/after_windows.hpp "$out"
  "${mingw[@]}" -Og -x c++-header "$out/after_windows.hpp"
  for file in "${files[@]}" tests/support/*.c*; do
    objects+=("$out/$(basename "$file").o")
    test_flags=(-Og -Winvalid-pch -include "$out/after_windows.hpp")
    [[ $file == tests/suite/* ]] || test_flags=(-Og)
    "${mingw[@]}" "${test_flags[@]}" -x c++ -c "$file" -o "${objects[-1]}"
  done
  "${mingw[@]}" -static "${objects[@]}" -o "$out/tests.exe"
}

run() {
  WINEPREFIX=$out/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' wine "$out/tests.exe" | tee "$out/run.log"
  grep -qE 'test cases: .* [1-9][0-9]* passed \| +0 failed' "$out/run.log"
}

rm -f "$out/tests.exe"
check "mingw-w64 builds the tests after windows.h" build
check "they pass under wine" run
