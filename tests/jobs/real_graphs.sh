#!/bin/bash
# Real graph files against independently computed figures, where such a collection is at hand. With TACET_FULL=1,
# every file also runs under MPI at each count of ranks.
# shellcheck source=tests/jobs/common.sh
source "$(dirname "$0")/common.sh"
[ -f "$TACET_SHARED_GRAPHS/expected.tsv" ] || { echo "skipped: there is no folder of real graphs with their answers" && exit 77; }
cd "$TACET_SHARED_GRAPHS"

check_paths() {
  local job=(tacet job sssp --graph "$file" --undirected --detector "echo-time,echo-priority" "${@:2}")
  local wanted="reached=$reached distance_sum=$1"
  expect 6 "$wanted" "${job[@]}" --ranks 1,2,7
  [[ -n ${TACET_FULL:-} || $file = *.gr ]] || return 0
  for ranks in 1 2 7; do expect 2 "$wanted ranks=$ranks" mpiexec -n $ranks "${job[@]}" --transport mpi; done
}

while IFS=$'\t' read -r file nodes edges components first reached hops_sum weighted_sum; do
  expect 1 "nodes=$nodes edges=$edges components=$components" tacet graph "$file"
  grep -qF ",$first," "$scratch/out" || fail "$file: the first node is not $first"
  check_paths "$hops_sum" --unweighted
  if [ "$file" = world.gml ]; then
    check_paths "$weighted_sum" --weight dist
  elif [ "$weighted_sum" != - ]; then
    check_paths "$weighted_sum"
  fi
done < <(tail -n +2 expected.tsv)
