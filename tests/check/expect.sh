# shellcheck shell=bash
# Moves to a scratch folder, and defines `expect`.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit

# expect STATUS TEXT COMMAND...
expect() {
  local wanted=$1 text=$2 status=0
  shift 2
  "$@" >out 2>&1 || status=$?
  if [ "$status" != "$wanted" ] || ! grep -qF -- "$text" out; then
    echo "$*: expected status $wanted and '$text', but got status $status and:"
    cat out
    exit 1
  fi
}
