# shellcheck shell=bash
# Starts the systems that the lock is compared with, and its own agents: on loopback, ports 23001 to 23326, with their data in the current folder.

declare -A process_of

launch() {
  "${@:2}" >"$1.log" 2>&1 </dev/null &
  process_of[$1]=$!
}

# stop NAME... (PostgreSQL must be left to end its own children.)
stop() {
  local name signal
  for name in "$@"; do
    signal=KILL
    [[ $name == postgres ]] && signal=INT
    { kill -$signal "${process_of[$name]}" && wait "${process_of[$name]}"; } 2>/dev/null || true
    unset "process_of[$name]"
  done
}

await() {
  local deadline=$((SECONDS + 120))
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || { echo "gave up waiting for: $*" >&2 && tail -n 5 ./*.log >&2 && exit 1; }
    sleep 0.2
  done
}

start_agent() {
  launch "agent$1" tacet agent --listen "127.0.0.1:2330$1" --peers 127.0.0.1:23301,127.0.0.1:23302,127.0.0.1:23303 \
    --key-file key --socket "agent$1.socket" --state-dir "agent$1"
}

await_agents() { for i in 1 2 3; do tacet status --socket "agent$i.socket" --wait 60 >/dev/null; done; }

start_tacet() {
  tacet keygen key
  for i in 1 2 3; do start_agent $i; done
  await_agents
}

start_redis() {
  for i in 1 2 3; do launch "redis$i" redis-server --bind 127.0.0.1 --port "2300$i" --save ''; done
  await bench_lock cycle redlock-spin 0.1
}

start_postgres() {
  local programs owner=()
  programs=$(pg_config --bindir)
  mkdir postgres
  if ((EUID == 0)); then
    chmod 711 .
    chown postgres postgres
    owner=(setpriv --reuid postgres --regid postgres --clear-groups)
  fi
  "${owner[@]}" "$programs/initdb" --no-sync -A trust -U postgres -D "$PWD/postgres" >/dev/null
  launch postgres "${owner[@]}" "$programs/postgres" -D "$PWD/postgres" -h 127.0.0.1 -p 23010 -k "$PWD/postgres"
  await bench_lock cycle postgres 0.1
}

# start_zookeeper SYNC, where SYNC is yes or no. It is then given time to compile its hot paths.
start_zookeeper() {
  for i in 1 2 3; do
    mkdir "zookeeper$i-$1"
    echo $i >"zookeeper$i-$1/myid"
    printf '%s\n' tickTime=2000 initLimit=10 syncLimit=5 "dataDir=$PWD/zookeeper$i-$1" clientPortAddress=127.0.0.1 \
      "clientPort=2310$i" admin.enableServer=false "forceSync=$1" server.1=127.0.0.1:23111:23121 \
      server.2=127.0.0.1:23112:23122 server.3=127.0.0.1:23113:23123 >"zookeeper$i.cfg"
    launch "zookeeper$i" java -Xmx256m -cp /usr/share/java/zookeeper.jar \
      org.apache.zookeeper.server.quorum.QuorumPeerMain "zookeeper$i.cfg"
  done
  await bench_lock contend zookeeper "${WARM_UP:-$(sized 30 0.5)}" 8
}

# start_etcd SYNC
start_etcd() {
  local url=http://127.0.0.1 options=()
  [[ $1 == no ]] && options=(--unsafe-no-fsync)
  for i in 1 2 3; do
    launch "etcd$i" etcd --name "e$i" --data-dir "etcd$i-$1" "${options[@]}" --listen-client-urls "$url:2320$i" \
      --advertise-client-urls "$url:2320$i" --listen-peer-urls "$url:2321$i" --initial-advertise-peer-urls "$url:2321$i" \
      --initial-cluster "e1=$url:23211,e2=$url:23212,e3=$url:23213"
  done
  await bench_lock cycle etcd 0.5
}
