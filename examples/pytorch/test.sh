#!/bin/sh
# usage: test.sh [PYTHON [pytest arguments]]
# Builds the package into PYTHON's environment and tests it. That needs torch, numpy, pillow, pytest and
# scikit-build-core 1.0; without PYTHON, micromamba makes such an environment in the cache folder. The build is for
# the CPU only, unless MARCHKIT_REQUIRE_GPU=1 or MARCHKIT_CUDA=ON.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
if [ $# -gt 0 ]; then
  python=$1
  shift
else
  prefix=${MARCHKIT_CI_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/marchkit-ci}/pytorch
  python=$prefix/bin/python
  [ -x "$python" ] || micromamba create -y -q -p "$prefix" --override-channels -c conda-forge \
    python=3.12 pytorch-cpu numpy pillow pytest scikit-build-core pip
fi
cuda=OFF
if [ "${MARCHKIT_REQUIRE_GPU:-0}" = 1 ]; then
  "$python" -c 'import sys, torch; torch.cuda.is_available() or sys.exit("MARCHKIT_REQUIRE_GPU=1, but there is no GPU")'
  cuda=ON
fi
"$python" -m pip install --quiet --no-build-isolation --no-index --no-deps --force-reinstall \
  -C cmake.define.MARCHKIT_CUDA="${MARCHKIT_CUDA:-$cuda}" -C cmake.define.MARCHKIT_WERROR=ON "$here"
exec "$python" -m pytest -q -p no:cacheprovider "$here/tests" "$@"
