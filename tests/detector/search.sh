#!/bin/bash
# Small searches of the machines behind Detector and Mutex. docs/algorithms/counting.md lists larger ones.
set -euo pipefail

# usage: search VERDICT EVENT,... ARGUMENT...   Each event must have happened, so that a pass is not empty.
search() {
  local verdict=$1 events result event
  IFS=, read -ra events <<<"$2"
  shift 2
  result=$(tacet check "$problem" "$@" 2>&1) || true
  grep -qw "$verdict" <<<"$result" || { echo "$*: not $verdict: $result"; exit 1; }
  for event in "${events[@]}"; do
    grep -q "^happened:.*$event" <<<"$result" || { echo "$*: never saw '$event': $result"; exit 1; }
  done
}

algorithms() { tacet check "$problem" --help | sed -nE '/^Algorithms:/,/^$/ s/^  ([^ ]+).*/\1/p'; }

problem=phases
counter=(--algorithm vector-counter)
search ok "report repeated,report overtaken,sent under a hold" "${counter[@]}" --nodes 4 --phases 1
search ok "early for its phase,late for its phase,next phase's message waits" \
  "${counter[@]}" --nodes 3 --roots 2 --holds 0
search ok "woken by a message" "${counter[@]}" --nodes 2 --roots 2 --phases 1 --basic 2 --holds 0 --workers 2
detectors=$(algorithms)
grep -qx echo-time <<<"$detectors"
for algorithm in $detectors; do
  search ok "sent under a hold" --algorithm "$algorithm" --nodes 2
done
search violation "" "${counter[@]}" --nodes 2 --one-tag
forgetful=$(tacet sim phases "${counter[@]}" --nodes 3 --phases 3 --basic 6 --one-tag 2>&1) && exit 1
grep -q "announced while work remained" <<<"$forgetful"

search ok "quit before its verdict" "${counter[@]}" --nodes 2 --workers 2 --spawns 1 --quits 1 --polls 1 --holds 0
for algorithm in vector-counter echo-time dijkstra-scholten; do
  search ok "hello,sent under a hold" --algorithm "$algorithm" --nodes 2 --nested --holds 0
  search ok "gone,a rank gets an error" --algorithm "$algorithm" --nodes 2 --departures 1
  search ok "a rank gets an error" --algorithm "$algorithm" --nodes 3 --holds 0 --disagree
  tacet sim phases --algorithm "$algorithm" --nodes 9 --phases 3 --basic 30 --holds 5 --workers 2 --nested \
    --spawns 3 --quits 3 --polls 3 --trials 20 >/dev/null
done
# Rank 1 must pass the verdict on to rank 3, which does not follow it on the ring.
search ok "a rank gets an error" "${counter[@]}" --nodes 4 --phases 1 --basic 0 --holds 0 --departures 1

problem=timed-mutex
locks=$(algorithms)
grep -qx maekawa <<<"$locks"
for lock in $locks; do
  search ok "request taken over,unwanted grant" --algorithm "$lock" --nodes 3
  tacet sim timed-mutex --algorithm "$lock" --nodes 7 --calls 30 --timeouts 10 --trials 20 >/dev/null
done
