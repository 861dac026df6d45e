#!/bin/bash
# `tacet check`, `tacet replay` and a protocol of one's own, as a user runs them, and every saved scenario.
set -euo pipefail
source "$(dirname "$0")/expect.sh"

for scenario in "$TACET_SOURCE_DIR"/tests/check/scenarios/*.scenario; do
  expect 0 verdict tacet replay --test "$scenario"
done

expect 0 '"verdict":"ok","why":"","trace":[],"states":2822' tacet check mutex --nodes 2..3 --format json
expect 0 'never happened: fail' tacet check mutex --algorithm maekawa --nodes 1 --save sample.scenario
expect 0 'verdict ok' tacet replay sample.scenario
expect 0 '"verdict":"ok"' tacet check termination --algorithm auto --graph path:3 --format json
expect 3 '"verdict":"incomplete"' tacet check mutex --nodes 6 --memory 4 --format json
expect 3 'time budget' tacet check termination --graph complete:8 --time 0.05

expect 1 'verdict deadlock' tacet check termination --algorithm echo-time-as-printed --graph path:3 --basic 0 \
  --save stuck.scenario --trace stuck.html
cp out printed.txt
grep -q 'echo-time-as-printed' stuck.html
expect 1 'verdict deadlock' tacet replay printed.txt
expect 1 '"verdict":"deadlock"' tacet replay stuck.scenario --format json --trace stuck.jsonl
grep -q query stuck.jsonl
expect 0 'verdict ok' tacet replay --algorithm echo-time-ask - <<<$'scenario 1\nmodel termination graph=ring:3\nidle 0\nstart 0'
sed '/^ /s/sum=0/sum=7/' stuck.scenario >changed.scenario
expect 1 'has these effects' tacet replay --test changed.scenario --save changed.scenario
cmp stuck.scenario changed.scenario

printf 'Rome Paris\nParis Oslo\n' >cities.txt
expect 1 'graph=Rome-Paris,Paris-Oslo' tacet check termination --graph cities.txt --basic 2 --bypass --save cities.scenario
expect 0 'verdict violation' tacet replay --test cities.scenario

expect 2 'choose from' tacet check mutex --algorithm maekava
expect 2 'from 2 to 16' tacet check mutex --stamp-gap 1
expect 2 'from 1 to 64' tacet check mutex --nodes 0
expect 2 'at most 64' tacet check termination --graph ring:100
expect 2 'does not apply' tacet check mutex --algorithm maekawa --stalls 1
expect 2 'list fewer counts' tacet quorums --kind majority --nodes 9000..10000
expect 2 'cannot read' tacet replay missing.scenario
expect 2 'is not possible here' tacet replay - <<<$'scenario 1\nmodel mutex algorithm=lamport\nrelease 0'

# A fault in a simulation comes with a command that finds it again.
for faulty in 'maekawa-1985 --load 4' 'leased-majority-late-entry --nodes 3 --load 3 --faults all --entries 20'; do
  read -ra words <<<"$faulty"
  expect 1 'Replay it' tacet sim mutex --trials 3000 --algorithm "${words[@]}"
  read -ra again < <(tail -n 1 out)
  expect 1 "${again[*]}" "${again[@]}"
done
# Giving one time leaves the others at the algorithm's defaults.
cmp <(tacet sim mutex --algorithm leased-majority) <(tacet sim mutex --algorithm leased-majority --hold 1)

own=$TACET_BUILD_DIR/examples/own_protocol/central_lock
expect 0 '"messages_per_entry":3' "$own" sim mutex --nodes 5 --format json
expect 0 '"verdict":"ok"' "$own" check mutex --algorithm central,maekawa --forever --format json
expect 1 'waits for ever' "$own" check mutex --algorithm central-newest --forever --save starved.scenario
expect 1 'verdict livelock' "$own" replay starved.scenario
