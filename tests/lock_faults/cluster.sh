# shellcheck shell=bash disable=SC2154
# The hosts of the fault test: their network, agents and clients. Sourced by ./run, in its scratch folder.

declare -a agent_of client_of

fail() {
  echo "FAILED: $1"
  tail -n 25 ./*.log
  exit 1
}

history() { "$build/tests/lock_fault_client" history "$@"; }

address() { echo "10.0.0.$1"; }

make_network() {
  local host
  mount -t tmpfs tmpfs /run
  ip link add hub type bridge
  ip link set hub up
  tacet keygen key
  peers=""
  for host in "${hosts[@]}"; do
    ip netns add "host$host"
    ip link add "port$host" type veth peer name eth0 netns "host$host"
    ip link set "port$host" master hub up
    ip -n "host$host" address add "$(address "$host")/24" dev eth0
    ip -n "host$host" link set eth0 up
    ip -n "host$host" link set lo up
    ip netns exec "host$host" nft 'add table inet faults; add chain inet faults in { type filter hook input priority 0; }'
    mkdir "state$host"
    mount -t tmpfs -o size=1m,mode=700 tmpfs "state$host"
    peers+=${peers:+,}$(address "$host"):7600
  done
}

exec_agent() {
  exec ip netns exec "host$1" tacet agent --listen "$(address "$1"):7600" --peers "$peers" --key-file key \
    --socket "$WORK/socket$1" --state-dir "state$1" --max-lease 2 --max-round-trip 0.25
}

start_agent() {
  exec_agent "$1" >>"agent$1.log" 2>&1 &
  agent_of[$1]=$!
}

# end_agent SIGNAL HOST. An agent that has already died by itself is a fault.
end_agent() {
  local status=0 expected=0
  [[ $1 == KILL ]] && expected=137
  { kill "-$1" "${agent_of[$2]}" && wait "${agent_of[$2]}"; } 2>/dev/null || status=$?
  ((status == expected)) || fail "agent $2 ended with status $status"
}

start_library_client() {
  "$build/tests/lock_fault_client" history loop "$WORK/socket$1" "$RANDOM" >>clients.log 2>&1 &
  client_of[$1]=$!
}

# One wrapper in four gets KILL while it waits or while its child runs.
run_wrappers() {
  local limit
  until [[ -e stop ]]; do
    limit=$((RANDOM % 4 == 0 ? 1 + RANDOM % 30 : 3000))e-2
    timeout --foreground -s KILL "$limit" tacet lock --socket "$WORK/socket$1" --lease 2 x \
      "$build/tests/lock_fault_client" history child || true
    sleep 0.1
  done
}

start_clients() {
  start_library_client "$1"
  run_wrappers "$1" >>wrappers.log 2>&1 &
  wrapper_loops+=($!)
}

stop_clients() {
  touch stop
  kill -KILL "${client_of[@]}" || fail "a client died by itself"
  wait "${client_of[@]}" 2>/dev/null || true
  wait "${wrapper_loops[@]}"
}

await_voting() {
  local host
  for host in "$@"; do
    tacet status --socket "$WORK/socket$host" --wait 60 >/dev/null || fail "member $host does not vote"
  done
}

await_grants() {
  local goal=$(($(history count) + 50)) deadline=$((SECONDS + 60))
  until (($(history count) >= goal)); do
    ((SECONDS < deadline)) || fail "grants have stopped"
    sleep 0.05
  done
}
