name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 60
    steps:
      - name: Install what checking out needs
        run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates git python3
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The release stage takes each release from the history.
      - uses: mamba-org/setup-micromamba@v2
      - name: Run every stage
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          bash .ci/run

  windows:
    runs-on: windows-2022
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        cuda: ["OFF", "ON"]
    steps:
      - uses: actions/checkout@v4
      - uses: ilammy/msvc-dev-cmd@v1
      - if: matrix.cuda == 'ON'
        uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: cuda
          init-shell: powershell
          create-args: -c conda-forge cuda-version=12.9 cuda-nvcc-impl cuda-cudart-dev cuda-cudart-static cuda-cccl
      - name: Install doctest
        run: vcpkg install doctest:x64-windows
      - name: Configure
        run: >
          cmake -S . -B build -G Ninja -DCMAKE_CXX_COMPILER=cl
          "-DCMAKE_TOOLCHAIN_FILE=$env:VCPKG_INSTALLATION_ROOT/scripts/buildsystems/vcpkg.cmake"
          -DMARCHKIT_CUDA=${{ matrix.cuda }} -DMARCHKIT_BUILD_TESTS=ON
          -DMARCHKIT_BUILD_EXAMPLES=OFF -DMARCHKIT_BUILD_BENCH=OFF
      - name: Build
        run: cmake --build build
      - name: Test
        run: ctest --test-dir build --output-on-failure --no-tests=error
