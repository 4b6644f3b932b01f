#!/usr/bin/env bash
# Mistakes that must fail to compile or draw a warning, each with its sentence.
source "$(dirname "$0")/../common.sh"

export CUDACXX=$cuda/bin/nvcc CLANGXX=clang++-22
check "tests/compile_errors/run.sh" tests/compile_errors/run.sh
