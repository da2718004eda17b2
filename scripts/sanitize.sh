#!/usr/bin/env bash
# Runs a suite on a sanitized build, and fails if any process that it starts makes a report.
# ./run sanitize calls it from the root.
#   sanitize.sh address|thread|thread-fast [SUITE [ARGUMENT...]]
set -euo pipefail
shopt -s nullglob
# shellcheck source=scripts/environment.sh
source scripts/environment.sh

[[ ${1:-} =~ ^(address|thread|thread-fast)$ ]] ||
  die "Name a sanitizer: address, which includes UBSan, thread, or thread-fast, which leaves out the kernels."
export JOUST_SANITIZER=$1
mkdir -p "build/$1"
reports=$(mktemp -d "$PWD/build/$1/reports-XXXX")

export ASAN_OPTIONS="log_path='$reports/asan'"
export LSAN_OPTIONS="suppressions='$PWD/scripts/foreign_leaks.txt':print_suppressions=0"
export UBSAN_OPTIONS="log_path='$reports/ubsan':print_stacktrace=1"
# TSan cannot see the locks of libraries that were built without it, such as libllama's OpenMP.
export TSAN_OPTIONS="log_path='$reports/tsan':ignore_noninstrumented_modules=1"

status=0
./run test "${@:2}" || status=$?
found=("$reports"/*)
if ((${#found[@]} > 0)); then
  head -n 60 "${found[@]}" >&2
  die "${#found[@]} processes made reports, which are in $reports."
fi
rmdir "$reports"
exit "$status"
