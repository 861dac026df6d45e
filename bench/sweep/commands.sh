# shellcheck shell=bash
# The sweep's rows for the commands. Each times the whole process.

# command_row LABEL SIZES UNITS ARGUMENT...
command_row() { row "$1" "$2" "$3" tacet "${@:4}" --format csv; }

# listed COMMAND...: the sound algorithms in its help.
listed() { tacet "$@" --help | awk '/^$/ { on = 0 } on && !/[Ff]aulty/ { print $1 } /^Algorithms:/ { on = 1 }'; }

write_graph() { bench_write "$1" "$2" graph; }
write_zipped() { write_graph numbers "$1" && gzip --fast --force graph; }

sweep_graphs() {
  local format generator
  for format in numbers names csv dimacs metis matrix-market pajek gml graphml; do
    prepare="write_graph $format" command_row "graph $format" "1000 200000 2000000" n graph graph
  done
  prepare="write_graph dot" command_row "graph dot" "1000 50000 500000" n graph graph
  prepare=write_zipped command_row "graph gzip" "1000 200000 2000000" n graph graph.gz
  for generator in ring:@ path:@ star:@ tree:@ grid:10x@ torus:@x10 random:@:@0 power-law:@:3 road:@; do
    command_row "graph ${generator%%:*}:" "100 200000 2000000" 'f["edges"]' graph $generator
  done
  command_row "graph complete:" "10 1500 4700" 'f["edges"]' graph complete:@
  command_row "graph hypercube:" "4 17 20" 'f["edges"]' graph hypercube:@
}

sweep_quorums() {
  local kind
  for kind in billiard grid projective cyclic; do
    command_row "quorums $kind" "13 2000 20000" "n * sqrt(n)" quorums --kind $kind --nodes @
  done
  command_row "quorums majority" "13 300 3000" "n * n" quorums --kind majority --nodes @
}

sweep_sim_mutex() {
  local algorithm messages='f["messages_per_entry"]'
  for algorithm in ricart-agrawala roucairol-carvalho maekawa lamport suzuki-kasami; do
    local sim=(sim mutex --algorithm "$algorithm" --trials 1)
    command_row "sim mutex $algorithm, nodes" "10 800 8000" "100 * $messages" "${sim[@]}" --nodes @ --load 7 --entries 100
    command_row "sim mutex $algorithm, nodes, timed" "10 800 8000" "100 * $messages" "${sim[@]}" --nodes @ --load 7 \
      --entries 100 --delay exponential:1
    command_row "sim mutex $algorithm, load" "4 100 1000" "2000 * $messages" "${sim[@]}" --nodes @ --load @ --entries 2000
    command_row "sim mutex $algorithm, entries" "10 10000 100000" "n * $messages" "${sim[@]}" --nodes 17 --load 5 --entries @
  done
  command_row "sim mutex, trials" "2 1000 10000" n sim mutex --nodes 9 --trials @
  local leased=(sim mutex --algorithm leased-majority)
  command_row "sim mutex leased-majority, nodes" "3 20 200" "200" "${leased[@]}" --nodes @ --load @ --entries 200 --trials 1
  command_row "sim mutex leased-majority, entries" "10 3000 30000" n "${leased[@]}" --nodes 5 --load 3 --entries @ --trials 1
  command_row "sim mutex leased-majority, faults" "2 100 1000" n "${leased[@]}" --nodes 5 --load 3 --faults all --trials @
}

sweep_sim_termination() {
  local algorithm format messages='f["basic_messages"] + f["control_messages"] + f["announcements"]'
  local sim=(sim termination --trials 1 --delay exponential:1)
  for algorithm in $(listed sim termination); do
    command_row "sim termination $algorithm" "30 4000 40000" "$messages" "${sim[@]}" --algorithm "$algorithm" \
      --graph random:@:@0
  done
  for shape in ring:@ tree:@ power-law:@:2; do
    command_row "sim termination on ${shape%%:*}" "10 10000 100000" "$messages" "${sim[@]}" --graph $shape
  done
  command_row "sim termination on star" "10 2000 20000" "$messages" "${sim[@]}" --graph star:@
  command_row "sim termination, sssp" "100 10000 100000" "$messages" "${sim[@]}" --graph road:@ --workload sssp
  command_row "sim termination, initiators" "10 10000 100000" "$messages" "${sim[@]}" --graph road:@ --initiators @ --ids random
  command_row "sim termination, fifo" "10 10000 100000" "$messages" "${sim[@]}" --graph road:@ --links fifo
  command_row "sim termination, routed" "10 1000 10000" "$messages" "${sim[@]}" --graph road:@ --algorithm safra --routed
  command_row "sim termination, faults" "2 100 1000" "$messages" "${sim[@]}" --graph torus:40x50 --algorithm echo-dynamic \
    --lose-control @ --fail-links @ --joins @
  command_row "sim termination, per node" "10 20000 200000" n "${sim[@]}" --graph road:@ --per-node
  command_row "sim termination, trials" "2 1000 10000" n sim termination --graph grid:4x5 --trials @
  for format in html jsonl log dot; do
    command_row "sim termination, trace.$format" "10 2000 20000" "$messages" "${sim[@]}" --graph road:@ --trace "trace.$format"
  done
}

# A scenario in which two nodes take turns, so many times.
write_scenario() {
  awk -v turns="$1" 'BEGIN {
    print "scenario 1\nmodel mutex algorithm=ricart-agrawala nodes=2 entries=" turns
    for (i = 0; i < turns; i++) { a = i % 2; b = 1 - a; print "acquire " a "\ndeliver " a " -> " b "\ndeliver " b " -> " a "\nrelease " a }
  }' >turns.scenario
}

sweep_check() {
  local states='f["states"]'
  command_row "check mutex, entries" "1 3 5" "$states" check mutex --nodes 3 --entries @
  command_row "check mutex, nodes" "2 3 4" "$states" check mutex --algorithm suzuki-kasami --nodes @
  command_row "check mutex, forever" "2 3 4" "$states" check mutex --algorithm roucairol-carvalho --nodes 3 --forever --stamp-gap @
  command_row "check termination" "0 2 4" "$states" check termination --algorithm echo-time --graph path:4 --basic @
  command_row "check phases" "0 1 2" "$states" check phases --algorithm vector-counter --nodes 3 --basic @
  prepare=write_scenario command_row replay "2 20 200" n replay turns.scenario
  row "study --quick" "1" 1 tacet study --quick --out study.html
  row "study" "1" 1 tacet study --out study.html
  row "study --graph" "20 500 5000" n tacet study --graph road:@ --only network --out study.html
}

# A directory with so many files, a hundred to a folder.
write_tree() {
  rm -rf tree
  seq -f 'tree/%g' 0 $(($1 / 100)) | xargs mkdir -p
  awk -v n="$1" 'BEGIN { for (i = 0; i < n; i++) print "tree/" int(i / 100) "/" i }' | xargs touch
}

sweep_jobs() {
  local transport start
  for transport in threads mpi tcp; do
    starter $transport 2
    local job=("${start[@]}" tacet job) where=(--transport "$transport" --ranks 2 --format csv)
    for shape in road:@ random:@:@0 path:@ star:@; do
      row "job sssp ${shape%%:*}, $transport" "100 100000 1000000" 'f["edges"]' "${job[@]}" sssp --graph $shape "${where[@]}"
    done
    row "job uts, $transport" "T1 T3 T3L" 'f["nodes"]' "${job[@]}" uts --tree @ "${where[@]}"
    prepare=write_tree row "job walk, $transport" "100 10000 100000" n "${job[@]}" walk tree "${where[@]}"
  done
  command_row "job sssp --out" "100 200000 2000000" n job sssp --graph road:@ --out distances.csv
  command_row "job sssp, ranks" "2 8 80" 1 job sssp --graph road:300000 --ranks @
}

sweep_lock_commands() {
  local lock="tacet lock --socket agent1.socket x true"
  row "tacet lock, in turn" "1 30 300" n sh -c "seq @ | xargs -I{} $lock"
  row "tacet lock, all at once" "2 50 500" n sh -c "seq @ | xargs -P @ -I{} $lock"
  row "tacet status" "1 30 300" n sh -c "seq @ | xargs -I{} tacet status --socket agent1.socket"
  row "tacet keygen" "1 30 300" n sh -c "rm -f *.key; seq @ | xargs -I{} tacet keygen {}.key"
}

sweep_commands() {
  sweep_graphs
  sweep_quorums
  sweep_sim_mutex
  sweep_sim_termination
  sweep_check
  sweep_jobs
  sweep_lock_commands
}
