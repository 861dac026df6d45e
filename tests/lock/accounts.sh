#!/bin/bash
# The default socket in cron's empty environment, who may use a socket, and a child that changes its user.
# It needs root, and works in a mount namespace of its own, where /run, /tmp and /var/lib are empty.
set -euo pipefail

if [ "${1:-}" != inside ]; then
  unshare --mount true 2> /dev/null || { echo "skipped: the test of accounts needs root" && exit 77; }
  exec unshare --mount "$0" inside
fi

exec 8< "$TACET_BUILD_DIR/bin/tacet" 9< "$TACET_BUILD_DIR/libexec/tacet/tacet-agent"
for folder in /run /tmp /var/lib; do mount -t tmpfs -o mode=1777 none "$folder"; done
mkdir -m 755 /tmp/bin /tmp/libexec /tmp/libexec/tacet
cd /tmp
cat <&8 > bin/tacet
cat <&9 > libexec/tacet/tacet-agent
chmod 755 bin/tacet libexec/tacet/tacet-agent
tacet=/tmp/bin/tacet
cron=(env -i)
nobody=(setpriv --reuid nobody --regid nogroup --clear-groups env -i)
trap 'touch go; jobs -p | xargs -r kill 2> /dev/null || true' EXIT

expect() {
  local wanted=$1 status=0
  shift
  "$@" > /dev/null || status=$?
  [ "$status" = "$wanted" ] || { echo "status $status, not $wanted: $*" >&2 && exit 1; }
}

# A user's own agent, in a directory that nobody else may have prepared.
mkdir -m 777 "/tmp/tacet-$(id -u nobody)"
expect 2 "${nobody[@]}" $tacet agent --standalone --state-dir /tmp/own
rmdir "/tmp/tacet-$(id -u nobody)"
"${nobody[@]}" $tacet agent --standalone --state-dir /tmp/own &
own_agent=$!
expect 0 "${nobody[@]}" $tacet status --wait 30
expect 0 "${nobody[@]}" $tacet lock x true

# The system's agent comes first, and admits its owner alone unless a group is named.
$tacet agent --standalone &
system_agent=$!
expect 0 "${cron[@]}" $tacet status --wait 30
expect 0 "${cron[@]}" $tacet lock x true
expect 66 "${nobody[@]}" $tacet lock x true
# While it restarts, its clients do not turn to the user's own, which knows nothing of its locks.
kill $system_agent
wait $system_agent
expect 66 "${nobody[@]}" $tacet lock x true
kill $own_agent
wait
$tacet agent --standalone --socket-group nogroup &
system_agent=$!
expect 0 "${cron[@]}" $tacet status --wait 30
expect 0 "${nobody[@]}" $tacet lock x true
# The group may take locks, and give no orders.
for order in init "member add 127.0.0.1:1" "member remove 127.0.0.1:1"; do
  # shellcheck disable=SC2086
  expect 2 "${nobody[@]}" $tacet $order 2> message
  grep -q "only root and the agent's own user" message
done
expect 0 $tacet init

# A user's supervisors are killed at once. The kernel kills the command, and a process that they never saw keeps the
# lock, though its agent runs as a third user.
mkdir -m 777 other
setpriv --reuid daemon --regid nogroup --clear-groups \
  $tacet agent --standalone --state-dir other/state --socket other/socket --socket-group nogroup &
other_agent=$!
expect 0 $tacet status --socket other/socket --wait 30
expect 0 setpriv --reuid daemon $tacet init --socket other/socket
cat > job <<'END'
echo $$ $PPID > other/pids
until [ -e other/escape ]; do sleep 0.02; done
setsid sh -c 'touch other/escaped; until [ -e go ]; do sleep 0.02; done' &
exec sleep 600
END
"${nobody[@]}" $tacet lock --socket other/socket -o x /bin/sh job &
wrapper=$!
until [ -s other/pids ]; do sleep 0.02; done
read -r command supervisor < other/pids
kill -STOP $wrapper "$supervisor"
touch other/escape
until [ -e other/escaped ]; do sleep 0.02; done
kill -KILL "$supervisor" $wrapper
expect 0 timeout 30 sh -c "while grep -qs '^State:.[^Z]' /proc/$command/status; do sleep 0.02; done"
expect 1 $tacet lock --socket other/socket -w 0.5 x true
touch go
expect 0 $tacet lock --socket other/socket -w 30 x true
kill $other_agent
rm go

# As under sudo, the child becomes a user whom the wrapper may not signal. Killing the wrapper then frees nothing,
# and losing the lock names the process.
may_change_user=(setpriv --reuid nobody --regid nogroup --clear-groups --inh-caps +setuid --ambient-caps +setuid)
as_another=(setpriv --reuid daemon sh -c "echo \$\$ > child; until [ -e go ]; do sleep 0.02; done")

"${may_change_user[@]}" $tacet lock x "${as_another[@]}" &
until [ -s child ]; do sleep 0.02; done
kill -KILL $!
expect 1 $tacet lock -w 0.3 x true
touch go
expect 0 $tacet lock -w 30 x true

rm child go
"${may_change_user[@]}" $tacet lock --lease 2 x "${as_another[@]}" 2> message &
wrapper=$!
until [ -s child ]; do sleep 0.02; done
kill $system_agent
expect 75 wait $wrapper
grep -q "could not be stopped.* $(cat child)" message
