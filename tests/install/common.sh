# shellcheck shell=bash
# For the tests of the tacet that is on the PATH. They run in a scratch folder.
# shellcheck disable=SC2034 # The scripts that source this file use these.
here=$(dirname "$(readlink -f "$0")")
prefix=$(realpath "$(dirname "$(command -v tacet)")/..")
examples=$prefix/share/doc/tacet/examples
# shellcheck source=tests/install/mpi.sh
source "$here/mpi.sh"
scratch=$(mktemp -d)
trap 'jobs -p | xargs -r kill; wait; rm -rf "$scratch"' EXIT
cd "$scratch" || exit

fail() {
  echo "$*" >&2
  exit 1
}

# shows TEXT COMMAND...
shows() {
  local output
  output=$("${@:2}")
  [[ $output == *"$1"* ]] || fail "${*:2} did not show '$1': $output"
}
