#!/usr/bin/env bash
# Mistakes that must fail to compile, each with its sentence.
source "$(dirname "$0")/../common.sh"

export CUDACXX=$cuda/bin/nvcc
check "tests/compile_errors/run.sh" tests/compile_errors/run.sh
