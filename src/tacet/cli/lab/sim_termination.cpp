#include <fmt/format.h>

#include "tacet/base/error.hpp"
#include "tacet/cli/console.hpp"
#include "tacet/cli/graph/options.hpp"
#include "tacet/cli/lab/commands.hpp"
#include "tacet/cli/lab/sim_rows.hpp"
#include "tacet/cli/lab/sim_shared.hpp"
#include "tacet/cli/lab/trace_option.hpp"
#include "tacet/problem/termination/options.hpp"

namespace tacet::cli {
namespace {

struct Arguments {
  std::vector<sim::TerminationAlgorithm> catalogue;
  std::vector<std::string> algorithms;
  std::string graph;
  graph::LoadOptions reading;
  sim::TerminationSetup setup;
  std::optional<Counts> initiators;
  std::vector<std::string> start_at;
  sim::Trials trials;
  bool per_node = false;
  std::vector<std::string> traces;
  report::Format format{};
};

// What follows `tacet sim` in the command that gives this row.
std::string arguments_for(const Arguments& arguments, std::string_view algorithm,
                          const sim::TerminationSetup& setup) {
  std::string text = fmt::format("termination --algorithm {} --graph {}", algorithm,
                                 graph_arguments(arguments.graph, arguments.reading));
  if (!arguments.start_at.empty())
    text += " --start-at " + shell_quote(fmt::to_string(fmt::join(arguments.start_at, ",")));
  return text + ' ' + sim::to_options(setup);
}

const sim::TerminationAlgorithm& find_algorithm(const Arguments& arguments, std::string_view name) {
  if (name == "auto") name = sim::automatic_algorithm(arguments.setup.faults);
  return sim::find_termination_algorithm(name, arguments.catalogue);
}

void tell_overrides(const Info& info, const sim::TerminationSetup& asked) {
  if (info.needs.single_initiator && (asked.initiators > 1 || !asked.start_at.empty())) {
    tell(fmt::format("{} has one fixed initiator, the first node", info.name));
  }
  if (info.needs.single_source && asked.sources > 1)
    tell(fmt::format("{} allows only one source of work", info.name));
}

void add_rows(const Arguments& arguments, const sim::TerminationAlgorithm& algorithm,
              const graph::Graph& graph, const sim::TerminationSetup& setup, SimReport& report) {
  const sim::TerminationResult result = sim::simulate_termination(algorithm, graph, setup, arguments.trials);
  report.note(arguments_for(arguments, algorithm.info.name, setup), arguments.trials, result.first_failure,
              arguments.traces, [&](std::uint64_t seed) {
                model::Trace trace;
                sim::run_termination(algorithm, graph, setup, seed, &trace);
                trace.title += " on " + arguments.graph.substr(arguments.graph.rfind('/') + 1);
                return trace;
              });
  tell_overrides(algorithm.info, setup);
  if (arguments.per_node) {
    const std::uint64_t seed = result.first_failure ? result.first_failure->seed : arguments.trials.seed;
    report.table = node_rows(algorithm, graph, result, sim::run_termination(algorithm, graph, setup, seed));
  } else {
    report.table.push_back(
        termination_row(algorithm, graph, sim::settle(setup, algorithm.info, graph), result));
  }
}

int simulate(const Arguments& arguments) {
  if (arguments.initiators && !arguments.start_at.empty())
    throw UsageError("give --initiators or --start-at, not both");
  const std::vector<NodeId> initiators = arguments.initiators.value_or(Counts{{1}}).values;
  if (arguments.algorithms.size() * initiators.size() > 1 &&
      (arguments.per_node || !arguments.traces.empty())) {
    throw UsageError("--trace and --per-node show one run: give one algorithm and one count of initiators");
  }
  // A misspelt name is refused before a large graph is read.
  for (const std::string& name : arguments.algorithms) find_algorithm(arguments, name);
  const graph::Loaded loaded = graph::load_network(arguments.graph, arguments.reading);
  tell_notes(loaded);
  sim::TerminationSetup setup = arguments.setup;
  for (const std::string& name : arguments.start_at) {
    const std::optional<NodeId> node = loaded.graph.find(name);
    if (!node) throw UsageError(fmt::format("--start-at: the network has no node '{}'", name));
    setup.start_at.push_back(*node);
  }

  SimReport report;
  for (const std::string& name : arguments.algorithms) {
    for (const NodeId count : initiators) {
      setup.initiators = count;
      add_rows(arguments, find_algorithm(arguments, name), loaded.graph, setup, report);
    }
  }
  return report.finish(arguments.format);
}

void workload_options(Command& command, sim::TerminationSetup& setup) {
  choice_option(command, "--workload", "workload", {sim::workload_names.begin(), sim::workload_names.end()},
                "none, diffusion (default: work spreads at random) or sssp (shortest paths)",
                [&setup](std::size_t index) { setup.workload = static_cast<sim::Workload>(index); });
  command.option("--messages", "M", setup.messages,
                 "Basic messages in a diffusion (default 4 for each node)");
  command.option("--sources", "N", setup.sources, "Nodes that begin a diffusion with work (default 1)");
  command.option("--fanout", "F", setup.fanout,
                 "The most that a node sends at once in a diffusion (default 2)");
  command.option("--work", "TIME", setup.work,
                 "How long a node stays active, on average (default: half a delay)");
  command.flag("--bypass-links", setup.bypass_links,
               "Send basic messages to any node, which echo does not allow for");
}

void network_options(Command& command, sim::TerminationSetup& setup) {
  command.add_option("--delay", "DELAY", "unit (default), uniform:A:B or exponential:MEAN",
                     [&setup](const std::string& text) { setup.delay = sim::Delay::parse(text); });
  choice_option(command, "--links", "kind of links", {"unordered", "fifo"}, "unordered (default) or fifo",
                [&setup](std::size_t index) { setup.fifo = index == 1; });
  choice_option(command, "--ids", "order of ids", {"ordered", "random"},
                "ordered (default: as in the graph) or random (shuffled for each trial)",
                [&setup](std::size_t index) { setup.random_ids = index == 1; });
  command.option("--slow-basic", "N", setup.slow_basic, "Basic messages take N times as long (default 1)");
  command.flag("--routed", setup.routed, "A control message to a distant node pays for each link on the way");
  for (const sim::FaultOption& fault : sim::fault_options)
    command.option(fault.name, "N", setup.faults.*fault.count, fault.help);
}

}  // namespace

Command sim_termination_command(std::vector<sim::TerminationAlgorithm> algorithms) {
  Command command{.name = "termination", .summary = "Simulate termination detection on a network"};
  auto& arguments = command.keep<Arguments>();
  arguments.catalogue = std::move(algorithms);
  arguments.algorithms.emplace_back(arguments.catalogue.front().info.name);
  command.option("--algorithm", "NAME,...", arguments.algorithms,
                 "From the list below (default: its first), or auto");
  command.option("--graph", "GRAPH", arguments.graph, "The network").required = true;
  command.option("--initiators", "COUNTS", arguments.initiators,
                 "How many random nodes start waves: 4, 1,4 or 1..8 (default 1)");
  command.option("--start-at", "ID,...", arguments.start_at, "Exactly these nodes start waves");
  command.option("--stagger", "TIME", arguments.setup.stagger,
                 "Spread the first starts over this time (default 0)");
  trial_options(command, arguments.trials);
  workload_options(command, arguments.setup);
  network_options(command, arguments.setup);
  reader_options(command, arguments.reading);
  command.flag("--per-node", arguments.per_node,
               "Print the leader, the spanning tree and each node's share of wins");
  trace_option(command, arguments.traces);
  command.format_option(arguments.format);
  command.footer = "Algorithms:\n";
  for (const auto& algorithm : arguments.catalogue)
    command.footer += algorithm_line(algorithm.info.name, algorithm.info.summary);
  command.footer +=
      "\n" + graph_help() +
      "\nExamples:\n"
      "  tacet sim termination --graph torus:8x8 --algorithm echo-time,safra --delay exponential:1\n"
      "  tacet sim termination --graph ring:256 --workload none --initiators 1,16,256 --ids random\n"
      "  tacet sim termination --graph grid:4x4 --initiators 3 --trace wave.html";
  command.run = [&arguments] { return simulate(arguments); };
  return command;
}

}  // namespace tacet::cli
