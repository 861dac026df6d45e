// The costs that Mattern derives, measured.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "tacet/graph/shape.hpp"
#include "tacet/study/analysis.hpp"
#include "tacet/study/experiments.hpp"
#include "tacet/study/termination_sweep.hpp"

namespace tacet::study {
namespace {

using Result = sim::TerminationResult;

NodeId diameter(const graph::Graph& graph) {
  NodeId longest = 0;
  for (NodeId node = 0; node < graph.node_count(); ++node)
    longest = std::max(longest, graph::eccentricity(graph, node));
  return longest;
}

Figure one_wave(const Options& options) {
  Figure figure{
      .id = "mattern-one-wave",
      .title = "One wave: 2e messages, and time against the diameter",
      .method =
          "One random initiator on a quiet network of e links, where every message takes one unit "
          "of time. Each mark is a graph: rings, paths, stars, trees, grids, cubes and random ones."};
  Series messages{.name = "echo-time", .style = Series::Style::marks};
  Series time = messages;
  std::size_t exact = 0;
  std::size_t within_bound = 0;
  std::vector<std::string> past_two_diameters;
  for (const char* name :
       {"ring:3", "ring:16", "ring:41", "path:12", "path:30", "star:50", "tree:127", "grid:6x12", "torus:9x9",
        "torus:16x16", "hypercube:8", "complete:64", "random:200:400", "random:500:4000"}) {
    const TerminationCell cell =
        run({.graph = name, .setup = {.workload = sim::Workload::none}, .trials = 40}, options, figure)[0];
    const Result& result = cell.result;
    const auto edges = static_cast<double>(cell.edges);
    const double across = diameter(generated(name));
    figure.data.back().emplace_back("diameter", across);
    messages.points.push_back({edges, estimate(result.control_messages)});
    time.points.push_back({across, estimate(result.detection_delay)});
    if (result.control_messages.min() == 2 * edges && result.control_messages.max() == 2 * edges) ++exact;
    if (result.detection_delay.max() <= 2 * across + 1) ++within_bound;
    if (result.detection_delay.max() > 2 * across) past_two_diameters.emplace_back(name);
  }
  figure.panels = {Plot{{"Links, e", true},
                        {"Control messages", true},
                        {messages, reference("2e", messages, [](double e) { return 2 * e; })}},
                   Plot{{"Diameter, d"},
                        {"Time to the verdict"},
                        {time, reference("2d + 1", time, [](double d) { return 2 * d + 1; })}}};
  const std::size_t graphs = messages.points.size();
  figure.conclusions = {
      fmt::format("Every trial took exactly 2e messages on {} of {} graphs, and at most 2d + 1 steps on {}.",
                  exact, graphs, within_bound),
      past_two_diameters.empty()
          ? "No wave took longer than the paper's 2d."
          : fmt::format("The paper's bound of 2d is exceeded on {}.", listing(past_two_diameters))};
  return figure;
}

double harmonic(double k) {
  double sum = 0;
  for (int j = 1; j <= k; ++j) sum += 1.0 / j;
  return sum;
}

std::string judge_growth(const Series& series, double one_wave) {
  std::vector<Point> by_log = series.points;
  for (Point& point : by_log) point.x = std::log(point.x);
  const Fit fit = fit_line(by_log);
  const Point& last = series.points.back();
  return fmt::format(
      "{}: {} initiators cost {} × 2e. Growth {} logarithmic: the best line in log k misses by up to {}.",
      series.name, to_text(last.x), to_text(last.y / one_wave), fit.worst_miss < 0.25 ? "is" : "is not",
      percent(fit.worst_miss));
}

Figure many_initiators(const Options& options) {
  Figure figure{
      .id = "mattern-initiators",
      .title = "Cost against the number of initiators",
      .method =
          "k initiators start at once on a quiet ring of 256, with ids in the ring's order or "
          "shuffled. Messages are counted until a wave wins. H(k) = 1 + 1/2 + ... + 1/k, about log k."};
  Plot plot{{"Initiators, k", true}, {"Control messages", true}};
  TerminationSweep sweep{.algorithms = {"echo-time", "echo-priority"},
                         .graph = "ring:256",
                         .setup = {.workload = sim::Workload::none},
                         .initiators = {1, 2, 4, 8, 16, 32, 64, 128, 256},
                         .trials = 60};
  double one_wave = 0;
  for (const bool shuffled : {true, false}) {
    sweep.setup.random_ids = shuffled;
    const TerminationCells cells = run(sweep, options, figure);
    one_wave = 2 * static_cast<double>(cells[0].edges);
    for (Series& series : by_initiators(cells, &Result::first_round_messages)) {
      series.name += shuffled ? ", random ids" : ", ordered ids";
      figure.conclusions.push_back(judge_growth(series, one_wave));
      plot.series.push_back(std::move(series));
    }
  }
  plot.series.push_back(
      reference("2e H(k)", plot.series[0], [&](double k) { return one_wave * harmonic(k); }));
  plot.series.push_back(reference("2ke", plot.series[0], [&](double k) { return one_wave * k; }));
  figure.panels = {plot};
  return figure;
}

Figure link_counters(const Options& options) {
  Figure figure{
      .id = "mattern-link-counters",
      .title = "Counters for each link",
      .method =
          "One initiator on a 4 × 4 torus, while m basic messages pass one after another. Delays are "
          "exponential. With counters, the paper bounds the waves by m + 1."};
  TerminationSweep sweep{.algorithms = {"echo-time", "echo-link-counters"},
                         .graph = "torus:4x4",
                         .setup = {.fanout = 1, .delay = sim::Delay::exponential(1)},
                         .trials = 400};
  TerminationCells cells;
  double nearest = 0;
  for (const std::uint64_t messages : {1, 2, 5, 10, 20, 50, 100, 200}) {
    sweep.setup.messages = messages;
    for (TerminationCell& cell : run(sweep, options, figure)) cells.push_back(std::move(cell));
    nearest = std::max(nearest, cells.back().result.waves.max() / static_cast<double>(messages + 1));
  }
  const auto basic = [](const TerminationCell& cell) { return cell.result.basic_messages.mean(); };
  Plot waves{{"Basic messages, m", true},
             {"Waves, of 2e messages each", true},
             series_by(basic, cells, &Result::waves)};
  const Plot delay{waves.x,
                   {"Time from the end of work to the verdict"},
                   series_by(basic, cells, &Result::detection_delay)};
  figure.conclusions = {
      fmt::format("The bound {}: the worst trial with counters used {} of it.",
                  nearest <= 1 ? "holds" : "is broken", percent(nearest)),
      fmt::format("At the largest m, the number of waves with counters is {} that without, and the delay is "
                  "{} that without.",
                  comparison(waves.series[1].points.back().y, waves.series[0].points.back().y),
                  comparison(delay.series[1].points.back().y, delay.series[0].points.back().y))};
  waves.series.push_back(reference("m + 1", waves.series[0], [](double m) { return m + 1; }));
  figure.panels = {waves, delay};
  return figure;
}

std::string crossover(const std::string& measure, const Plot& plot) {
  const std::vector<Point>& echo = plot.series[0].points;
  const std::vector<Point>& tree = plot.series[1].points;
  std::size_t first = echo.size();
  while (first > 0 && clearly_below(tree[first - 1].y, echo[first - 1].y)) --first;
  const std::string from = first == echo.size() ? "does not lose to the tree on the densest graph"
                           : first == 0
                               ? "loses to the tree at every density"
                               : fmt::format("loses to the tree from {} links on", to_text(echo[first].x));
  return fmt::format("In {}, echo {}. With {} links its figure is {} the tree's.", measure, from,
                     to_text(echo.back().x), comparison(echo.back().y, tree.back().y));
}

Figure density(const Options& options) {
  Figure figure{
      .id = "mattern-density",
      .title = "Echo against a fixed tree, as graphs get denser",
      .method =
          "One test of a quiet random graph of 64 nodes, from a tree to the complete graph. two-wave "
          "crosses a fixed tree of its own twice. Delays are from 0.5 to 1.5."};
  TerminationSweep sweep{.algorithms = {"echo-time", "two-wave"},
                         .setup = {.workload = sim::Workload::none, .delay = sim::Delay::uniform(0.5, 1.5)}};
  TerminationCells cells;
  for (const int edges : {63, 80, 100, 126, 160, 250, 500, 1000, 2016}) {
    sweep.graph = fmt::format("random:64:{}", edges);
    for (TerminationCell& cell : run(sweep, options, figure)) cells.push_back(std::move(cell));
  }
  const Plot messages{{"Links, e", true},
                      {"Control messages", true},
                      series_by(&TerminationCell::edges, cells, &Result::control_messages)};
  const Plot delay{messages.x,
                   {"Time to the verdict"},
                   series_by(&TerminationCell::edges, cells, &Result::detection_delay)};
  figure.conclusions = {crossover("messages", messages), crossover("time", delay)};
  figure.panels = {messages, delay};
  return figure;
}

}  // namespace

Experiments mattern_claims() { return {one_wave, many_initiators, link_counters, density}; }

}  // namespace tacet::study
