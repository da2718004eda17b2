#!/usr/bin/env bash
# Builds the conda package, and prints the channel that holds it. ./run package calls it with
# rattler-build on PATH.
#   package.sh CACHE ROOT [GIT_URL [BRANCH_OR_TAG]]
set -euo pipefail
# shellcheck source=scripts/environment.sh
source "$(dirname "${BASH_SOURCE[0]}")/environment.sh"

cache=$1 root=$2 url=${3:-} branch=${4:-}
(($# <= 4)) && [[ $url != -* ]] || die "Usage: ./run package [GIT_URL [BRANCH_OR_TAG]]"

# The compiler cache needs the same paths each time, and the compiler needs them without a space.
work=$cache/package
mkdir -p "$work"
exec 9>"$work/lock"
flock 9
rm -rf "$work/clone" "$work/output"

sources=$root
if [[ -n $url ]]; then
  sources=$work/clone
  git -c advice.detachedHead=false clone --quiet ${branch:+--branch "$branch"} -- "$url" "$sources" ||
    die "Could not clone the sources. Check the URL, the branch or tag, and that git is installed."
  [[ -f $sources/packaging/conda/recipe.yaml ]] ||
    die "That commit has no packaging/conda/recipe.yaml. Name a branch or tag of Joust that has."
fi

CCACHE_DIR=$cache/ccache rattler-build build --recipe "$sources/packaging/conda/recipe.yaml" \
  --channel conda-forge --output-dir "$work/output" --no-build-id >&2 9>&- ||
  die "The package could not be built. The lines above give the cause."

channel=$root/build/channel
rm -rf "$channel" "$work/clone"
mkdir -p "$channel"
cp -r "$work/output"/{noarch,linux-*} "$channel"
printf '%s\n' "$channel"
