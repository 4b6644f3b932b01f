#!/usr/bin/env bash
# Usage: tests/fuzz/run.sh [SECONDS [READER...]]
# Fuzzes each file reader for SECONDS (default 10) with libFuzzer, ASan and UBSan. It needs clang and its
# runtime (Debian: clang-22 libclang-rt-22-dev), and the examples' packages. FUZZ_CXX names another clang.
# The corpus and any failing input are kept in build/fuzz; `build/fuzz/READER FILE` replays one.
set -euo pipefail
here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
root=${here%/tests/fuzz}
out=${MARCHKIT_BUILD_DIR:-$root/build}/fuzz
seconds=${1:-10}
readers=("${@:2}")
((${#readers[@]} > 0)) || readers=(npy nrrd image transforms)

die() { echo "fuzz: $*" >&2 && exit 1; }
[[ $seconds =~ ^[1-9][0-9]*$ ]] || die "SECONDS must be a positive whole number, not '$seconds'"
compiler=${FUZZ_CXX:-$(command -v clang++-22 || command -v clang++)} || die "found no clang++"

for reader in "${readers[@]}"; do
  io=$root/examples/io
  case $reader in
    npy) inputs=() ;;
    nrrd) inputs=("$io/nrrd.cpp" "$io/nrrd_header.cpp" "$io/nrrd_orientation.cpp" -lz) ;;
    image) inputs=("$io/image.cpp" "$io/png.cpp" "$io/jpeg.cpp" -lpng -ljpeg) ;;
    transforms) inputs=("$io/transforms.cpp" "$io/camera_keys.cpp") ;;
    *) die "unknown reader '$reader'; use npy, nrrd, image or transforms" ;;
  esac
  mkdir -p "$out/$reader.corpus"
  "$compiler" -std=c++17 -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS -fsanitize=fuzzer,address,undefined \
    -fno-sanitize-recover=all -I "$root" "$here/$reader.cpp" "${inputs[@]}" -o "$out/$reader"
  # No file of 1 KiB can hold 64 MiB, so the limit catches a reader that allocates what a header claims.
  if ! "$out/$reader" -max_total_time="$seconds" -max_len=1024 -malloc_limit_mb=64 -timeout=20 \
    -artifact_prefix="$out/$reader." "$out/$reader.corpus" "$here/seeds/$reader" &> "$out/$reader.log"; then
    tail -n 60 "$out/$reader.log" >&2
    die "$reader failed"
  fi
  echo "fuzz: $reader: $(tail -n 1 "$out/$reader.log")"
done
