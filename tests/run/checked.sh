#!/usr/bin/env bash
# A Peer's machine, on every schedule of a few small networks, and on random ones of a larger.
# shellcheck source=tests/jobs/common.sh
source "$(dirname "$0")/../jobs/common.sh"

check() { expect 1 verdict=ok tacet check peer "$@"; }
check --graph path:2 --basic 2 --breaks 1 --connects 1 --wakes 1
check --graph path:2 --disconnects 1 --connects 1
check --graph path:3 --newcomers 1 --wakes 1
check --graph ring:3 --basic 0 --newcomers 1 --connects 1
check --graph path:3 --leaves 1
check --graph ring:3 --breaks 1 --no-roll-call
expect 2 verdict=ok tacet check peer --algorithm echo-dynamic,echo-census --graph path:3 --kills 1
expect 3 verdict=ok tacet check peer --algorithm echo-snapshot,echo-deadlock,echo-elect-first --graph path:2 --breaks 1
expect 1 "violations=0 stuck=0 endless=0" tacet sim peer --graph complete:6 --newcomers 2 --basic 20 --breaks 3 \
  --connects 3 --disconnects 1 --leaves 1 --wakes 2 --trials 2000
refused "does not tolerate newcomers" tacet check peer --algorithm echo-census --newcomers 1
