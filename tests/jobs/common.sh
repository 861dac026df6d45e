# shellcheck shell=bash
# What the scripts in this folder share.
set -euo pipefail
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# expect ROWS "COLUMN=VALUE ..." COMMAND...
# The command prints that many rows, each with those values. Numbers may differ by one part in 10^9.
expect() {
  "${@:3}" --format csv </dev/null >"$scratch/out" || fail "${*:3}: exit status $?"
  awk -F, -v rows="$1" -v wanted="$2" '
    NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i; next }
    {
      for (i = split(wanted, pairs, " "); i > 0; i--) {
        split(pairs[i], pair, "=")
        if (!(pair[1] in column)) exit bad = 1
        found = $column[pair[1]]
        near = pair[2] ~ /^[0-9]+\.[0-9]+$/ && (found - pair[2]) ^ 2 <= (1e-9 * pair[2]) ^ 2
        if (found "" != pair[2] "" && !near) exit bad = 1
      }
    }
    END { exit bad || NR - 1 != rows }' "$scratch/out" || fail "${*:3}: expected $1 rows of $2, got $(cat "$scratch/out")"
}

# refused MESSAGE COMMAND...
# The command exits 2, prints no result, and gives the message once.
refused() {
  local status=0
  "${@:2}" </dev/null >"$scratch/out" 2>"$scratch/err" || status=$?
  [[ $status = 2 && ! -s $scratch/out && $(grep -cF -- "$1" "$scratch/err") = 1 ]] ||
    fail "${*:2}: expected status 2 and '$1', got $status and $(cat "$scratch/err")"
}
