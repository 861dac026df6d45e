#include "tacet/cli/lab/sim_mutex.hpp"

#include <fmt/core.h>

#include "tacet/base/error.hpp"
#include "tacet/cli/console.hpp"
#include "tacet/cli/lab/sim_rows.hpp"
#include "tacet/cli/lab/trace_option.hpp"
#include "tacet/protocol/faulty/lease.hpp"
#include "tacet/sim/lease/simulate.hpp"
#include "tacet/sim/mutex/simulate.hpp"

namespace tacet::cli {
namespace {

struct Arguments {
  std::vector<sim::MutexAlgorithm> catalogue;
  std::vector<std::string> algorithms;
  sim::MutexSetup setup;
  Counts nodes{{4}};
  Counts loads{{1}};
  sim::Trials trials{.count = 10};
  std::optional<std::string> scheduler, links, delay;
  std::optional<double> hold, delay_bound;
  std::vector<std::string> faults;
  std::optional<std::uint32_t> members;
  std::vector<std::string> traces;
  report::Format format{};
};

// Whether `given` is the second of two choices.
std::optional<bool> is_second(const char* what, const std::optional<std::string>& given, const char* first,
                              const char* second) {
  if (!given) return std::nullopt;
  if (*given != first && *given != second) throw_unknown_name(what, *given, {first, second});
  return *given == second;
}

sim::MutexSetup setup_for(const Arguments& arguments, const exclusion::Needs& needs) {
  sim::MutexSetup setup = arguments.setup;
  setup.fifo = is_second("kind of links", arguments.links, "unordered", "fifo");
  const bool times_given = arguments.delay || arguments.hold || arguments.delay_bound;
  if (is_second("scheduler", arguments.scheduler, "lee", "timed")
          .value_or(times_given || needs.bounded_delay)) {
    setup.timing = {sim::Delay::parse(arguments.delay.value_or("unit")), arguments.hold.value_or(1),
                    arguments.delay_bound};
  } else if (times_given) {
    throw UsageError("--delay, --hold and --delay-bound are for the timed scheduler");
  }
  return setup;
}

std::string replay_command(const exclusion::Info& info, const sim::MutexSetup& setup, std::uint64_t seed) {
  std::string command = fmt::format("{} sim mutex --algorithm {} --nodes {} --load {} --entries {}",
                                    program_name(), info.name, setup.nodes, setup.load, setup.entries);
  if (info.needs.quorums) command += " --quorums " + setup.quorums;
  if (setup.fifo) command += *setup.fifo ? " --links fifo" : " --links unordered";
  if (setup.timing) {
    command += fmt::format(" --delay {} --hold {}", setup.timing->delay.text(), setup.timing->hold);
    if (setup.timing->delay_bound) command += fmt::format(" --delay-bound {}", *setup.timing->delay_bound);
  }
  return command + fmt::format(" --trials 1 --seed {}", seed);
}

report::Row row_for(const exclusion::Info& info, const sim::MutexSetup& setup,
                    const sim::MutexResult& result) {
  report::Row row{{"algorithm", info.name}, {"nodes", setup.nodes}, {"load", setup.load}};
  add_mean(row, "messages_per_entry", result.messages_per_entry);
  add_mean(row, "waiting_time", result.waiting_time);
  add_mean(row, "handoff_delay", result.handoff_delay);
  add_mean(row, "fairness", result.fairness);
  row.emplace_back("most_overtakes", result.most_overtakes);
  row.emplace_back("violations", result.violations);
  row.emplace_back("deadlocks", result.deadlocks);
  report::Object by_type;
  for (const auto& [kind, summary] : result.by_type) {
    if (summary.max() > 0) by_type.emplace_back(kind, summary.mean());
  }
  row.emplace_back("by_type", std::move(by_type));
  return row;
}

// Writes the traces asked for. Returns the message for the first fault, if there was one.
std::optional<std::string> conclude(const Arguments& arguments, const sim::MutexResult& result,
                                    const std::function<std::string(std::uint64_t)>& command_for,
                                    const std::function<model::Trace(std::uint64_t)>& trace_for) {
  const std::uint64_t seed = result.first_failure ? result.first_failure->seed : arguments.trials.seed;
  const std::string command = command_for(seed);
  if (!arguments.traces.empty()) {
    model::Trace trace = trace_for(seed);
    trace.command = command;
    write_traces(arguments.traces, trace);
  }
  if (!result.first_failure) return std::nullopt;
  return fmt::format("{}. Replay it, and add --trace FILE.html to watch:\n  {}", result.first_failure->cause,
                     command);
}

std::optional<std::string> simulate_leased_row(const Arguments& arguments,
                                               const faulty::LeaseVariant& variant,
                                               const sim::MutexSetup& mutex, report::Table& table) {
  const exclusion::Info info{variant.name, variant.summary, {}};
  const sim::LeaseSetup setup{mutex, arguments.members.value_or(std::min(mutex.nodes, lease::max_members)),
                              variant.guards, sim::LeaseFaults::parse(arguments.faults)};
  const sim::LeaseResult result = sim::simulate_lease(setup, arguments.trials);
  report::Row& row = table.emplace_back(row_for(info, mutex, result.mutex));
  if (setup.faults.any()) {
    row.emplace_back("faults", result.counts.faults);
    row.emplace_back("grants", result.counts.grants);
    row.emplace_back("refusals", result.counts.refusals);
    row.emplace_back("lost_leases", result.counts.lost_leases);
    row.emplace_back("adoptions", result.counts.adoptions);
  }
  const auto command_for = [&](std::uint64_t seed) {
    return fmt::format("{} --members {} --faults {}", replay_command(info, mutex, seed), setup.members,
                       setup.faults.text());
  };
  return conclude(arguments, result.mutex, command_for,
                  [&](std::uint64_t seed) { return sim::trace_lease(setup, seed); });
}

// Adds the row for one setup. Returns the message for its first fault, if it had one.
std::optional<std::string> simulate_row(const Arguments& arguments, const std::string& name, NodeId nodes,
                                        NodeId load, report::Table& table) {
  const auto sized = [&](const exclusion::Needs& needs) {
    sim::MutexSetup setup = setup_for(arguments, needs);
    setup.nodes = nodes;
    setup.load = load;
    return setup;
  };
  if (const faulty::LeaseVariant* variant = faulty::find_lease_variant(name)) {
    if (arguments.scheduler == "lee") throw UsageError(name + " has leases, so it needs the timed scheduler");
    return simulate_leased_row(arguments, *variant, sized({}), table);
  }
  if (std::ranges::none_of(arguments.catalogue, [&](const auto& known) { return known.info.name == name; })) {
    std::vector<std::string> names;
    names.reserve(arguments.catalogue.size() + faulty::lease_variants().size());
    for (const auto& known : arguments.catalogue) names.emplace_back(known.info.name);
    for (const auto& known : faulty::lease_variants()) names.emplace_back(known.name);
    throw_unknown_name("algorithm", name, names);
  }
  const sim::MutexAlgorithm& algorithm = sim::find_mutex_algorithm(name, arguments.catalogue);
  if (arguments.members || sim::LeaseFaults::parse(arguments.faults).any())
    throw UsageError("--faults and --members are for leased-majority; " + name + " survives no fault");
  const sim::MutexSetup setup = sized(algorithm.info.needs);
  const sim::MutexResult result = sim::simulate_mutex(algorithm, setup, arguments.trials);
  table.push_back(row_for(algorithm.info, setup, result));
  return conclude(
      arguments, result, [&](std::uint64_t seed) { return replay_command(algorithm.info, setup, seed); },
      [&](std::uint64_t seed) { return sim::trace_mutex(algorithm, setup, seed); });
}

int simulate(const Arguments& arguments) {
  const std::size_t rows =
      arguments.algorithms.size() * arguments.nodes.values.size() * arguments.loads.values.size();
  if (rows > 1 && !arguments.traces.empty())
    throw UsageError("--trace records one run: give one algorithm, one count of nodes and one load");
  report::Table table;
  std::vector<std::string> faults;
  for (const std::string& name : arguments.algorithms) {
    for (const NodeId nodes : arguments.nodes.values) {
      for (const NodeId load : arguments.loads.values) {
        if (auto fault = simulate_row(arguments, name, nodes, load, table))
          faults.push_back(std::move(*fault));
      }
    }
  }
  print(table, arguments.format);
  for (const std::string& fault : faults) tell(fault);
  return faults.empty() ? success : fault_found;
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
  command.option("--trials", "T", arguments.trials.count, "Independent runs (default 10)");
  command.option("--seed", "S", arguments.trials.seed, "Trial i has the seed S + i (default 1)");
  command.option("--threads", "N", arguments.trials.threads,
                 "Threads to run the trials on (default: every core)");
  command.option("--scheduler", "NAME", arguments.scheduler,
                 "lee (default), or timed, which the next three options imply");
  command.option("--delay", "DELAY", arguments.delay, "unit (default), uniform:A:B or exponential:MEAN");
  command.option("--hold", "TIME", arguments.hold, "How long a node stays inside (default 1)");
  command.option("--delay-bound", "TIME", arguments.delay_bound,
                 "The longest delay that an implied reply allows for (default: the true one)");
  command.option("--links", "ORDER", arguments.links,
                 "fifo or unordered (default: unordered if the algorithm allows)");
  command.option("--faults", "KIND,...", arguments.faults,
                 "leased-majority: none (default), all, or any of crashes, wipes, loss, partitions, pauses, "
                 "disks, drift");
  command.option("--members", "M", arguments.members,
                 "leased-majority: how many nodes vote, while the rest only ask (default: all, up to 9)");
  trace_option(command, arguments.traces);
  command.format_option(arguments.format);
  command.footer = "Algorithms:\n";
  for (const auto& algorithm : arguments.catalogue)
    command.footer += fmt::format("  {:<28}{}\n", algorithm.info.name, algorithm.info.summary);
  for (const auto& variant : faulty::lease_variants())
    command.footer += fmt::format("  {:<28}{}\n", variant.name, variant.summary);
  command.footer +=
      "\nExamples:\n"
      "  tacet sim mutex --algorithm ricart-agrawala,maekawa --nodes 4,12,24,40\n"
      "  tacet sim mutex --algorithm maekawa --nodes 40 --load 1,20,40 --delay exponential:1\n"
      "  tacet sim mutex --algorithm leased-majority --nodes 5 --load 3 --faults all --trials 1000";
  command.run = [&arguments] {
    arguments.trials.progress = progress_bar();
    return simulate(arguments);
  };
  return command;
}

}  // namespace tacet::cli
