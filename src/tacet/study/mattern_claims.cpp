// The costs that Mattern derives, measured.

#include <fmt/core.h>

#include <algorithm>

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

// Section 7 expects 2e H(k) queries, and at most as many echoes.
std::string judge_growth(const Series& series, double one_wave) {
  double worst = 0;
  for (const Point& point : series.points)
    worst = std::max(worst, point.y.mean / (one_wave * harmonic(point.x)));
  const Point& last = series.points.back();
  return fmt::format(
      "{}: {} the paper's logarithmic bound of 4e H(k). {} initiators cost {} times as much as one.",
      series.name, worst <= 2 ? "within" : "beyond", to_text(last.x), to_text(last.y / one_wave));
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

TerminationCells chain_of_messages(std::uint64_t messages, std::uint32_t slowness, const Options& options,
                                   Figure& figure) {
  return run({.algorithms = {"echo-time", "echo-link-counters"},
              .graph = "torus:4x4",
              .setup = {.messages = messages,
                        .fanout = 1,
                        .delay = sim::Delay::exponential(1),
                        .slow_basic = slowness}},
             options, figure);
}

Figure link_counters(const Options& options) {
  Figure figure{.id = "mattern-link-counters",
                .title = "Counters for each link",
                .method =
                    "One initiator on a 4 × 4 torus, while m basic messages pass one after another, more "
                    "slowly than control messages. With counters, the paper bounds the waves by m + 1."};
  double nearest = 0;
  const auto add_points = [&](Plot& plot, double x, const TerminationCells& cells) {
    plot.series.resize(cells.size());
    for (std::size_t index = 0; index < cells.size(); ++index) {
      plot.series[index].name = cells[index].algorithm;
      plot.series[index].points.push_back({x, estimate(cells[index].result.waves)});
    }
    const Result& counted = cells.back().result;
    nearest = std::max(nearest, counted.waves.max() / (counted.basic_messages.mean() + 1));
  };
  Plot by_count{{"Basic messages, m, each 50 times as slow", true}, {"Waves, of 2e messages each", true}};
  for (const std::uint32_t m : {1, 2, 5, 10, 20, 50})
    add_points(by_count, m, chain_of_messages(m, 50, options, figure));
  Plot by_speed{{"How many times as slow, with m = 10", true}, by_count.y};
  for (const std::uint32_t slowness : {1, 3, 10, 30, 100, 300}) {
    add_points(by_speed, slowness, chain_of_messages(10, slowness, options, figure));
  }
  figure.conclusions = {fmt::format("The bound {}: the worst trial with counters used {} of it.",
                                    nearest <= 1 ? "holds" : "is broken", percent(nearest))};
  for (const std::size_t index : {std::size_t{0}, by_speed.series[0].points.size() - 1}) {
    const Point& plain = by_speed.series[0].points[index];
    figure.conclusions.push_back(
        fmt::format("At a slowness of {}, the cost with counters is {} the cost without.", to_text(plain.x),
                    comparison(by_speed.series[1].points[index].y, plain.y)));
  }
  by_speed.series.push_back(reference("m + 1", by_speed.series[0], [](double) { return 11; }));
  by_count.series.push_back(reference("m + 1", by_count.series[0], [](double m) { return m + 1; }));
  figure.panels = {by_count, by_speed};
  return figure;
}

std::string crossover(const std::string& measure, const Plot& plot) {
  const std::vector<Point>& echo = plot.series[0].points;
  const std::vector<Point>& tree = plot.series[1].points;
  std::vector<std::string> losses;
  for (std::size_t index = 0; index < echo.size(); ++index) {
    if (clearly_below(tree[index].y, echo[index].y)) losses.push_back(to_text(echo[index].x));
  }
  const std::string where = losses.empty() ? "at no density" : fmt::format("with {} links", listing(losses));
  return fmt::format("In {}, echo loses to the tree {}. On the densest graph its figure is {} the tree's.",
                     measure, where, comparison(echo.back().y, tree.back().y));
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
