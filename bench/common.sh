# shellcheck shell=bash
# Sourced by each area's `run`. It leaves the shell at the project's root.
set -euo pipefail
script=$(realpath "$0")
cd "$(dirname "${BASH_SOURCE[0]}")/.."
export LC_ALL=C OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 PATH=$PWD/build/bin:$PATH

# build TARGET...
build() {
  cmake -S . -B build -DTACET_BUILD_BENCH=ON >/dev/null
  cmake --build build --parallel "$(nproc)" --target "$@" >/dev/null
}

# sized USUAL TINY prints the first, or under TACET_BENCH_SMOKE the second, which shows only that a benchmark runs.
sized() { if [[ -z ${TACET_BENCH_SMOKE:-} ]]; then echo "$1"; else echo "$2"; fi; }

# Prints the comment at the head of the script.
usage() {
  sed -n '2,/^[^#]/s/^# \?//p' "$script" >&2
  exit 2
}
