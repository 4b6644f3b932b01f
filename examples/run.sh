#!/usr/bin/env bash
# Usage: examples/run.sh [render_volume's arguments]
# Installs missing packages, builds render_volume and runs it. Without -o, it writes build/demo.png.
# MARCHKIT_BUILD_DIR moves build/, and MARCHKIT_CMAKE_ARGS adds CMake flags.
set -euo pipefail
root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
# shellcheck source-path=SCRIPTDIR source=../cmake/packages.sh
source "$root/cmake/packages.sh"

need_example_packages
install_missing
configure -DMARCHKIT_BUILD_EXAMPLES=ON
compile --target render_volume

output=(-o "$build/demo.png")
for argument in "$@"; do
  case $argument in
    --) break ;;
    -o* | --output | --output=*) output=() ;;
  esac
done
exec "$build/examples/render_volume" "${output[@]}" "$@"
