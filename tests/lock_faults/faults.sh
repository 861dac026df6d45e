# shellcheck shell=bash disable=SC2154,SC2034
# The faults of the fault test. Each mends what it broke, and takes its victims from the front of $hosts.
# A fault that spares a majority must let grants go on while it lasts.

faults=(isolate_minority cut_one_way cut_all_links kill_minority freeze_minority kill_holder freeze_holder
  freeze_holders_host wipe_minority damage_state fill_disk rolling_restart kill_cluster)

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

# Freezes a library client that is inside the lock, and sets $holder to its host.
catch_holder() {
  local deadline=$((SECONDS + 60)) process
  while ((SECONDS < deadline)); do
    process=$(history holder)
    for holder in "${hosts[@]}"; do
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
  kill -STOP "${agent_of[holder]}"
  await_grants
  kill -CONT "${client_of[holder]}" "${agent_of[holder]}"
}

wipe() {
  find "state$1" -mindepth 1 -delete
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
