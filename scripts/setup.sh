# shellcheck shell=bash
# Shared by ./try, ./test and .ci/run, which source it from the project's root.

# shellcheck disable=SC2034 # The scripts that source this file use these lists.
command_packages=(
  g++ cmake make ninja-build pkg-config libopenmpi-dev openmpi-bin libasio-dev libssl-dev libcli11-dev libfmt-dev
  nlohmann-json3-dev libpugixml-dev libgraphviz-dev zlib1g-dev libxxhash-dev
)
test_packages=(libgtest-dev libgmock-dev gfortran mpich libmpich-dev iproute2 nftables sqlite3)

# need PACKAGE...: installs those of these Debian or Ubuntu packages that are missing.
need() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu, so nothing is installed. The build needs the like of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    # shellcheck disable=SC2016 # dpkg-query expands this itself.
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "These packages are missing, and will be installed: ${missing[*]}" >&2
  if ((EUID != 0)); then
    as_root=(sudo)
    if ! { sudo -n true || sudo -v; } 2>/dev/null; then
      echo "That takes root. Have this run, then try again: apt-get install ${missing[*]}" >&2
      exit 2
    fi
  fi
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# configure FOLDER [CMAKE_OPTION...]
configure() { CMAKE_GENERATOR=Ninja cmake -S . -B "$1" --log-level=WARNING "${@:2}" >&2; }

# build FOLDER TARGET [CMAKE_OPTION...]
build() {
  configure "$1" "${@:3}"
  cmake --build "$1" --target "$2" --parallel "$(nproc)" >&2
}
