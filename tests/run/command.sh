#!/usr/bin/env bash
# Usage: command.sh PROTOCOLS threads|tcp|mpi [MPIRUN]
# `run` on one transport: right protocols pass, and each kind of wrong one gets its own status and words.
# shellcheck source=tests/jobs/common.sh
source "$(dirname "$0")/../jobs/common.sh"
protocols=$1 transport=$2 mpirun=${3:-}
# MPI libraries keep memory to the end.
[[ $transport != mpi ]] || export ASAN_OPTIONS=detect_leaks=0

# on NODES ARGUMENT...
on() {
  if [[ $transport = mpi ]]; then
    "$mpirun" -n "$1" "$protocols" run "${@:2}"
  else
    "$protocols" run "${@:2}" --nodes "$1" --transport "$transport"
  fi
}

# exits STATUS WORDS COMMAND...
exits() {
  local status=0
  "${@:3}" </dev/null >"$scratch/out" 2>&1 || status=$?
  [[ $status = "$1" && $(grep -cF -- "$2" "$scratch/out") = 1 ]] ||
    fail "${*:3}: expected status $1 and '$2' once, got $status and $(cat "$scratch/out")"
}

expect 1 "verdict=ok nodes=4 transport=$transport inputs=47" on 4 coins --coins 7 --optional-inputs 10
expect 1 "verdict=ok inputs=5 messages=5" on 3 coins --last-only --optional-inputs 0
exits 1 '"every coin is banked" never comes true' on 3 coins --algorithm forgets
exits 1 '"no coin is forged" does not hold at node 0' on 3 coins --algorithm doubles
exits 3 "gave up after 0.3 s" on 3 coins --algorithm restless --time 0.3

expect 1 "verdict=ok algorithm=queue entries=60 violations=0" on 3 mutex
exits 1 "while another node held the lock" on 3 mutex --algorithm lavish --entries 100
exits 3 "waits for entry" on 3 mutex --algorithm miserly --time 0.3

expect 1 "verdict=ok basic_messages=2000" on 4 termination --algorithm echo-time --graph ring:4 --messages 2000
exits 3 "gave up after 0.3 s" on 3 termination --algorithm mute --time 0.3
exits 1 "termination was announced after" on 3 termination --algorithm hasty --messages 1000000

case $transport in
  threads)
    ONE_PROBLEM=1 expect 3 "verdict=ok" "$protocols" run --nodes 1..3
    expect 1 "nodes=5" "$protocols" run coins --graph complete:5
    expect 1 "verdict=ok" on 4 mutex --algorithm maekawa --quorums grid
    exits 0 '"banked":"5","pending":"0","polished":"100","degree":"2"' on 4 coins --format json
    exits 1 "no coin comes home" on 3 coins --algorithm asserts
    exits 3 "a node does not answer" on 2 coins --algorithm stuck --time 0.1
    refused "the graph has 5 nodes, and there are 3 ranks" on 3 coins --graph ring:5
    refused "unknown algorithm" on 3 coins --algorithm sounds
    refused "coins must be a whole number" on 3 coins --coins many
    refused "--tick must be more than 0" on 3 coins --tick 0
    refused "--graph does not apply" on 3 termination --graph ring:3
    ;;
  tcp)
    # A process for each rank, as across hosts. The loopback address is this run's own, so its ports are free.
    host=127.$(($$ >> 16 & 255)).$(($$ >> 8 & 255)).$(($$ & 255))
    rank() { "$protocols" run coins --peers "$host:7001,$host:7002" --rank "$@"; }
    rank 1 >"$scratch/other" &
    expect 1 "verdict=ok nodes=2" rank 0
    wait $! || fail "rank 1 failed"
    [[ ! -s $scratch/other ]] || fail "rank 1 printed"
    rank 0 --algorithm dies 2>/dev/null &
    exits 3 "rank 0" rank 1 --algorithm dies
    rank 1 --coins 6 2>/dev/null &
    exits 3 "coins=6" rank 0
    wait
    ;;
esac
