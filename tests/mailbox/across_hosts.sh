#!/bin/bash
# usage: across_hosts.sh TCP_RANK
# Three ranks, each in a network namespace of its own, joined pair by pair so that one link can be cut.
set -euo pipefail
program=$1
prefix=tacet-tcp-$$
peers=10.9.0.1:7000,10.9.0.2:7000,10.9.0.3:7000
pids=()

if ! { ip netns add "$prefix-0" && ip netns exec "$prefix-0" true; } 2>/dev/null; then
  ip netns delete "$prefix-0" 2>/dev/null || true
  echo "skipped: cannot create and enter network namespaces"
  exit 77
fi
scratch=$(mktemp -d)
clean_up() {
  for pid in "${pids[@]}"; do kill -9 "$pid" 2>/dev/null || true; done
  for rank in 0 1 2; do ip netns delete "$prefix-$rank" 2>/dev/null || true; done
  rm -rf "$scratch"
}
trap clean_up EXIT
cd "$scratch"

fail() {
  echo "FAILED: $*"
  tail ./*.log
  exit 1
}

on() { ip netns exec "$prefix-$1" "${@:2}"; }

build_network() {
  for rank in 0 1 2; do
    [ "$rank" = 0 ] || ip netns add "$prefix-$rank"
    on "$rank" ip link set lo up
    on "$rank" ip address add "10.9.0.$((rank + 1))/32" dev lo
  done
  for pair in 01 02 12; do
    local a=${pair:0:1} b=${pair:1:1}
    on "$a" ip link add "to$b" type veth peer name "to$a" netns "$prefix-$b"
    raise_end "$a" "$b"
    raise_end "$b" "$a"
  done
}

raise_end() {
  on "$1" ip link set "to$2" up
  on "$1" ip route add "10.9.0.$(($2 + 1))" dev "to$2"
}

# start RANK [KEY_FILE [START_TIMEOUT_MS]]
start() {
  : >"$1.log"
  ip netns exec "$prefix-$1" "$program" "$peers" "$1" "${2-key}" stop "${@:3}" >"$1.log" 2>&1 &
  pids[$1]=$!
}

# expect RANK PATTERN: waits for a line of output.
expect() {
  local deadline=$((SECONDS + 60))
  until grep -qE "$2" "$1.log"; do
    ((SECONDS < deadline)) || fail "rank $1 never printed: $2"
    sleep 0.05
  done
}

# ends RANK STATUS PATTERN
ends() {
  local status=0
  expect "$1" "$3"
  wait "${pids[$1]}" || status=$?
  unset "pids[$1]"
  [ "$status" = "$2" ] || fail "rank $1 exited $status"
  [ "$2" = 0 ] || ! grep -q verdict "$1.log" || fail "rank $1 gave a verdict"
}

start_all() {
  rm -f stop
  for rank in 2 0 1; do start "$rank"; done
  for rank in 0 1 2; do expect "$rank" running; done
}

kill_rank() {
  kill -9 "${pids[$1]}"
  wait "${pids[$1]}" 2>/dev/null || true
  unset "pids[$1]"
}

build_network
tacet keygen key
tacet keygen other-key

echo "No key off loopback is refused."
start 0 ""
ends 0 3 "error: .*key"

echo "A rank with another key never joins, and the error names who is missing."
start 0 key 1000
start 1 other-key 1000
ends 0 3 "gave up waiting for rank 1 .*rank 2"
ends 1 3 "gave up waiting for rank 0"

echo "Stray connections harm nothing."
start_all
on 1 bash -c 'head -c 100000 /dev/urandom >/dev/tcp/10.9.0.1/7000' 2>/dev/null || true
on 1 bash -c 'printf "\xff\xff\xff\xff\x01" >/dev/tcp/10.9.0.1/7000'
touch stop
for rank in 0 1 2; do ends "$rank" 0 "verdict, 0 lost"; done

echo "A rank that computes for longer than the silence limit is not taken for dead."
touch busy stop
for rank in 0 1 2; do start "$rank"; done
expect 1 computing
sleep 6.5
rm busy
for rank in 0 1 2; do ends "$rank" 0 "verdict, 0 lost"; done

echo "A killed rank is an error on the others."
start_all
kill_rank 1
for rank in 0 2; do ends "$rank" 3 "error: .*lost rank 1"; done

echo "A cut link is an error on all three."
start_all
cut_at=$SECONDS
on 1 ip link set to2 down
for rank in 0 1 2; do ends "$rank" 3 "error: .*lost rank [12]"; done
echo "All three had ended after $((SECONDS - cut_at)) s."
