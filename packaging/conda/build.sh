#!/usr/bin/env bash
# rattler-build runs this in a copy of the sources.
set -euo pipefail

# The compiler's package sets flags of its own. Joust's are those that it is tested with.
export CXXFLAGS="-isystem $PREFIX/include"
# Each build installs the compiler anew.
export CCACHE_COMPILERCHECK=content
[[ -n ${CCACHE_DIR:-} ]] || export CCACHE_DISABLE=1 CCACHE_DIR=$PWD/build/ccache

cmake -S . -B build -G Ninja -DCMAKE_PREFIX_PATH="$PREFIX" -DCMAKE_INSTALL_PREFIX="$PREFIX" \
  -DCMAKE_CXX_COMPILER_LAUNCHER=ccache
cmake --build build --parallel "$CPU_COUNT"
cmake --install build --strip
