// The three studies that Lee's section V leaves for the future.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tacet/study/analysis.hpp"
#include "tacet/study/experiments.hpp"
#include "tacet/study/mutex_sweep.hpp"

namespace tacet::study {
namespace {

Plot conflict_plot(Axis x, const std::string& where, const MutexCells& cells, decltype(by_load)& series_by) {
  Plot plot{std::move(x), {"Messages for each entry, " + where}};
  for (const auto& [name, kind] : {std::pair{"FAIL", "fail"}, {"INQUIRE", "inquire"}, {"YIELD", "yield"}}) {
    plot.series.push_back(
        series_by(name, cells, [kind](const MutexCell& cell) { return cell.messages_of(kind); }));
  }
  return plot;
}

std::string conflict_shares(const MutexCell& cell) {
  const auto share = [&](const char* kind) {
    return percent(cell.messages_of(kind).mean / cell.messages().mean);
  };
  return fmt::format("With {} nodes at load {}, FAIL is {} of all messages, INQUIRE {} and YIELD {}.",
                     cell.nodes, cell.load, share("fail"), share("inquire"), share("yield"));
}

Figure conflicts(const Options& options) {
  Figure figure{.id = "lee-conflicts",
                .title = "How often FAIL, INQUIRE and YIELD occur",
                .method = "Maekawa with billiard quorums, under Lee's scheduler."};
  const std::vector<NodeId> nodes{4, 12, 24, 40, 60, 84};
  const MutexCells light = run({.nodes = nodes, .trials = 60}, options, figure);
  MutexCells full;
  for (const NodeId size : nodes)
    full.push_back(run({.nodes = {size}, .loads = {size}, .trials = 60}, options, figure)[0]);
  const MutexCells loads =
      run({.nodes = {40}, .loads = {1, 2, 3, 5, 10, 20, 30, 40}, .trials = 60}, options, figure);
  figure.panels = {conflict_plot({"Nodes, N"}, "at load 1", light, by_nodes),
                   conflict_plot({"Nodes, N"}, "at load N", full, by_nodes),
                   conflict_plot({"Load, L"}, "with 40 nodes", loads, by_load)};
  figure.conclusions = {conflict_shares(loads.front()), conflict_shares(loads.back()),
                        conflict_shares(full.back())};
  return figure;
}

// Billiard quorums fit N = (q*q - 1) / 2 exactly, for odd q.
bool fits_billiard(NodeId nodes) {
  const auto side = static_cast<NodeId>(std::lround(std::sqrt(2.0 * nodes + 1)));
  return side * side == 2 * nodes + 1;
}

std::string judge_staircase(const std::string& name, const MutexCells& cells) {
  double at_steps = 0;
  std::size_t steps = 0;
  for (std::size_t index = 1; index < cells.size(); ++index) {
    if (!fits_billiard(cells[index - 1].nodes)) continue;
    at_steps += cells[index].messages().mean - cells[index - 1].messages().mean;
    ++steps;
  }
  const double share = at_steps / (cells.back().messages().mean - cells.front().messages().mean);
  if (share < 0) {
    return fmt::format(
        "{}: a sawtooth. Just past a size that fits exactly, the cost falls, by {} on average.", name,
        to_text(-at_steps / static_cast<double>(steps)));
  }
  return fmt::format("{}: {}. The {} steps just past a size that fits exactly make {} of the whole rise.",
                     name, share > 0.5 ? "a staircase" : "a slope", steps, percent(share));
}

Figure staircase(const Options& options) {
  Figure figure{.id = "lee-staircase",
                .title = "Every size from 2 to 200: is it a staircase?",
                .method =
                    "Maekawa at load 1. Between the sizes that fit, Lee deletes the missing sites "
                    "(billiard-trimmed), which can admit two holders; billiard maps them onto real ones."};
  std::vector<NodeId> nodes(199);
  std::iota(nodes.begin(), nodes.end(), 2);
  Plot plot{{"Nodes, N"}, {"Messages for each entry"}};
  for (const std::string quorums : {"billiard", "billiard-trimmed"}) {
    const MutexCells cells = run({.nodes = nodes, .quorums = quorums, .trials = 10}, options, figure);
    plot.series.push_back(by_nodes(quorums, cells));
    plot.series.back().style = Series::Style::line;
    figure.conclusions.push_back(judge_staircase(quorums, cells));
  }
  figure.panels.emplace_back(std::move(plot));
  return figure;
}

void add_broken_bounds(const Options& options, sim::MutexTiming timing, Figure& figure) {
  constexpr std::uint64_t trials = 100;
  Series series{"Implied reply, load 4"};
  std::vector<std::string> unsafe;
  for (const double bound : {2, 4, 6, 7, 8, 9, 10}) {
    timing.delay_bound = bound;
    const MutexSweep sweep{.algorithm = "ricart-agrawala-implied",
                           .nodes = {12},
                           .loads = {4},
                           .trials = trials,
                           .timing = timing,
                           .may_fail = true};
    const std::uint64_t violations = run(sweep, options, figure)[0].result.violations;
    series.points.push_back({bound, proportion(violations, options.trials(trials).count)});
    if (violations > 0) unsafe.push_back(to_text(bound));
  }
  figure.panels.emplace_back(Plot{
      {"Longest delay allowed for"}, {.label = "Share of trials with two holders", .limit = 1}, {series}});
  figure.conclusions.push_back(
      unsafe.empty() ? "No trial had two holders, at any bound."
                     : fmt::format("Two nodes held the lock at once with bounds of {}.", listing(unsafe)));
}

Figure implied_reply(const Options& options) {
  Figure figure{.id = "lee-implied",
                .title = "The implied reply",
                .method =
                    "Ricart-Agrawala on 12 nodes, where silence until a timeout means yes. Messages take "
                    "from 1 to 10 units of time, and a node stays inside for 5."};
  const sim::MutexTiming timing{.delay = sim::Delay::uniform(1, 10), .hold = 5};
  MutexSweep sweep{.algorithm = "ricart-agrawala",
                   .nodes = {12},
                   .loads = {1, 2, 4, 6, 8, 12},
                   .trials = 40,
                   .timing = timing};
  const MutexCells plain = run(sweep, options, figure);
  sweep.algorithm = "ricart-agrawala-implied";
  const MutexCells implied = run(sweep, options, figure);
  const auto waiting = [](const MutexCell& cell) { return estimate(cell.result.waiting_time); };
  figure.panels = {
      Plot{{"Load, L"},
           {"Messages for each entry"},
           {by_load("Implied reply", implied), by_load("Explicit reply", plain)}},
      Plot{{"Load, L"},
           {"Time from request to entry"},
           {by_load("Implied reply", implied, waiting), by_load("Explicit reply", plain, waiting)}}};
  for (const std::size_t index : {std::size_t{0}, plain.size() - 1}) {
    figure.conclusions.push_back(
        fmt::format("At load {}, its messages are {} the explicit form's, and its wait is {} that form's.",
                    plain[index].load, comparison(implied[index].messages(), plain[index].messages()),
                    comparison(waiting(implied[index]), waiting(plain[index]))));
  }
  add_broken_bounds(options, timing, figure);
  return figure;
}

}  // namespace

Experiments lee_future_studies() { return {conflicts, staircase, implied_reply}; }

}  // namespace tacet::study
