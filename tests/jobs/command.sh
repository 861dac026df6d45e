#!/bin/bash
# `tacet job` on every transport, with every detector. With TACET_FULL=1, the UTS trees get every detector too.
# shellcheck source=tests/jobs/common.sh
source "$(dirname "$0")/common.sh"

detectors=$(tacet job uts --help | sed -n 's/^Detectors: //p' | tr ' ' ,)
count=$(tr , '\n' <<<"$detectors" | wc -l)
top=$TACET_SOURCE_DIR/src
walk_totals="files=$(find "$top" ! -type d | wc -l) directories=$(find "$top" -type d | wc -l)"
walk_totals+=" bytes=$(find "$top" ! -type d -printf '%s\n' | awk '{ sum += $1 } END { print sum }')"

job() {
  if [ "$transport" = mpi ]; then
    mpiexec -n 3 tacet job "$@"
  else
    tacet job "$@" --transport "$transport" --ranks 3
  fi
}

for transport in threads tcp mpi; do
  expect "$count" "reached=900 distance_sum=26100 transport=$transport" job sssp --graph grid:30x30 --detector "$detectors"
  expect "$count" "$walk_totals ranks=3" job walk "$top" --detector "$detectors"
  if [ -n "${TACET_FULL:-}" ]; then choice=("$count" "$detectors"); else choice=(1 auto); fi
  expect "${choice[0]}" "nodes=4130071 leaves=3305118 depth=10" job uts --tree T1 --detector "${choice[1]}"
  expect "${choice[0]}" "nodes=4112897 leaves=3599034 depth=1572" job uts --tree T3 --detector "${choice[1]}"
  refused "absent.gr: No such file" job sssp --graph "$scratch/absent.gr"
  refused "absent: No such file" job walk "$scratch/absent"
done

cd "$scratch"
printf 'Source,Target,Type,km\na,b,Directed,2\n=c,b,Directed,0.5\n' >one-way.csv
expect 1 "direction=directed weight=hops reached=2 distance_sum=1" tacet job sssp --graph one-way.csv
expect 2 "direction=undirected weight=km distance_sum=4.5" tacet job sssp --graph one-way.csv --undirected --weight km --ranks 1,5
expect 1 "source=b reached=1" tacet job sssp --graph one-way.csv --source b
tacet job sssp --graph one-way.csv --weight km --out distances.csv >/dev/null
diff distances.csv <(printf "node,distance\na,0\nb,2\n'=c,\n") || fail "--out"
gzip <one-way.csv | tacet graph - --format csv | grep '^3,2,1,' >/dev/null || fail "gzip on standard input"

refused "no node has the id 'z'" tacet job sssp --graph one-way.csv --source z
refused "not both" tacet job sssp --graph ring:3 --directed --undirected
refused "echo-time" tacet job uts --detector echo
expect 1 "detector=credit-apart" job sssp --graph ring:5 --detector credit
refused "T1, " tacet job uts --tree T9
refused "ranks" tacet job uts --ranks 0
refused "use --ranks" tacet job uts --rank 2
refused "mpirun -n" mpiexec -n 2 tacet job uts --ranks 3
