// The choices that Mattern leaves open, side by side.

#include <fmt/core.h>

#include <algorithm>

#include "tacet/problem/termination/options.hpp"
#include "tacet/study/analysis.hpp"
#include "tacet/study/experiments.hpp"
#include "tacet/study/termination_sweep.hpp"

namespace tacet::study {
namespace {

using Result = sim::TerminationResult;

// Rival initiators, and work that outlasts several waves.
TerminationSweep contest(std::vector<std::string> algorithms) {
  return {.algorithms = std::move(algorithms),
          .graph = "torus:8x8",
          .setup = {.messages = 100, .fanout = 1, .random_ids = true, .delay = sim::Delay::uniform(0.5, 1.5)},
          .initiators = {1, 2, 4, 8, 16, 32, 64},
          .trials = 60};
}

void add_costs(const TerminationSweep& sweep, const Options& options, Figure& figure) {
  const TerminationCells cells = run(sweep, options, figure);
  const Axis initiators{"Initiators, k", true};
  const Plot messages{initiators, {"Control messages"}, by_initiators(cells, &Result::control_messages)};
  const Plot delay{initiators,
                   {"Time from the end of work to the verdict"},
                   by_initiators(cells, &Result::detection_delay)};
  const std::string most = fmt::format(" with {} initiators", sweep.initiators.back());
  figure.panels = {messages, delay};
  figure.conclusions = {extremes("Messages" + most, last_points(messages)),
                        extremes("Delay" + most, last_points(delay))};
}

Figure elections(const Options& options) {
  Figure figure{.id = "mattern-elections",
                .title = "Built-in election against the alternatives",
                .method =
                    "An 8 × 8 torus, while 100 basic messages pass one after another. The election is built "
                    "in and held once (echo-time) or every round (wake-up), held apart first by the "
                    "algorithm of Gallager, Humblet and Spira, or held over the last wave's tree. Waves "
                    "repeat for as long as the work lasts, so a slow election also saves some. The last two "
                    "plots are free of that: each is one test of a quiet network."};
  TerminationSweep sweep =
      contest({"echo-time", "echo-elect-first", "echo-time-wake-up", "echo-tree-election"});
  add_costs(sweep, options, figure);
  sweep.algorithms = {"echo-time", "echo-elect-first"};
  sweep.setup = {.workload = sim::Workload::none, .random_ids = true, .delay = sweep.setup.delay};
  for (const char* graph : {"torus:8x8", "random:64:1000"}) {
    sweep.graph = graph;
    const Plot quiet{{"Initiators, k", true},
                     {"Control messages on " + sweep.graph},
                     by_initiators(run(sweep, options, figure), &Result::control_messages)};
    figure.conclusions.push_back(extremes(
        "Messages for one test of " + sweep.graph + ", with every node initiating", last_points(quiet)));
    figure.panels.emplace_back(quiet);
  }
  return figure;
}

Figure restart_rules(const Options& options) {
  Figure figure{
      .id = "mattern-restarts",
      .title = "The restart rules",
      .method = "The same work. Losers retire (echo-time), ask the winner, sleep until woken, or back off."};
  add_costs(contest({"echo-time", "echo-time-ask", "echo-time-wake-up", "echo-time-backoff"}), options,
            figure);
  return figure;
}

void add_shares_of_wins(const Options& options, Figure& figure) {
  constexpr NodeId nodes = 8;
  Plot plot{{"Node, by id"}, {.label = "Share of trials in which it finds the verdict", .limit = 1}};
  for (const char* algorithm : {"echo-time", "echo-priority", "echo-time-wake-up", "echo-time-backoff"}) {
    const TerminationSweep sweep{.algorithms = {algorithm},
                                 .graph = fmt::format("ring:{}", nodes),
                                 .setup = {.messages = 40,
                                           .sources = 2,
                                           .fanout = 1,
                                           .stagger = 20,
                                           .delay = sim::Delay::exponential(1)},
                                 .initiators = {nodes},
                                 .trials = 2000};
    TerminationCell cell = run(sweep, options, figure)[0];
    figure.commands.back() += " --per-node";
    figure.data.pop_back();
    Series& series = plot.series.emplace_back(Series{algorithm});
    for (NodeId node = 0; node < nodes; ++node) {
      series.points.push_back(
          {static_cast<double>(node), proportion(cell.result.verdicts[node], cell.trials())});
      figure.data.push_back({{"algorithm", algorithm}, {"graph", sweep.graph}, {"node", node}});
      add_estimate(figure.data.back(), "share_of_verdicts", series.points.back().y);
    }
    const auto [least, most] = std::minmax_element(series.points.begin(), series.points.end(), lower_mean);
    figure.conclusions.push_back(fmt::format("{}: node {} wins {} of the trials, and node {} wins {}.",
                                             algorithm, most->x, percent(most->y.mean), least->x,
                                             percent(least->y.mean)));
  }
  figure.panels.emplace_back(std::move(plot));
}

Figure two_algorithms(const Options& options) {
  Figure figure{.id = "mattern-two-algorithms",
                .title = "The two algorithms against each other",
                .method =
                    "The same work again. For the shares of wins, all 8 nodes of a ring initiate, each first "
                    "at a random moment, so a fair share is 12.5%."};
  add_costs(contest({"echo-time", "echo-priority"}), options, figure);
  add_shares_of_wins(options, figure);
  return figure;
}

TerminationSweep troubled(std::vector<std::string> algorithms) {
  return {.algorithms = std::move(algorithms),
          .graph = "torus:6x6",
          .setup = {.delay = sim::Delay::uniform(0.5, 1.5)}};
}

void add_cost_of_faults(const Options& options, Figure& figure) {
  Plot messages{{"Faults in a trial"}, {"Control messages of echo-dynamic"}};
  std::uint64_t trials = 0;
  std::uint64_t wrong = 0;
  for (const auto& [name, count] : {std::pair{"lost control messages", &sim::Faults::lost_control},
                                    {"lost basic messages", &sim::Faults::lost_basic},
                                    {"failed links", &sim::Faults::failed_links},
                                    {"new links", &sim::Faults::new_links},
                                    {"nodes that join", &sim::Faults::joins},
                                    {"nodes that leave", &sim::Faults::leaves}}) {
    Series& series = messages.series.emplace_back(Series{name});
    for (const std::uint32_t faults : {0, 2, 4, 8}) {
      TerminationSweep sweep = troubled({"echo-dynamic"});
      sweep.setup.faults.*count = faults;
      const TerminationCell cell = run(sweep, options, figure)[0];
      series.points.push_back({static_cast<double>(faults), estimate(cell.result.control_messages)});
      trials += cell.trials();
      wrong += cell.result.false_terminations + cell.result.undetected;
    }
  }
  figure.conclusions = {fmt::format("echo-dynamic gave an early verdict, or none, in {} of {} trials.", wrong,
                                    to_text(static_cast<double>(trials))),
                        extremes("Its messages with 8 faults", last_points(messages))};
  figure.panels.emplace_back(std::move(messages));
}

Figure faults(const Options& options) {
  Figure figure{
      .id = "mattern-faults",
      .title = "Behaviour under faults",
      .method =
          "Work spreads over a 6 × 6 torus, and faults strike at random moments, some too late to matter. "
          "The table has one fault in each trial."};
  add_cost_of_faults(options, figure);
  Grid grid{{"Algorithm", "Fault", "Verdict", "Reports it", "Hangs", "Early"}};
  const auto add_row = [&](const char* algorithm, const char* fault, sim::Faults faults) {
    TerminationSweep sweep = troubled({algorithm});
    sweep.setup.faults = faults;
    sweep.may_fail = sweep.algorithms[0] == "echo-time";
    const TerminationCell cell = run(sweep, options, figure)[0];
    const Result& result = cell.result;
    const auto share = [&](std::uint64_t count) { return percent(proportion(count, cell.trials()).mean); };
    const std::uint64_t others = result.cut_off.count() + result.undetected + result.false_terminations;
    grid.push_back({algorithm, fault, share(cell.trials() - others), share(result.cut_off.count()),
                    share(result.undetected), share(result.false_terminations)});
  };
  for (const char* algorithm : {"echo-time", "echo-dynamic"}) {
    add_row(algorithm, "lost control message", {.lost_control = 1});
    add_row(algorithm, "lost basic message", {.lost_basic = 1});
  }
  add_row("echo-census", "dead node", {.crashes = 1});
  add_row("echo-census", "partition", {.partitions = 1});
  figure.panels.emplace_back(std::move(grid));
  return figure;
}

}  // namespace

Experiments mattern_variants() { return {elections, restart_rules, two_algorithms, faults}; }

}  // namespace tacet::study
