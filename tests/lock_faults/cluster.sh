# shellcheck shell=bash disable=SC2154
# The hosts of the fault test: their network, clocks, agents and clients. Sourced by ./run, in its scratch folder.
#
# Besides the members, $guest runs a non-voting agent, and the two $spares run an agent only when a fault needs one.

declare -a agent_of client_of

fail() {
  echo "FAILED: $1"
  tail -n 25 ./*.log
  exit 1
}

history() { "$build/tests/lock_fault_client" history "$@"; }

address() { echo "10.0.0.$1"; }

# resolve HOST [NAME OTHER]: on HOST, each name means its own host, except that hostNAME means the host OTHER.
resolve() {
  local named text=""
  for named in "${all_hosts[@]}"; do text+="10.0.0.$((named == ${2:-0} ? ${3:-0} : named)) host$named"$'\n'; done
  echo -n "$text" 1<>"names$1"
}

make_network() {
  local host
  mount -t tmpfs tmpfs /run
  ip link add hub type bridge
  ip link set hub up
  tacet keygen key
  echo "hosts: files" >nsswitch.conf
  mount --bind nsswitch.conf /etc/nsswitch.conf
  for host in "${all_hosts[@]}"; do
    ip netns add "host$host"
    ip link add "port$host" type veth peer name eth0 netns "host$host"
    ip link set "port$host" master hub up
    ip -n "host$host" address add "$(address "$host")/24" dev eth0
    ip -n "host$host" link set eth0 up
    ip -n "host$host" link set lo up
    ip netns exec "host$host" nft 'add table inet faults; add chain inet faults in { type filter hook input priority 0; }'
    mkdir "state$host"
    mount -t tmpfs -o size=1m,mode=700 tmpfs "state$host"
    cp key "key$host"
    cat /proc/sys/kernel/random/uuid >"boot$host"
    resolve "$host"
  done
  peers=""
  for host in "${hosts[@]}"; do peers+=${peers:+,}host$host:7600; done
}

# exec_on HOST COMMAND...: with that host's network, names and clock.
exec_on() {
  # shellcheck disable=SC2016
  exec ip netns exec "host$1" sh -ec \
    'mount --bind "names$0" /etc/hosts; mount --bind "boot$0" /proc/sys/kernel/random/boot_id; exec "$@"' "$1" \
    env LD_PRELOAD="$build/tests/libhost_clock.so" HOST_CLOCK="$WORK/clock$1" "${@:2}"
}

# set_rate HOST TWELFTHS
set_rate() { HOST_CLOCK=clock$1 history rate "$1" "$2"; }

# exec_agent HOST [SEAT]: it claims the seat of the host SEAT, by default its own.
exec_agent() {
  local seat=${2:-$1} listed=$peers votes=()
  ((seat == guest)) || votes=(--listen 0.0.0.0:7600 --advertise "host$seat:7600" --state-dir "state$1")
  ((seat <= guest)) || listed+=,host$seat:7600
  exec_on "$1" tacet agent "${votes[@]}" --peers "$listed" --key-file "key$1" --socket "$WORK/socket$1" \
    --max-lease 2 --max-round-trip 0.25
}

start_agent() {
  exec_agent "$@" >>"agent$1.log" 2>&1 &
  agent_of[$1]=$!
}

# end_agent SIGNAL HOST. An agent that has already died by itself is a fault.
end_agent() {
  local status=0 expected=0
  [[ $1 == KILL ]] && expected=137
  { kill "-$1" "${agent_of[$2]}" && wait "${agent_of[$2]}"; } 2>/dev/null || status=$?
  ((status == expected)) || fail "agent $2 ended with status $status"
}

empty_state() { find "state$1" -mindepth 1 -delete; }

# order HOST WORD...: `tacet init` or `tacet member ...`
order() { tacet "${@:2}" --socket "$WORK/socket$1" 2>>orders.log || fail "host $1 did not carry out: ${*:2}"; }

start_library_client() {
  exec_on "$1" "$build/tests/lock_fault_client" history loop "$1" "$WORK/socket$1" "$RANDOM" >>clients.log 2>&1 &
  client_of[$1]=$!
}

# exec_wrapper HOST LIMIT [SECONDS]: it gets KILL after LIMIT seconds.
exec_wrapper() {
  exec_on "$1" timeout --foreground -s KILL "$2" tacet lock --socket "$WORK/socket$1" --lease 2 x \
    "$build/tests/lock_fault_client" history child "$1" "${@:3}"
}

# One wrapper in four gets KILL while it waits or while its child runs.
run_wrappers() {
  until [[ -e stop ]]; do
    [[ -e quiet ]] || (exec_wrapper "$1" "$((RANDOM % 4 == 0 ? 1 + RANDOM % 30 : 3000))e-2") || true
    sleep 0.1
  done
}

start_clients() {
  local host
  for host in "${all_hosts[@]}"; do start_library_client "$host"; done
  for host in "${hosts[@]}"; do
    run_wrappers "$host" >>wrappers.log 2>&1 &
    wrapper_loops+=($!)
  done
}

stop_clients() {
  local host
  touch stop
  for host in "${all_hosts[@]}"; do kill -KILL "${client_of[host]}" || fail "a client died by itself"; done
  wait "${client_of[@]}" 2>/dev/null || true
  wait "${wrapper_loops[@]}"
}

# await WHAT COMMAND...
await() {
  local deadline=$((SECONDS + 60))
  until "${@:2}"; do
    ((SECONDS < deadline)) || fail "it never came true that $1"
    sleep 0.05
  done
}

# shows METRIC HOST...: on one of them at least, it is above 0.
shows() {
  local host
  for host in "${@:2}"; do
    [[ $(tacet status --socket "$WORK/socket$host" --format prometheus 2>/dev/null) == *$'\n'"tacet_$1 "[1-9]* ]] && return
  done
  return 1
}

await_voting() {
  local host
  for host in "$@"; do
    tacet status --socket "$WORK/socket$host" --wait 60 >/dev/null 2>>status.log || fail "member $host does not vote"
  done
}

has_granted() { (($(history count) >= $1)); }

await_grants() { await "grants go on" has_granted $(($(history count) + 50)); }
