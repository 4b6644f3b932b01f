#!/usr/bin/env bash
# The examples' file readers under libFuzzer, for a few seconds each.
source "$(dirname "$0")/../common.sh"

check "the readers" tests/fuzz/run.sh 3
