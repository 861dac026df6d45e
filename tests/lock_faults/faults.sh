# shellcheck shell=bash disable=SC2154,SC2034
# The faults of the fault test. Each mends what it broke, and takes its victims from the front of $hosts.
# A fault that spares a majority must let grants go on while it lasts.

faults=(isolate_minority cut_one_way cut_all_links kill_minority freeze_minority kill_holder freeze_holder
  freeze_holders_host wipe_minority damage_state fill_disk rolling_restart kill_cluster restore_snapshot
  pause_machine slew_clocks rotate_key)

shuffle_hosts() {
  local i j held
  for ((i = members - 1; i > 0; i--)); do
    j=$((RANDOM % (i + 1))) held=${hosts[i]}
    hosts[i]=${hosts[j]} hosts[j]=$held
  done
  few=("${hosts[@]:0:minority}")
  most=("${hosts[@]:minority}")
}

# Up to one and a half leases.
linger() { sleep "$((RANDOM % 150))e-2"; }

# drop FROM TO
drop() { ip netns exec "host$2" nft add rule inet faults in ip saddr "$(address "$1")" drop; }

mend_network() {
  local host
  for host in "${hosts[@]}"; do ip netns exec "host$host" nft flush chain inet faults in; done
}

isolate_minority() {
  local a b
  for a in "${few[@]}"; do
    for b in "${most[@]}"; do drop "$a" "$b" && drop "$b" "$a"; done
  done
  await_grants
  linger
  mend_network
}

# The first host hears nobody, or nobody hears it.
cut_one_way() {
  local other deaf=$((RANDOM % 2))
  for other in "${hosts[@]:1}"; do
    if ((deaf)); then drop "$other" "${hosts[0]}"; else drop "${hosts[0]}" "$other"; fi
  done
  await_grants
  linger
  mend_network
}

# Each direction of each link, by the toss of a coin.
cut_all_links() {
  local a b
  for a in "${hosts[@]}"; do
    for b in "${hosts[@]}"; do
      if ((a != b && RANDOM % 2)); then drop "$a" "$b"; fi
    done
  done
  linger
  mend_network
}

kill_minority() {
  local host
  await_voting "${hosts[@]}"
  for host in "${few[@]}"; do end_agent KILL "$host"; done
  await_grants
  for host in "${few[@]}"; do start_agent "$host"; done
}

freeze_minority() {
  local host
  for host in "${few[@]}"; do kill -STOP "${agent_of[host]}"; done
  await_grants
  linger
  for host in "${few[@]}"; do kill -CONT "${agent_of[host]}"; done
}

# catch_holder [HOST]: freezes a library client that is inside the lock, and sets $holder to its host.
catch_holder() {
  local deadline=$((SECONDS + 60)) process
  while ((SECONDS < deadline)); do
    process=$(history holder)
    for holder in ${1:-${hosts[*]}}; do
      [[ ${client_of[holder]} == "$process" ]] || continue
      kill -STOP "$process"
      [[ $(history holder) == "$process" ]] && return
      kill -CONT "$process"
    done
    sleep 0.02
  done
  fail "no library client gets the lock"
}

kill_holder() {
  catch_holder
  { kill -KILL "${client_of[holder]}" && wait "${client_of[holder]}"; } 2>/dev/null || true
  start_library_client "$holder"
}

freeze_holder() {
  catch_holder
  sleep 1.2
  kill -CONT "${client_of[holder]}"
}

# With its agent frozen too, nothing renews the lease, and the holder wakes to find others inside.
freeze_holders_host() {
  catch_holder
  outwait_holders_host
}

outwait_holders_host() {
  kill -STOP "${agent_of[holder]}"
  await_grants
  kill -CONT "${client_of[holder]}" "${agent_of[holder]}"
}

wipe() {
  empty_state "$1"
  start_agent "$1"
}

wipe_minority() {
  local host
  for host in "${few[@]}"; do end_agent KILL "$host" && wipe "$host"; done
  await_voting "${few[@]}"
}

damage_state() {
  local host=${hosts[0]} file status=0
  end_agent KILL "$host"
  while read -r file; do
    if ((RANDOM % 2)); then
      truncate -s "$((RANDOM % $(stat -c %s "$file")))" "$file"
    else
      printf 'rubbish' | dd of="$file" bs=1 seek="$((RANDOM % $(stat -c %s "$file")))" conv=notrunc status=none
    fi
  done < <(find "state$host" -type f -size +0)
  # If it takes the damage for sound or empty state, it runs on, and the test ends by its time limit.
  (exec_agent "$host") >>"agent$host.log" 2>&1 || status=$?
  ((status == 2)) || fail "agent $host ended with status $status on damaged state"
  wipe "$host"
  await_voting "$host"
}

# The restart makes the member want to write, and the tokens that it has reserved are no use to it.
fill_disk() {
  local host=${hosts[0]}
  cat /dev/zero >"state$host/filler" 2>/dev/null || true
  end_agent KILL "$host"
  start_agent "$host"
  await_grants
  linger
  rm "state$host/filler"
  await_voting "$host"
}

rolling_restart() {
  local host
  for host in "${hosts[@]}"; do
    end_agent TERM "$host"
    start_agent "$host"
    await_voting "$host"
  done
}

kill_cluster() {
  local host
  for host in "${hosts[@]}"; do end_agent KILL "$host"; done
  for host in "${hosts[@]}"; do start_agent "$host"; done
  await_voting "${hosts[@]}"
}

# The snapshot is of a running member, or of one that has stopped in order and so vouches for its list of votes. The
# crashes move the tokens on, and a holder is inside when the disk goes back.
restore_snapshot() {
  local host=${hosts[0]} other=${hosts[1]}
  if ((RANDOM % 2)); then
    cp "state$host/state" snapshot
  else
    end_agent TERM "$host"
    cp "state$host/state" snapshot
    start_agent "$host"
    await_voting "$host"
  fi
  end_agent KILL "$other"
  start_agent "$other"
  await_voting "$other"
  await_grants
  catch_holder
  restore "$host"
  kill -CONT "${client_of[holder]}"
  await_voting "$host"
}

restore() {
  end_agent KILL "$1"
  cp snapshot "state$1/state"
  start_agent "$1"
}

is_staying() { [[ $(tr '\0' ' ' <"/proc/$(history holder)/cmdline") == *" child $1 $2 " ]]; } 2>/dev/null

# start_holder HOST SECONDS: returns once a command that stays so long is inside, with its process in $job.
start_holder() {
  exec_wrapper "$1" 120 "$2" >>wrappers.log 2>&1 &
  job=$!
  await "a command on host $1 gets the lock" is_staying "$1" "$2"
}

# end_holder PROCESS STATUS
end_holder() {
  local status=0
  wait "$1" || status=$?
  ((status == $2)) || fail "a holder's status is $status, not $2"
}

# As under a hypervisor, every process of the host stops, and so does its clock. Parents stop first and wake last, so
# that none sees its child stopped. The holder wakes to find a rival inside, or one that has left no trace.
pause_machine() {
  local host=${hosts[0]} processes paused_job rival_stays=$((RANDOM % 2))
  ((RANDOM % 4)) || host=$guest
  await_voting "${hosts[@]}"
  start_holder "$host" 30
  paused_job=$job
  mapfile -t processes < <(ip netns pids "host$host" | sort -n)
  kill -STOP "${processes[@]}" 2>/dev/null || true
  set_rate "$host" 0
  await_grants
  if ((rival_stays)); then start_holder "${hosts[1]}" 2; else touch quiet && sleep 1; fi
  set_rate "$host" 12
  printf '%s\n' "${processes[@]}" | tac | xargs kill -CONT 2>/dev/null || true
  end_holder "$paused_job" 75
  if ((rival_stays)); then end_holder "$job" 0; else rm quiet; fi
}

# The worst case: the holder's clock is slow by a twelfth, all others are fast by as much, and it stands frozen on its
# promise. Then each clock goes its own way through a partition.
slew_clocks() {
  local host
  for host in "${all_hosts[@]}"; do set_rate "$host" 13; done
  set_rate "${hosts[0]}" 11
  catch_holder "${hosts[0]}"
  outwait_holders_host
  for host in "${all_hosts[@]}"; do set_rate "$host" $((RANDOM % 2 ? 11 : 13)); done
  isolate_minority
  for host in "${all_hosts[@]}"; do set_rate "$host" 12; done
}

reloads() { grep -c 'reload: the keys are' "agent$1.log"; }

has_reloaded() { (($(reloads "$1") > $2)); }

# One host at a time, under a command that must keep its lock.
rotate_key() {
  local step host before
  await_voting "${hosts[@]}"
  start_holder "${hosts[0]}" 2
  for step in --add --retire; do
    tacet keygen "$step" key >/dev/null 2>&1
    for host in "${hosts[@]}" "$guest"; do
      cp key "key$host"
      before=$(reloads "$host" || true)
      kill -HUP "${agent_of[host]}"
      await "host $host reads its key" has_reloaded "$host" "$before"
    done
  done
  for host in "${spares[@]}"; do cp key "key$host"; done
  end_holder "$job" 0
  await_voting "${hosts[@]}" "$guest"
}
