# shellcheck shell=bash disable=SC2154,SC2034
# The faults of the fault test that concern who sits in a member's seat. Each leaves the first members in theirs, and
# the spare hosts empty. The clients of a spare host never stop asking, so any grant of an impostor is in the history.

faults+=(replaced_host_returns clone_with_state clone_without_state recreate_cluster member_of_old_cluster race_changes)

spare=${spares[0]}

# On the spare host, the name of the seat means that host itself, as it would on a copy of the machine.
start_impostor() {
  resolve "$spare" "$1" "$spare"
  start_agent "$spare" "$1"
}

end_impostor() {
  local host
  end_agent KILL "$spare"
  for host in "${all_hosts[@]}"; do resolve "$host"; done
}

# A host is unplugged while it runs, and its name given to an empty one. Then it is plugged in again. At the end the
# new member moves to the old host, with its state.
replaced_host_returns() {
  local old=${hosts[0]} host
  ip link set "port$old" nomaster
  for host in "${all_hosts[@]}"; do ((host == old)) || resolve "$host" "$old" "$spare"; done
  start_impostor "$old"
  await_voting "$spare"
  ip link set "port$old" master hub
  await "the old host knows that it is refused" shows refused "$old"
  await "a member refuses the old host" shows refused_processes "${hosts[@]:1}"
  await_grants
  await_voting "$spare"
  end_agent TERM "$old"
  end_impostor
  mv "state$spare/state" "state$old/state"
  empty_state "$spare"
  start_agent "$old"
  await_voting "$old"
}

# The rightful member may restart meanwhile, and one of the others may then find the clone under its name. Either
# of the two may win the seat that way, but not both.
run_clone() {
  local host=${hosts[0]}
  await_voting "${hosts[@]}"
  start_impostor "$host"
  await "the clone knows that it is refused" shows refused "$spare"
  await "a member refuses the clone" shows refused_processes "${hosts[@]}"
  await_grants
  await_voting "$host"
  case $((RANDOM % 3)) in
    0) resolve "${hosts[1]}" "$host" "$spare" ;&
    1)
      if ((RANDOM % 2)); then end_agent KILL "$host"; else end_agent TERM "$host"; fi
      linger
      start_agent "$host"
      await "one of the two is refused" shows refused "$host" "$spare"
      await_grants
      ;;
  esac
  end_impostor
  empty_state "$spare"
  await_voting "${hosts[@]}"
}

clone_with_state() {
  cp "state${hosts[0]}/state" "state$spare"
  run_clone
}

clone_without_state() { run_clone; }

# Like containers with no volume, while a command runs on the non-voting host, which hears of it late. Nobody may say
# `tacet init` then.
recreate_cluster() {
  local host
  start_holder "$guest" 30
  ip link set "port$guest" nomaster
  for host in "${hosts[@]}"; do end_agent KILL "$host"; done
  history wiped
  for host in "${hosts[@]}"; do
    cp "state$host/state" "old_state$host"
    wipe "$host"
  done
  linger
  ip link set "port$guest" master hub
  end_holder "$job" 75
  await_voting "${hosts[@]}" "$guest"
}

# It has the key, and the same names for its members. It needs what recreate_cluster has kept.
member_of_old_cluster() {
  local host=${hosts[0]}
  cp "old_state$host" "state$spare/state"
  start_impostor "$host"
  await "a member refuses the stranger" shows refused_processes "${hosts[@]}"
  await_grants
  await_voting "${hosts[@]}"
  ! shows majority "$spare" || fail "a member of another cluster has a majority"
  end_impostor
  empty_state "$spare"
}

# race "HOST WORD..." ...: gives the orders at the same time.
race() {
  local words orders=()
  for words in "$@"; do
    # shellcheck disable=SC2086
    order $words &
    orders+=($!)
  done
  for words in "${orders[@]}"; do wait "$words" || exit 1; done
}

# Both spares join, two founders leave and come back, and the spares leave. Then a disk goes back to before all that.
race_changes() {
  local a=${hosts[0]} b=${hosts[1]} c=${hosts[2]} host
  cp "state$a/state" snapshot
  for host in "${spares[@]}"; do start_agent "$host"; done
  # Its agent stands still, so only the votes that are handed on keep others out.
  catch_holder "$guest"
  kill -STOP "${agent_of[guest]}"
  race "$a member add host${spares[0]}:7600" "$b member add host${spares[1]}:7600"
  race "$a member remove host$b:7600" "$b member remove host$c:7600"
  outwait_holders_host
  race "$a member remove host${spares[0]}:7600" "$b member add host$c:7600"
  await_grants
  race "$a member remove host${spares[1]}:7600" "$b member add host$b:7600"
  for host in "${spares[@]}"; do
    end_agent KILL "$host"
    empty_state "$host"
  done
  await_voting "${hosts[@]}"
  restore "$a"
  await_voting "$a"
}
