#!/usr/bin/env bash
# Projects outside the source tree, which take marchkit in each of the ways that the docs give.
source "$(dirname "$0")/../common.sh"

export CUDACXX=$cuda/bin/nvcc
for way in add_subdirectory fetch_content find_package cpack conan copied_headers; do
  check "$way" tests/consumers/run.sh $way
done
