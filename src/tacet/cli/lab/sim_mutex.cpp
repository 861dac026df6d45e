#include <fmt/core.h>

#include "tacet/base/error.hpp"
#include "tacet/cli/lab/commands.hpp"
#include "tacet/cli/lab/sim_rows.hpp"
#include "tacet/cli/lab/sim_shared.hpp"
#include "tacet/cli/lab/trace_option.hpp"
#include "tacet/problem/exclusion/simulate.hpp"

namespace tacet::cli {
namespace {

struct Arguments {
  std::vector<sim::MutexAlgorithm> catalogue;
  std::vector<std::string> algorithms;
  sim::MutexSetup setup;
  Counts nodes{{4}};
  Counts loads{{1}};
  sim::Trials trials;
  std::optional<bool> timed;
  std::optional<std::string> delay;
  std::optional<double> hold, delay_bound;
  std::vector<std::string> faults;
  std::vector<std::string> traces;
  report::Format format{};
};

sim::MutexSetup setup_for(const Arguments& arguments, const sim::MutexAlgorithm& algorithm) {
  sim::MutexSetup setup = arguments.setup;
  setup.faults = sim::LeaseFaults::parse(arguments.faults);
  const bool times_given = arguments.delay || arguments.hold || arguments.delay_bound;
  if (!arguments.timed.value_or(times_given || algorithm.usual_timing || setup.fault_counts != Faults{})) {
    if (times_given) throw UsageError("--delay, --hold and --delay-bound are for the timed scheduler");
    return setup;
  }
  const sim::MutexTiming usual = algorithm.usual_timing.value_or(sim::MutexTiming{});
  setup.timing = {.delay = arguments.delay ? sim::Delay::parse(*arguments.delay) : usual.delay,
                  .hold = arguments.hold.value_or(usual.hold),
                  .delay_bound = arguments.delay_bound};
  return setup;
}

void add_row(const Arguments& arguments, const sim::MutexAlgorithm& algorithm, const sim::MutexSetup& setup,
             SimReport& report) {
  const sim::MutexResult result = sim::simulate_mutex(algorithm, setup, arguments.trials);
  report.table.push_back(mutex_row(algorithm, setup, result));
  const std::string words =
      fmt::format("mutex --algorithm {} --nodes {} --load {} {}", algorithm.info.name, setup.nodes,
                  setup.load, sim::to_options(setup, algorithm.info.needs));
  report.note(words, arguments.trials, result.first_failure, arguments.traces,
              [&](std::uint64_t seed) { return sim::trace_mutex(algorithm, setup, seed); });
}

int simulate(const Arguments& arguments) {
  const std::size_t rows =
      arguments.algorithms.size() * arguments.nodes.values.size() * arguments.loads.values.size();
  if (rows > 1 && !arguments.traces.empty())
    throw UsageError("--trace records one run: give one algorithm, one count of nodes and one load");
  SimReport report;
  for (const std::string& name : arguments.algorithms) {
    const sim::MutexAlgorithm& algorithm = sim::find_mutex_algorithm(name, arguments.catalogue);
    sim::MutexSetup setup = setup_for(arguments, algorithm);
    for (const NodeId nodes : arguments.nodes.values) {
      for (const NodeId load : arguments.loads.values) {
        setup.nodes = nodes;
        setup.load = load;
        add_row(arguments, algorithm, setup, report);
      }
    }
  }
  return report.finish(arguments.format);
}

}  // namespace

Command sim_mutex_command(std::vector<sim::MutexAlgorithm> algorithms) {
  Command command{.name = "mutex", .summary = "Simulate mutual exclusion under a steady load"};
  auto& arguments = command.keep<Arguments>();
  arguments.catalogue = std::move(algorithms);
  arguments.algorithms.emplace_back(arguments.catalogue.front().info.name);
  command.option("--algorithm", "NAME,...", arguments.algorithms, "From the list below (default: its first)");
  command.option("--quorums", "KIND", arguments.setup.quorums, "As in `tacet quorums` (default billiard)");
  command.option("--nodes", "COUNTS", arguments.nodes,
                 "A count, a list or a range: 12, 4,12 or 2..60 (default 4)");
  command.option("--load", "COUNTS", arguments.loads, "How many nodes contend at once (default 1)");
  command.option("--entries", "C", arguments.setup.entries,
                 "Requests in a trial, over all nodes (default 100)");
  trial_options(command, arguments.trials);
  choice_option(command, "--scheduler", "scheduler", {"lee", "timed"},
                "lee (default), or timed, which the next three options imply",
                [&arguments](std::size_t index) { arguments.timed = index == 1; });
  command.option("--delay", "DELAY", arguments.delay,
                 "unit, uniform:A:B or exponential:MEAN (default unit; leased-majority: uniform:0.5:1.5)");
  command.option("--hold", "TIME", arguments.hold, "How long a node stays inside (default 1)");
  command.option("--delay-bound", "TIME", arguments.delay_bound,
                 "The longest delay that an implied reply allows for (default: the true one)");
  links_option(command, arguments.setup.fifo);
  for (const FaultSetting& fault : fault_settings) {
    command.add_option(std::string("--") + fault.name, "N", fault.help,
                       [&arguments, fault](const std::string& text) {
                         arguments.setup.fault_counts.*fault.count =
                             Settings{"mutex", {{fault.name, text}}}.count(fault.name, 0, 10'000);
                       });
  }
  command.option("--faults", "KIND,...", arguments.faults,
                 "leased-majority: none (default), all, or any of crashes, wipes, loss, partitions, pauses, "
                 "disks, drift, freezes, restores, twins, rebuilds, changes");
  command.option("--members", "M", arguments.setup.members,
                 "leased-majority: how many nodes vote, while the rest do not (default: all, up to 9)");
  trace_option(command, arguments.traces);
  command.format_option(arguments.format);
  command.footer = "Algorithms:\n";
  for (const auto& algorithm : arguments.catalogue)
    command.footer += algorithm_line(algorithm.info.name, algorithm.info.summary);
  command.footer +=
      "\nExamples:\n"
      "  tacet sim mutex --algorithm ricart-agrawala,maekawa --nodes 4,12,24,40\n"
      "  tacet sim mutex --algorithm maekawa --nodes 40 --load 1,20,40 --delay exponential:1\n"
      "  tacet sim mutex --algorithm leased-majority --nodes 5 --load 3 --faults all --trials 1000";
  command.run = [&arguments] { return simulate(arguments); };
  return command;
}

}  // namespace tacet::cli
