#!/bin/bash
# usage: run.sh MPIRUN FOLDER
# Runs the C, C++ and Fortran programs in FOLDER. TACET_PHASES sets the length of the long run, and
# TACET_TEST_RANKS its number of processes.
set -euo pipefail
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
# MPI libraries keep memory to the end.
export ASAN_OPTIONS=detect_leaks=0
mpirun=$1 folder=$2

expect() {
  local expected=$1 actual
  shift
  actual=$("$@")
  [ "$actual" = "$expected" ] || { echo "$*: got '$actual', not '$expected'"; exit 1; }
}

"$mpirun" -n 3 "$folder/c_interface"
"$mpirun" -n 2 "$folder/c_interface" threads
"$mpirun" -n "${TACET_TEST_RANKS:-3}" "$folder/c_interface" phases "${TACET_PHASES:-200}" auto
"$mpirun" -n 5 "$folder/c_interface" phases 5 \
  auto echo-time echo-priority four-counter two-wave safra dijkstra-scholten credit

# An error is fatal by default. A process that dies under mpirun may lose its last words, so this one is alone.
if said=$("$folder/c_interface" fatal 2>&1) || ! grep -qx idle <<<"$said" || grep -qx survived <<<"$said"; then
  echo "sending while idle was not what ended the process: $said"
  exit 1
fi

expect "59542 steps" "$mpirun" -n 2 "$folder/collatz"
expect $'4 hops\n8 hops\n12 hops' "$mpirun" -n 2 "$folder/relay"
if [ -e "$folder/fortran_interface" ]; then
  "$mpirun" -n 3 "$folder/fortran_interface"
  expect "59542 steps" "$mpirun" -n 2 "$folder/collatz_f08"
fi
