#!/usr/bin/env bash
# Formatting, the linters of Python and shell, and integer types whose width differs on Windows.
source "$(dirname "$0")/../common.sh"

# The compiler strips the comments. `long long` has 64 bits everywhere.
no_long() {
  local file found=0
  for file in $(sources include); do
    g++ -x c++ -fpreprocessed -dD -E -P -w "$file" | sed -E 's/"([^"\\]|\\.)*"//g; s/\blong long\b//g' > "$out/code"
    if grep -H --label="$file" -E '\blong\b|\b(0[xX][0-9a-fA-F]+|[0-9]+)[uU]?[lL][uU]?\b' < "$out/code"; then found=1; fi
  done
  return $found
}

mapfile -t cpp < <(sources '*.cpp' '*.hpp' '*.cu' '*.cuh' '*.h' '*.c')
mapfile -t python < <(sources '*.py' | grep -vE '(^|/)(tests?/|test_[^/]*$|conftest\.py$)')
mapfile -t shell < <(sources '*.sh' .ci/run)

check "clang-format" clang-format-22 --dry-run -Werror "${cpp[@]}"
check "no bare long and no 1L in include/" no_long
check "ruff check" ruff check --no-cache .
check "ruff format" ruff format --no-cache --check .
check "mypy" mypy --cache-dir "$out/mypy" --disallow-untyped-defs --ignore-missing-imports "${python[@]}"
check "shellcheck" shellcheck --severity=warning --exclude=SC1090,SC1091,SC2154 "${shell[@]}"
