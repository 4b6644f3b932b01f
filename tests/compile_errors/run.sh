#!/usr/bin/env bash
# Usage: tests/compile_errors/run.sh [NUMBER...]
# Compiles each mistake in mistakes.cu, and checks its first error. It needs nvcc, or CUDACXX.
set -euo pipefail
cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")"
export LC_ALL=C

# With -isystem and no warning flags, which is when a compiler is at its quietest.
compile() {
  local flags=(-std=c++17 -isystem ../../include "-DMISTAKE=$1" mistakes.cu)
  if (($1 < 100)); then
    "${CXX:-c++}" -fsyntax-only -x c++ "${flags[@]}"
  else
    "${CUDACXX:-nvcc}" -ptx -o /dev/null "${flags[@]}"
  fi
}

# The file is right without its mistakes.
compile 0
compile 100

result=0
while read -r number text; do
  (($# == 0)) || [[ " $* " == *" $number "* ]] || continue
  if output=$(compile "$number" 2>&1); then
    echo "wrong: mistake $number compiles"
    result=1
  elif first=$(grep -m 1 -E 'error( #[0-9A-Z-]+)?:' <<< "$output") && [[ $first == *"$text"* ]]; then
    echo "right: mistake $number: $text"
  else
    echo "wrong: mistake $number should say '$text', and says: $first"
    result=1
  fi
done < <(sed -nE 's|^#(el)?if MISTAKE == ([0-9]+) +// |\2 |p' mistakes.cu)
exit $result
