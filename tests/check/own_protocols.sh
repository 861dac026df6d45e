#!/bin/bash
# The examples that state problems of their own, and a beginner's mistakes.
set -euo pipefail
source "$(dirname "$0")/expect.sh"

commit=$TACET_BUILD_DIR/examples/two_phase_commit/two_phase_commit
for faults in "--crashes 0..2" "--losses 2" "--duplicates 1" "--partitions 1" "--cuts 1 --crashes 1"; do
  read -ra words <<<"$faults"
  expect 0 '"verdict":"ok"' "$commit" check --nodes 3 "${words[@]}" --format json
done
expect 0 '"verdict":"ok"' "$commit" check --algorithm forgetful --format json
expect 1 '"no node commits while another aborts" does not hold' \
  "$commit" check --algorithm forgetful --crashes 1 --save forgot.scenario --trace forgot.html
grep -q 'two_phase_commit check --algorithm forgetful' forgot.html
expect 0 'verdict violation' "$commit" replay --test forgot.scenario
# It blocks for good if the coordinator dies.
expect 1 '"the node decides" never comes true' "$commit" check --deaths 1

election=$TACET_BUILD_DIR/examples/ring_election/ring_election
expect 0 '"verdict":"ok"' "$election" check --nodes 1..4 --format json
expect 1 '"at most one node leads" does not hold' "$election" check --algorithm polite

mistakes() { "$TACET_BUILD_DIR/tests/check/check_mistakes" "$1" mutex --nodes 3 --entries 2 --algorithm "${@:2}"; }
expect 0 '"verdict":"ok"' mistakes check none --format json
expect 1 'TACET_FIELDS' mistakes check unlisted-member
expect 1 'TACET_FIELDS does not list' mistakes check unlisted-counter
expect 1 'does not repeat itself' mistakes check unlisted-on-the-heap
expect 1 'does not repeat itself' mistakes check coin-drops-request
expect 1 "the message 'memo' has a member" mistakes check unlisted-in-message
expect 0 '"verdict":"ok"' mistakes check ring --format json
expect 0 '"deadlocks":0' mistakes sim ring --format json
expect 1 'verdict violation' mistakes check calls-rand
expect 1 'calls rand()' mistakes check rarely-calls-rand
expect 1 'verdict violation' mistakes check global-generator
expect 0 '"verdict":"ok"' mistakes check trusts-own-message --format json
expect 1 'two nodes hold the lock' mistakes check trusts-own-message --queue-own-messages
for crash in empty-queue divides-by-zero recurses; do
  expect 1 'at node 0: crashed with SIG' mistakes check $crash
  grep -q "handler for the input 'release'" out
  grep -qx 'acquire 0' out
done
for driver in sim check; do expect 1 'did not return within' mistakes $driver loops --threads 1; done
expect 1 'crashed with SIG' mistakes sim empty-queue
expect 0 '"violations":0' mistakes sim trusts-own-message --load 3 --delay exponential:1 --trials 200 --format json

corners=$TACET_BUILD_DIR/tests/check/check_corners
expect 3 'raise --backlog' "$corners" check backlog --nodes 2
expect 3 '"late" never happens' "$corners" check resends --nodes 2 --late
expect 3 'nothing ever happens' "$corners" check hasty --nodes 2
while read -r status options; do
  read -ra words <<<"$options"
  for driver in sim check; do expect "$status" only "$corners" $driver "${words[@]}" --nodes 2; done
done <<'END'
1 writes --crashes 1
1 hasty --crashes 1
0 resends --losses 2
1 resends --partitions 1
0 unaware --cuts 1
END
expect 1 'verdict violation' "$corners" check backlog --nodes 2 --backlog 5
