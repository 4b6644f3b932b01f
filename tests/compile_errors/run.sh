#!/usr/bin/env bash
# Usage: tests/compile_errors/run.sh [NUMBER...]
# Compiles each mistake in mistakes.cu, and checks its first error, or its first warning if it says so.
# It needs nvcc and clang++, or CUDACXX and CLANGXX.
set -euo pipefail
cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")"
export LC_ALL=C

# With -isystem and no warning flags, which is when a compiler is at its quietest.
compile() {
  local flags=(-std=c++17 -isystem ../../include "-DMISTAKE=$1" mistakes.cu)
  if (($1 < 100)); then
    "${CXX:-c++}" -fsyntax-only -x c++ "${flags[@]}"
  elif (($1 >= 200)); then
    "${CLANGXX:-clang++}" -fsyntax-only -x c++ "${flags[@]}"
  else
    # Its warnings come from the host compiler, so it must get that far.
    "${CUDACXX:-nvcc}" -c -o /dev/null "${flags[@]}"
  fi
}

# The file is right without its mistakes.
for none in 0 100 200; do
  if ! output=$(compile $none 2>&1) || [[ -n $output ]]; then
    echo "wrong: without a mistake, the compiler says: $output"
    exit 1
  fi
done

result=0
tried=0
while read -r number text; do
  (($# == 0)) || [[ " $* " == *" $number "* ]] || continue
  tried=$((tried + 1))
  if [[ $text == warning:* ]]; then
    if output=$(compile "$number" 2>&1) && [[ $(grep -m 1 warning <<< "$output") == *"${text#warning: }"* ]]; then
      echo "right: mistake $number: $text"
    else
      echo "wrong: mistake $number should compile with the $text, and says: $output"
      result=1
    fi
  elif output=$(compile "$number" 2>&1); then
    echo "wrong: mistake $number compiles"
    result=1
  elif first=$(grep -m 1 -E 'error( #[0-9A-Z-]+)?:' <<< "$output") && [[ $first == *"${text#alone: }"* ]] &&
    [[ $text != alone:* || $(grep -cE 'error( #[0-9A-Z-]+)?:' <<< "$output") == 1 ]]; then
    echo "right: mistake $number: $text"
  else
    echo "wrong: mistake $number should say '$text', and says: $first"
    result=1
  fi
done < <(sed -nE 's|^#(el)?if MISTAKE == ([0-9]+) +// |\2 |p' mistakes.cu)

wanted=$#
((wanted > 0)) || wanted=$(grep -cE '^#.*MISTAKE == [0-9]' mistakes.cu || true)
if ((tried == 0 || tried != wanted)); then
  echo "wrong: $tried of $wanted mistakes were found and tried"
  result=1
fi
exit $result
