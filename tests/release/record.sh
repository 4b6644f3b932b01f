#!/usr/bin/env bash
# Usage: tests/release/record.sh VERSION COMMIT PYTHON
# Adds a release to those that CI holds: tests/release/VERSION gets the commit's name, and the checkpoints and
# state_dicts that its code makes. PYTHON needs torch and scikit-build-core, and its environment is not changed.
set -euo pipefail
(($# == 3)) || { echo "usage: $0 VERSION COMMIT PYTHON" >&2 && exit 2; }
here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
root=$here/../..
folder=$here/$1
commit=$(git -C "$root" rev-parse --verify "$2^{commit}")
python=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

git -C "$root" archive "$commit" | tar -x -C "$work"
mkdir -p "$folder"
g++ -std=c++17 "-I$work/include" "$here/checkpoints.cpp" -o "$work/checkpoints"
"$work/checkpoints" write "$folder"
"$python" -m pip install --quiet --no-build-isolation --no-index --no-deps --target "$work/package" \
  -C cmake.define.MARCHKIT_CUDA=OFF "$work/examples/pytorch"
PYTHONPATH=$work/package "$python" "$root/examples/pytorch/tests/released_grids.py" "$folder/state_dicts.pt"
echo "$commit" > "$folder/commit"
