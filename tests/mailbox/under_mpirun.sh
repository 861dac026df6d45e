#!/bin/bash
# usage: under_mpirun.sh MPIRUN TEST_PROGRAM
# TACET_TEST_RANKS sets the number of processes.
set -euo pipefail
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
# MPI libraries keep memory to the end.
export ASAN_OPTIONS=detect_leaks=0

TACET_TEST_PLAIN_MPI=1 "$1" -n "${TACET_TEST_RANKS:-5}" "$2" --gtest_brief=1 --gtest_filter='-Mutex.*'
"$1" -n "${TACET_TEST_RANKS:-5}" "$2" --gtest_brief=1 --gtest_filter='Mutex.*'
