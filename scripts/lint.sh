#!/usr/bin/env bash
# Checks format, layers, lint and types. ./run lint calls it from the root, with the tools on PATH.
#   lint.sh PREFIX [--fix | FOLDER]
# With a folder, such as src/front/api, the compiler and clang-tidy read only that.
set -euo pipefail
shopt -s globstar nullglob

prefix=$1
shift
cxx=(src/**/*.{cc,h} tests/**/*.{cc,h} scripts/*.h bench/*.{cc,h})

if [[ ${1:-} == --fix ]]; then
  clang-format -i "${cxx[@]}"
  ruff check --quiet --fix-only
  ruff format --quiet
  exit
fi

clang-format --dry-run --Werror "${cxx[@]}"
python scripts/check_layers.py src
shellcheck --external-sources run .ci/run scripts/*.sh packaging/conda/build.sh
ruff check --quiet
ruff format --check --quiet
mypy --no-error-summary
tsc --noEmit --allowJs --checkJs --strict --target es2022 --module es2022 src/front/web/assets/*.js

folder=${1:-}
# Clang runs a little faster with its heap in huge pages.
export GLIBC_TUNABLES=glibc.malloc.hugetlb=1
# The flags must be those under which clang-tidy sees the sources.
clang=(clang++-22 --no-default-config -ccc-install-dir "$prefix/bin"
  --sysroot "$("$prefix/bin/g++" -print-sysroot)" -isystem "$prefix/include"
  -std=gnu++23 -O1 -DFMT_SHARED)
python scripts/check_non_unity.py build "./$folder" "${clang[@]}"

prelude=$PWD/build/lint_prelude.pch
"${clang[@]}" -fpch-instantiate-templates -x c++-header scripts/lint_prelude.h -o "$prelude"

# Each line of the input is a file and its flags. One queue keeps every core busy to the end.
tidy() {
  xargs -r -L 1 -P "$(nproc)" clang-tidy -p build --quiet \
    --extra-arg="-isystem$prefix/include" --extra-arg=-Wno-c2y-extensions --extra-arg=-Qunused-arguments \
    --extra-arg=-O1 --extra-arg=-include-pch --extra-arg="$prelude"
}

# with_flags FLAG...: turns a list of files into such lines.
with_flags() {
  local file
  while read -r file; do printf '"%s" ' "$@" && printf '"%s"\n' "$file"; done
}

units=$(grep -oP '"file": "\K[^"]+' build/compile_commands.json |
  grep -F -e "$PWD/$folder" -e "$PWD/build/$folder" | sort -u)
tests='(?<!support)_tests\.dir/|_test\.cc$'
# A using-declaration whose name no later line has without a qualifier, outside comments and strings.
unused_using='using [\w:]+::(\w+);(?![\s\S]*^[^/"\n]*(?<![:.>\w])\2\b)'
{
  { grep -vP "$tests" <<<"$units" || true; } | with_flags --checks=
  # Following every path through GoogleTest's macros would take longer than all the rest.
  { grep -P "$tests" <<<"$units" || true; } | with_flags '--checks=-clang-analyzer-*'
  # These checks see only a unit's main file, so they go again over the files that they concern.
  { grep -lzP "(?m)^ *(#if|namespace \w+ =|$unused_using)" src/**/*.cc tests/**/*.cc |
    grep "^$folder" || true; } |
    with_flags '--checks=-*,misc-unused-*-decls,readability-redundant-preprocessor' \
      --extra-arg="-I$PWD/tests" --extra-arg="-isystem$prefix/include/eigen3"
} | tidy
echo "Lint is clean."
