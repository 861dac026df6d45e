#include "tacet/cli/lab/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "tacet/base/detail/names.hpp"
#include "tacet/cli/console.hpp"
#include "tacet/cli/graph/options.hpp"
#include "tacet/cli/lab/commands.hpp"
#include "tacet/cli/lab/run_workloads.hpp"
#include "tacet/cli/launch/ranks.hpp"
#include "tacet/protocol/catalogue.hpp"

namespace tacet::cli {
namespace {

using Seconds = std::chrono::duration<double>;
using Workload = std::function<RunResult(Transport&, const RunSetup&)>;

// Ends the process if a rank is stuck in a handler, where it cannot see that its time is up.
class Watchdog {
 public:
  Watchdog() : thread_([this] { watch(); }) {}
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog() {
    {
      const std::scoped_lock lock(mutex_);
      stopping_ = true;
    }
    stop_.notify_one();
    thread_.join();
  }

  void allow(Seconds time) { beats_left_ = static_cast<std::int64_t>((time + grace) / beat); }

 private:
  // It counts beats, so that time for which the whole process was stopped is not held against it.
  static constexpr std::chrono::milliseconds beat{100};
  static constexpr std::chrono::seconds grace{5};

  void watch() {
    for (std::unique_lock lock(mutex_); !stop_.wait_for(lock, beat, [this] { return stopping_; });) {
      if (--beats_left_ > 0) continue;
      tell("gave up (see --time): a node does not answer, as if one of its handlers never returned");
      std::_Exit(gave_up);
    }
  }

  std::mutex mutex_;
  std::condition_variable stop_;
  bool stopping_ = false;
  std::atomic<std::int64_t> beats_left_ = INT64_MAX;
  std::thread thread_;
};

struct Arguments {
  AnyProblem problem;
  Workload workload;
  Ranks ranks;
  RunSetup setup;
  std::string graph;
  double tick = 0.001;
  double time = 60;
  report::Format format{};
};

std::vector<std::vector<NodeId>> links_of(const std::string& source, bool with_notes) {
  const graph::Loaded loaded = graph::load_network(source, {.weights = graph::Weights::ignored});
  if (with_notes) tell_notes(loaded);
  std::vector<std::vector<NodeId>> links;
  for (graph::Node node = 0; node < loaded.graph.node_count(); ++node) {
    const auto neighbours = loaded.graph.neighbours(node);
    links.emplace_back(neighbours.begin(), neighbours.end());
  }
  return links;
}

Seconds positive(const char* option, double seconds) {
  constexpr double most = 1e7;
  if (seconds > 0 && seconds <= most) return Seconds(seconds);
  throw UsageError(fmt::format("{} must be more than 0 seconds, and at most {}", option, most));
}

report::Table table_of(const std::vector<Variables>& nodes) {
  report::Table table;
  for (const Variables& variables : nodes) {
    report::Row row{{"node", table.size()}};
    row.insert(row.end(), variables.begin(), variables.end());
    table.push_back(std::move(row));
  }
  return table;
}

// For people, the nodes and the reason are printed apart from the row.
void add_result(report::Row& row, const RunResult& result, report::Format format) {
  row.insert(row.end(), result.counts.begin(), result.counts.end());
  row.emplace_back("verdict", result.verdict);
  if (format == report::Format::table) {
    if (!result.nodes.empty()) print(render(table_of(result.nodes), format) + "\n");
    if (!result.why.empty()) tell(result.why);
    return;
  }
  row.emplace_back("why", result.why);
  if (format == report::Format::json && !result.nodes.empty())
    row.emplace_back("variables", report::array_of(table_of(result.nodes)));
}

int run_ranks(Arguments& arguments) {
  RunSetup& setup = arguments.setup;
  const Info& info = find_named("algorithm", setup.settings.text("algorithm"), arguments.problem.algorithms);
  setup.time = positive("--time", arguments.time);
  setup.network.tick = positive("--tick", arguments.tick);
  if (!arguments.graph.empty()) {
    if (!info.needs.links) throw UsageError(fmt::format("--graph does not apply to {}", info.name));
    setup.network.neighbours = links_of(arguments.graph, true);
    arguments.ranks.usual = setup.network.neighbours.size();
  }
  const std::string_view transport_name = arguments.ranks.chosen_transport();

  report::Table table;
  std::atomic<bool> faulty = false;
  Watchdog watchdog;
  arguments.ranks.run([&](Transport& transport) {
    watchdog.allow(setup.time);
    RunSetup own = setup;
    const auto nodes = static_cast<std::size_t>(transport.size());
    if (info.needs.links && arguments.graph.empty() && arguments.problem.topology != "complete")
      own.network.neighbours = links_of(fmt::format("{}:{}", arguments.problem.topology, nodes), false);
    if (const std::size_t linked = own.network.neighbours.size(); linked != 0 && linked != nodes)
      throw UsageError(fmt::format("the graph has {} nodes, and there are {} ranks", linked, nodes));
    std::string terms = fmt::format("a run of {} on {} with seed {}", own.settings.problem,
                                    arguments.graph.empty() ? "its usual graph" : "a given graph", own.seed);
    for (const auto& [name, value] : own.settings.values) terms += fmt::format(" {}={}", name, value);
    transport.declare(terms);

    const double began = transport.now();
    const RunResult result = arguments.workload(transport, own);
    // Under mpirun, a rank that failed would have rank 0 killed before it could print.
    if (result.verdict != "ok" && (transport.rank() == 0 || transport_name != "mpi")) faulty = true;
    if (transport.rank() != 0) return;
    table.push_back({{"algorithm", info.name},
                     {"nodes", nodes},
                     {"transport", transport_name},
                     {"seconds", transport.now() - began}});
    add_result(table.back(), result, arguments.format);
  });
  if (!table.empty()) print(table, arguments.format);
  return faulty ? fault_found : success;
}

void add_setting(Command& command, const Setting& setting, Settings& settings) {
  const bool flag = setting.kind == Setting::Kind::flag;
  if (!setting.fallback.empty()) settings.set(setting.name, setting.fallback);
  command.add_option(
      "--" + setting.name,
      flag                                   ? ""
      : setting.kind == Setting::Kind::count ? "COUNT"
                                             : "NAME",
      setting.help + (flag || setting.fallback.empty() ? "" : " (default " + setting.fallback + ")"),
      [&settings, flag, name = setting.name](const std::string& text) {
        settings.set(name, flag ? "yes" : text);
      });
}

Command command_for(const AnyProblem& problem, Workload workload) {
  Command command{.name = problem.name, .summary = problem.summary, .footer = "Algorithms:\n"};
  auto& arguments = command.keep<Arguments>();
  arguments.problem = problem;
  arguments.workload = std::move(workload);
  arguments.ranks.count_option = "--nodes";
  arguments.ranks.usual = problem.nodes;
  RunSetup& setup = arguments.setup;
  setup.settings.problem = problem.name;
  Needs any;
  for (const Info& info : problem.algorithms) {
    command.footer += algorithm_line(info.name, info.summary);
    any.links |= info.needs.links;
    any.quorums |= info.needs.quorums;
    any.bounded_delay |= info.needs.bounded_delay;
  }

  add_setting(
      command,
      {"algorithm", Setting::Kind::text, std::string(problem.algorithms.at(0).name), "One of those below"},
      setup.settings);
  command.option("--nodes", "COUNTS", arguments.ranks.counts,
                 fmt::format("How many ranks to start here, on threads or tcp (default {})", problem.nodes));
  if (any.links) {
    command.option(
        "--graph", "GRAPH", arguments.graph,
        fmt::format("A file or a generator, with a node for each rank (default {}:NODES)", problem.topology));
  }
  if (any.quorums)
    command.option("--quorums", "KIND", setup.network.quorums, "Which quorums (default billiard)");
  if (any.bounded_delay && problem.name == "mutex") {
    command.option("--delay-bound", "TICKS", setup.delay_bound,
                   "Your promise of the longest that a message takes, for an algorithm that needs one");
  }
  arguments.ranks.add_options(command);
  command.option("--seed", "S", setup.seed, "Picks the inputs; the schedule is the real one (default 1)");
  command.option("--tick", "SECONDS", arguments.tick, "The length of a tick (default 0.001)");
  command.option("--time", "SECONDS", arguments.time, "Give up after this long (default 60)");
  command.format_option(arguments.format);
  for (const Setting& setting : problem.settings) {
    // A setting with the name of an option above keeps its default.
    if (std::ranges::count(command.options, "--" + setting.name, &Option::names) == 0) {
      add_setting(command, setting, setup.settings);
    } else if (!setting.fallback.empty()) {
      setup.settings.set(setting.name, setting.fallback);
    }
  }
  command.run = [&arguments] { return run_ranks(arguments); };
  return command;
}

// The program's own algorithms for a contract, and then ours.
std::vector<Info> algorithms_of(const Catalogue& own, std::string_view contract) {
  std::vector<Info> infos;
  for (const AnyAlgorithm& algorithm : own.of(contract)) infos.push_back(algorithm.info);
  for (const AnyAlgorithm& algorithm : algorithms_for(contract)) {
    if (std::ranges::count(infos, algorithm.info.name, &Info::name) == 0) infos.push_back(algorithm.info);
  }
  return infos;
}

// Registering is left until now, as it would show in the lists of the other commands.
Workload with_algorithms(const Catalogue& own, RunResult (*workload)(Transport&, const RunSetup&)) {
  return [own, workload](Transport& transport, const RunSetup& setup) {
    register_algorithms(own);
    return workload(transport, setup);
  };
}

}  // namespace

Command run_command(const std::vector<AnyProblem>& stated, const Catalogue& own) {
  constexpr auto count = Setting::Kind::count;
  Command command;
  for (AnyProblem problem : stated) {
    problem.settings.push_back({"optional-inputs", count, "100",
                                "How many inputs each node takes of those that may come and have no limit"});
    command.subcommands.push_back(
        command_for(problem, [problem](Transport& transport, const RunSetup& setup) {
          return run_problem(transport, setup, problem);
        }));
  }
  if (!own.of("mutex").empty()) {
    command.subcommands.push_back(
        command_for({.name = "mutex",
                     .summary = "Take a lock on every rank, and verify that no two hold it at once",
                     .algorithms = algorithms_of(own, "mutex"),
                     .settings = {{"entries", count, "20", "How many times each node takes the lock"}}},
                    with_algorithms(own, run_lock)));
  }
  if (!own.of("termination").empty()) {
    command.subcommands.push_back(command_for(
        {.name = "termination",
         .summary = "Watch a diffusing computation, and verify that the verdict follows all of it",
         .algorithms = algorithms_of(own, "termination"),
         .settings = {{"messages", count, "10000", "How many basic messages there are in all"}}},
        with_algorithms(own, run_diffusion)));
  }
  if (stated.size() == 1 && command.subcommands.size() == 1) command = Command(command.subcommands.front());
  command.name = "run";
  command.summary = "Run the protocol for real, on threads, MPI or TCP";
  return command;
}

}  // namespace tacet::cli
