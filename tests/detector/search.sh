#!/bin/bash
# Small searches of the machine behind the Detector. docs/algorithms/counting.md lists larger ones.
set -euo pipefail

# usage: search VERDICT EVENT,... ARGUMENT...   Each event must have happened, so that a pass is not empty.
search() {
  local verdict=$1 events result event
  IFS=, read -ra events <<<"$2"
  shift 2
  result=$(tacet check phases "$@" 2>&1) || true
  grep -qw "$verdict" <<<"$result" || { echo "$*: not $verdict: $result"; exit 1; }
  for event in "${events[@]}"; do
    grep -q "^happened:.*$event" <<<"$result" || { echo "$*: never saw '$event': $result"; exit 1; }
  done
}

counter=(--algorithm vector-counter)
search ok "report repeated,report overtaken,sent under a hold" "${counter[@]}" --nodes 4 --phases 1
search ok "early for its phase,late for its phase,next phase's message waits" \
  "${counter[@]}" --nodes 3 --roots 2 --holds 0
search ok "woken by a message" "${counter[@]}" --nodes 2 --roots 2 --phases 1 --basic 2 --holds 0 --workers 2
algorithms=$(tacet check phases --help | sed -nE '/^Algorithms:/,/^$/ s/^  ([^ ]+).*/\1/p')
grep -qx echo-time <<<"$algorithms"
for algorithm in $algorithms; do
  search ok "sent under a hold" --algorithm "$algorithm" --nodes 2
done
search violation "" "${counter[@]}" --nodes 2 --one-tag
