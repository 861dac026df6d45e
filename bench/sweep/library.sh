# shellcheck shell=bash
# The sweep's rows for the library. Each program there says what its calls do.

# starter TRANSPORT RANKS sets `start` to what goes before a program with that many ranks.
starter() {
  start=()
  [[ $1 != mpi ]] || start=(mpirun --oversubscribe -n "$2")
}

# by_count CALL SMALL LARGE [ALGORITHM]: on two ranks.
by_count() {
  local transport start
  for transport in ${transports:-threads mpi tcp}; do
    starter "$transport" 2
    row "$1${4:+ $4}, $transport" "$2 $3 $((10 * $3))" n "${start[@]}" sweep_calls "$1" "$transport" 2 @ "${@:4}"
  done
}

# by_ranks CALL COUNT UNITS [ALGORITHM]: the size is the number of ranks.
by_ranks() {
  local transport start
  local -A ranks=([threads]="2 30 300" [mpi]="2 4 40" [tcp]="2 4 40")
  for transport in threads mpi tcp; do
    starter "$transport" @
    row "ranks: $1${4:+ $4}, $transport" "${ranks[$transport]}" "$3" \
      "${start[@]}" sweep_calls "$1" "$transport" @ "$2" "${@:4}"
  done
}

sweep_detector() {
  local algorithm
  by_count detector-count 100 10000000
  by_count detector-contribute 100 1000000
  by_count detector-slots 100 30000
  by_count detector-holds 100 30000
  by_count detector-create 10 500
  by_count detector-nested 10 3000
  by_count detector-workers 10 200
  for algorithm in auto echo-time four-counter safra dijkstra-scholten credit; do
    by_count detector-phases 10 500 "$algorithm"
  done
  transports=mpi by_count c-phases 10 10000
  transports=mpi by_count c-token 10 10000
  transports=mpi by_count c-create 10 300
  if command -v sweep_fortran >/dev/null; then
    row "fortran-phases, mpi" "10 10000 100000" n mpirun -n 2 sweep_fortran @
  fi
  by_ranks detector-phases 100 "100 * n"
  by_ranks detector-create 20 "20 * n"
}

sweep_mailbox() {
  by_count mailbox-scatter 100 2000000
  by_count mailbox-two-types 100 500000
  by_count mailbox-strings 100 300000
  by_count mailbox-100-kib 10 500
  by_count mailbox-one-vector 10 30000
  by_count mailbox-one-map 100 50000
  by_count mailbox-broadcast 100 500000
  by_count mailbox-token 10 2000
  by_count mailbox-phases 10 1000
  by_count mailbox-poll 100 500000
  by_count mailbox-steps 100 500000
  by_count mailbox-create 10 500
  by_ranks mailbox-scatter 100000 "100000 * n"
  by_ranks mailbox-two-hops 100000 "100000 * n"
  by_ranks mailbox-broadcast 100 "100 * n * n"
  by_ranks mailbox-token 2000 2000
}

sweep_mutex() {
  local algorithm
  by_count mutex-one-asks 10 1000
  for algorithm in ricart-agrawala maekawa lamport roucairol-carvalho suzuki-kasami; do
    by_count mutex-all-ask 10 1000 "$algorithm"
  done
  by_count mutex-threads 2 30
  by_count mutex-many 2 20
  by_ranks mutex-all-ask 3 "3 * n * n" ricart-agrawala
  by_ranks mutex-all-ask 3 "3 * n * sqrt(n)" maekawa
}

sweep_lock() {
  local how
  for how in agent embedded; do
    row "lock-cycle, $how" "10 1000 10000" n sweep_locks lock-cycle $how @
    row "lock-refusals, $how" "10 1000 10000" n sweep_locks lock-refusals $how @
    row "lock-looks, $how" "10 100000 1000000" n sweep_locks lock-looks $how @
    row "lock-names, $how" "10 9000 90000" n sweep_locks lock-names $how @
    row "lock-sharers, $how" "10 500 5000" n sweep_locks lock-sharers $how @
    row "lock-waiters, $how" "3 300 3000" "5 * n" sweep_locks lock-waiters $how @
  done
  row "lock-cycle-in-c, agent" "10 1000 10000" n sweep_locks lock-cycle-in-c agent @
}

sweep_library() {
  sweep_detector
  sweep_mailbox
  sweep_mutex
  sweep_lock
}
