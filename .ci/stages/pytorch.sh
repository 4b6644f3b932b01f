#!/usr/bin/env bash
# The PyTorch package, on the CPU: its tests under the newest and the oldest PyTorch, and each way to install it.
source "$(dirname "$0")/../common.sh"

python=$tools/pytorch/bin/python
oldest=$(sed -n 's/^dependencies = \["torch>=\(.*\)"\]$/\1/p' examples/pytorch/pyproject.toml)
old_python=$tools/pytorch-$oldest/bin/python
work=$(readlink -f "$out")/work
rm -rf "$work"
mkdir "$work"
pip=("$python" -m pip --quiet --no-cache-dir)
# These builds only have to be whole, and they take half as long without optimisation.
quick=(--no-build-isolation --no-index --no-deps -C cmake.define.MARCHKIT_CUDA=OFF -C cmake.build-type=None)

# marches FOLDER: the package in that folder runs, away from the checkout, and has its metadata.
marches() {
  cp examples/pytorch/tests/installed.py "$work"
  (cd "$work" && PYTHONPATH=$1 "$python" installed.py "$1")
}

wheel_from_the_sdist() {
  (cd examples/pytorch && "$python" -c "from scikit_build_core.build import build_sdist; build_sdist('$work')")
  "${pip[@]}" wheel "${quick[@]}" --wheel-dir "$work" "$work"/*.tar.gz
  "${pip[@]}" install --no-index --no-deps --target "$work/from_wheel" "$work"/*.whl
  marches "$work/from_wheel"
}

# From a repository of the files as they are now, committed or not.
git_url() {
  git init -q "$work/repository"
  sources | tar -c --ignore-failed-read -T - | tar -x -C "$work/repository"
  git -C "$work/repository" add --all
  git -C "$work/repository" -c user.name=CI -c user.email=ci@example.invalid commit -q -m "Today's files"
  "${pip[@]}" install "${quick[@]}" --target "$work/from_git" "git+file://$work/repository#subdirectory=examples/pytorch"
  marches "$work/from_git"
}

# On the same wheel, since one serves every version.
oldest_pytorch() {
  [[ -x $old_python ]] || micromamba create -y -q -p "$tools/pytorch-$oldest" --override-channels -c conda-forge \
    python=3.9 "pytorch-cpu=$oldest" 'numpy<2' pillow pytest pip
  PYTHONPATH=$work/from_wheel "$old_python" -m pytest -q -p no:cacheprovider examples/pytorch/tests
}

check "examples/pytorch/test.sh" bash examples/pytorch/test.sh
check "a wheel built from the source distribution" wheel_from_the_sdist
check "a git URL" git_url
check "the tests under Python 3.9 and PyTorch $oldest" oldest_pytorch
