#!/usr/bin/env bash
# Usage: tests/run.sh [ctest's arguments]
# Installs missing packages, builds everything and runs the tests. ctest lists skipped tests at the end.
# MARCHKIT_BUILD_DIR moves build/, and MARCHKIT_CMAKE_ARGS adds CMake flags.
set -euo pipefail
root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
# shellcheck source-path=SCRIPTDIR source=../cmake/packages.sh
source "$root/cmake/packages.sh"

need_example_packages
need_test_packages
install_missing
configure -DMARCHKIT_BUILD_EXAMPLES=ON -DMARCHKIT_BUILD_TESTS=ON
compile --target all
exec ctest --test-dir "$build" --output-on-failure --no-tests=error "$@"
