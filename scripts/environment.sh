# shellcheck shell=bash
# Creates conda-forge environments in the user's cache folder. Sourced by ./run.

readonly MICROMAMBA_VERSION=2.9.0-0
readonly MICROMAMBA_RELEASES=https://github.com/mamba-org/micromamba-releases/releases/download

say() { printf 'joust: %s\n' "$*" >&2; }
die() {
  say "$*"
  exit 1
}

# Prints the folder for environments and the compiler cache.
cache_folder() {
  local folder=${JOUST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/joust}
  if [[ $folder == *[[:space:]]* ]]; then
    # conda-forge's compiler cannot link from a prefix with a space in it.
    folder=/var/tmp/joust-$UID
    mkdir -m 700 "$folder" 2>/dev/null || true
    [[ -O $folder && ! -L $folder ]] ||
      die "$folder is not yours. Set JOUST_CACHE to a folder with no space in its path."
  fi
  mkdir -p "$folder" || die "Cannot create $folder. Set JOUST_CACHE to a writable folder."
  (cd "$folder" && pwd)
}

# download URL FILE
download() {
  if command -v curl >/dev/null; then
    curl --fail --silent --show-error --location --retry 3 --output "$2" "$1"
  elif command -v wget >/dev/null; then
    wget --quiet --output-document "$2" "$1"
  else
    die "Neither curl nor wget is installed. Install one, or put micromamba on PATH."
  fi
}

# fetch_micromamba FILE: downloads the pinned release, and keeps it only if its checksum matches.
fetch_micromamba() {
  local file=$1 platform expected actual
  case $(uname -sm) in
    'Linux x86_64')
      platform=linux-64
      expected=366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3
      ;;
    'Linux aarch64')
      platform=linux-aarch64
      expected=9f93b974adcb4d166996af969b6cd371287d1a3e52733704727884d9b74cb7a7
      ;;
    *) die "Joust runs on Linux, on x86-64 or Arm64. This machine is $(uname -sm)." ;;
  esac
  expected=${JOUST_MICROMAMBA_SHA256:-$expected}
  local url=${JOUST_MICROMAMBA_MIRROR:-$MICROMAMBA_RELEASES}/$MICROMAMBA_VERSION/micromamba-$platform
  say "Downloading micromamba $MICROMAMBA_VERSION."
  if ! download "$url" "$file.part"; then
    rm -f "$file.part"
    die "Could not download $url. Check the network, or put micromamba, mamba or conda on PATH."
  fi
  actual=$(sha256sum <"$file.part")
  if [[ ${actual%% *} != "$expected" ]]; then
    rm -f "$file.part"
    die "The checksum of $url is ${actual%% *}, not $expected, so it was discarded." \
      "Try again, or put micromamba, mamba or conda on PATH."
  fi
  chmod +x "$file.part" && mv "$file.part" "$file"
}

# package_manager CACHE: prints the program that creates environments.
package_manager() {
  local name own=$1/micromamba-$MICROMAMBA_VERSION/micromamba
  for name in micromamba mamba conda; do
    type -P "$name" && return
  done
  if [[ ! -x $own ]]; then
    mkdir -p "${own%/*}"
    fetch_micromamba "$own"
  fi
  printf '%s\n' "$own"
}

# create CACHE FILE PREFIX [FLAG...]: has the package manager put FILE's packages into PREFIX.
create() (
  local cache=$1 file=$2 manager packages
  manager=$(package_manager "$cache") || exit
  # Managers read environment files differently, but agree on this command.
  mapfile -t packages < <(sed -n '/^dependencies:/,$s/^  - //p' "$file")
  [[ $manager == "$cache"/* ]] && export MAMBA_ROOT_PREFIX=$cache/mamba
  # mamba alone ignores the usual name for a site's certificates.
  [[ -z ${CURL_CA_BUNDLE:-} ]] || export MAMBA_SSL_VERIFY=${MAMBA_SSL_VERIFY:-$CURL_CA_BUNDLE}
  "$manager" create --yes --quiet --prefix "${@:3}" \
    --override-channels --channel conda-forge "${packages[@]}" >&2
)

# prefix_of CACHE FILE: a prefix is named after its file's content.
prefix_of() {
  local digest
  digest=$(sha256sum <"$2")
  printf '%s\n' "$1/env-${digest:0:12}"
}

# environment CACHE FILE: prints the prefix of FILE's environment, creating it if need be.
# A prefix counts only once it is marked complete.
environment() {
  local cache=$1 file=$2 prefix
  prefix=$(prefix_of "$cache" "$file")
  if [[ ! -e $prefix/.complete ]]; then
    (
      flock 9
      [[ -e $prefix/.complete ]] && exit
      package_manager "$cache" >/dev/null
      say "Creating the environment of ${file##*/} in $prefix. This happens once."
      rm -rf "$prefix"
      create "$cache" "$file" "$prefix" ||
        die "Could not create the environment. Check the network and the free space in $cache," \
          "then run this again."
      touch "$prefix/.complete"
    ) 9>"$cache/lock" || return
  fi
  printf '%s\n' "$prefix"
}

# can_create CACHE FILE: whether the channel has FILE's packages, in builds that suit this machine.
can_create() (
  flock 9
  create "$1" "$2" "$1/trial" --dry-run &>/dev/null
) 9>"$1/lock"

# with_cuda CACHE FILE: prints the path of a copy of FILE that asks for llama.cpp's CUDA build.
with_cuda() {
  local copy
  copy=$(prefix_of "$1" "$2")-cuda.yml
  if [[ ! -e $copy ]]; then
    sed 's/^\(  - llama.cpp=[^=]*\)=.*/\1=cuda*/' "$2" >"$copy.$$" && mv "$copy.$$" "$copy"
  fi
  printf '%s\n' "$copy"
}

# environment_file CACHE FILE: prints FILE, or its CUDA copy if there is an NVIDIA driver and the
# channel has a build for it. A lack is remembered until the driver or FILE changes.
environment_file() {
  local cache=$1 file=$2 choice=${JOUST_LLAMA_BUILD:-auto} driver cuda
  [[ $choice =~ ^(auto|cuda|vulkan)$ ]] ||
    die "JOUST_LLAMA_BUILD is '$choice'. Choose auto, cuda or vulkan."
  if [[ $choice == cuda ]]; then
    file=$(with_cuda "$cache" "$file")
  elif [[ $choice == auto ]] &&
    driver=$(nvidia-smi --query-gpu=driver_version --format=csv,noheader 2>/dev/null); then
    driver=${driver%%[!0-9.]*}
    cuda=$(with_cuda "$cache" "$file")
    if [[ -e $(prefix_of "$cache" "$cuda")/.complete ]]; then
      file=$cuda
    elif [[ ! -e $cuda.lacking-$driver ]]; then
      if can_create "$cache" "$cuda"; then
        file=$cuda
      elif can_create "$cache" "$file"; then # Else the network is at fault.
        say "conda-forge has no CUDA build of our llama.cpp for the NVIDIA driver $driver."
        touch "$cuda.lacking-$driver"
      fi
    fi
  fi
  printf '%s\n' "$file"
}

# llama_build FILE: prints which of llama.cpp's builds that is.
llama_build() {
  case $1:$(uname -m) in
    *-cuda.yml:*) echo CUDA ;;
    *:x86_64) echo Vulkan ;;
    *) echo CPU ;;
  esac
}

# python_packages PREFIX FILE: prints a folder with FILE's packages for PREFIX's Python, installing
# them if need be. They stay apart, so that they cannot replace any of the environment's own.
python_packages() {
  local prefix=$1 file=$2 digest
  digest=$(sha256sum <"$file")
  local folder=$prefix/pip-${digest:0:12}
  if [[ ! -e $folder/.complete ]]; then
    (
      flock 9
      [[ -e $folder/.complete ]] && exit
      say "Installing the packages of ${file##*/} in $folder. This happens once."
      rm -rf "$folder"
      "$prefix/bin/python" -m pip install --quiet --no-compile --no-warn-conflicts \
        --root-user-action ignore --target "$folder" --requirement "$file" >&2 ||
        die "Could not install them. Check the network and the free space in $prefix," \
          "then run this again."
      touch "$folder/.complete"
    ) 9>"$prefix/pip.lock" || return
  fi
  printf '%s\n' "$folder"
}
