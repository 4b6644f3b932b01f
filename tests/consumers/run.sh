#!/usr/bin/env bash
# Usage: tests/consumers/run.sh add_subdirectory|fetch_content|find_package|cpack|conan|copied_headers
# Builds and runs a program that marches and composites, in a project outside the source tree that takes marchkit
# in that way. fetch_content, cpack and conan are C++ projects; the others need nvcc, or CUDACXX.
set -euo pipefail
root=$(dirname "$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")")
way=${1:?name a way to take marchkit}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir "my project"
cp "$root"/tests/consumers/CMakeLists.txt "$root"/tests/toolchains/fog.{cu,hpp} "my project"

# consume LANGUAGE LOCATION [CMake flags]
consume() {
  CUDAARCHS=75 cmake -S "my project" -B build "-DWAY=$way" "-DLANGUAGE=$1" "-DMARCHKIT=$2" "${@:3}"
  cmake --build build
  build/consumer
}

configure_marchkit() {
  cmake -S "$root" -B package -DMARCHKIT_CUDA=OFF -DMARCHKIT_BUILD_{EXAMPLES,TESTS,BENCH}=OFF
}

case $way in
  add_subdirectory) consume CUDA "$root" ;;
  fetch_content)
    git init -q -b main upstream
    cp -r "$root"/{CMakeLists.txt,LICENSE,cmake,include} upstream
    git -C upstream add .
    git -C upstream -c user.name=test -c user.email=test@example.invalid commit -qm "Add marchkit"
    consume CXX "$work/upstream"
    ;;
  find_package)
    configure_marchkit
    cmake --install package --prefix "$work/installed"
    rm -r package
    mv installed "moved elsewhere"
    consume CUDA "$work/moved elsewhere"
    ;;
  cpack)
    configure_marchkit
    (cd package && cpack -G TGZ)
    mkdir unpacked
    tar -xzf package/marchkit-*.tar.gz -C unpacked --strip-components=1
    rm -r package
    consume CXX "$work/unpacked"
    ;;
  conan)
    export CONAN_HOME=$work/conan
    conan profile detect
    conan create "$root" --no-remote
    conan install --requires 'marchkit/[>=0.2]' --no-remote -g CMakeDeps -g CMakeToolchain --output-folder generated
    consume CXX "$work/generated" --toolchain "$work/generated/conan_toolchain.cmake" -DCMAKE_BUILD_TYPE=Release
    ;;
  copied_headers)
    cp -r "$root/include/marchkit" "my project"
    cd "my project"
    "${CUDACXX:-nvcc}" -std=c++17 -I. fog.cu -o fog
    ./fog
    ;;
  *) echo "unknown way '$way'" >&2 && exit 2 ;;
esac
