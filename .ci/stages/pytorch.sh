#!/usr/bin/env bash
# The PyTorch example, on the CPU.
source "$(dirname "$0")/../common.sh"

check "examples/pytorch/test.sh" bash examples/pytorch/test.sh
