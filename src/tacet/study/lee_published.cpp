// Lee's figures 3 and 4, tables 2 and 3, and hypotheses H1 to H4, run again.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "tacet/study/analysis.hpp"
#include "tacet/study/experiments.hpp"
#include "tacet/study/mutex_sweep.hpp"

namespace tacet::study {
namespace {

// Maekawa's messages for each entry, as Lee published them: by N at load 1, and by load at N = 40.
using Published = std::map<NodeId, double>;
Published table_2() { return {{4, 9.79}, {12, 16.03}, {24, 22.02}, {40, 27.89}}; }
Published table_3() { return {{1, 27.89}, {20, 35.71}, {40, 36.00}}; }

Series published_series(const Published& published) {
  Series series{.name = "Maekawa, as published", .style = Series::Style::marks};
  for (const auto& [x, messages] : published) series.points.push_back({static_cast<double>(x), {messages}});
  return series;
}

// Adds the table, and says how far it is from the published one.
void set_beside(const Published& published, const MutexCells& cells, NodeId MutexCell::* x,
                const char* heading, Figure& figure) {
  Grid grid{{heading, "Q", "Messages", "Published", "Off by", "K", "Published K"}};
  double worst = 0;
  for (const MutexCell& cell : cells) {
    if (!published.contains(cell.*x)) continue;
    const double theirs = published.at(cell.*x);
    const double quorum = cell.result.mean_quorum_size;
    const double off = cell.messages().mean / theirs - 1;
    worst = std::max(worst, std::abs(off));
    grid.push_back({to_text(cell.*x), to_text(quorum), to_text(cell.messages()),
                    fmt::format("{:.2f}", theirs), percent(off), fmt::format("{:.2f}", cell.ratio_k().mean),
                    fmt::format("{:.2f}", theirs / quorum)});
  }
  figure.panels.emplace_back(std::move(grid));
  figure.conclusions.push_back(
      fmt::format("Maekawa is within {} of all {} published values.", percent(worst), published.size()));
}

std::string against_two_rounds(const MutexCells& cells) {
  const auto exact = std::count_if(cells.begin(), cells.end(), [](const MutexCell& cell) {
    const double expected = 2.0 * (cell.nodes - 1);
    return cell.result.messages_per_entry.min() == expected &&
           cell.result.messages_per_entry.max() == expected;
  });
  return fmt::format("Ricart-Agrawala takes exactly 2(N-1) messages, in every trial, at {} of {} points.",
                     exact, cells.size());
}

Figure by_size(const Options& options) {
  Figure figure{.id = "lee-size",
                .title = "Figure 3 and table 2: messages against size",
                .method =
                    "Lee's scheduler, one contender at a time, 100 entries a trial. Maekawa uses billiard "
                    "quorums of Q nodes, and K is its messages divided by Q."};
  const std::vector<NodeId> nodes{4, 12, 24, 40};
  const MutexCells pairwise = run({.algorithm = "ricart-agrawala", .nodes = nodes}, options, figure);
  const MutexCells maekawa = run({.nodes = nodes}, options, figure);
  figure.panels.emplace_back(Plot{
      {"Nodes, N"},
      {"Messages for each entry"},
      {by_nodes("Ricart-Agrawala", pairwise), by_nodes("Maekawa", maekawa), published_series(table_2())}});
  set_beside(table_2(), maekawa, &MutexCell::nodes, "N", figure);
  figure.conclusions.push_back(against_two_rounds(pairwise));
  return figure;
}

Figure by_contention(const Options& options) {
  Figure figure{.id = "lee-load",
                .title = "Figure 4 and table 3: messages against load",
                .method = "The same with 40 nodes, of which L contend at any moment."};
  const std::vector<NodeId> loads{1, 2, 5, 10, 20, 30, 40};
  const MutexCells pairwise =
      run({.algorithm = "ricart-agrawala", .nodes = {40}, .loads = loads, .trials = 20}, options, figure);
  const MutexCells maekawa = run({.nodes = {40}, .loads = loads}, options, figure);
  figure.panels.emplace_back(
      Plot{{"Load, L"},
           {"Messages for each entry"},
           {by_load("Ricart-Agrawala", pairwise), by_load("Maekawa", maekawa), published_series(table_3())}});
  set_beside(table_3(), maekawa, &MutexCell::load, "L", figure);
  figure.conclusions.push_back(against_two_rounds(pairwise));
  return figure;
}

const char* verdict(bool holds) { return holds ? "holds" : "does not hold"; }

std::string judge_h1(const Series& by_size) {
  const Fit fit = fit_line(by_size.points);
  return fmt::format(
      "H1, that Ricart-Agrawala is linear in N, {}: the line {:.2f}N{:+.2f} misses by at most {}.",
      verdict(fit.worst_miss < 0.01), fit.slope, fit.intercept, percent(fit.worst_miss));
}

std::string judge_h2(const Series& by_size) {
  const double exponent = growth_exponent(by_size.points);
  return fmt::format("H2, that Maekawa grows as the square root of N, {}: the fitted exponent is {:.2f}.",
                     verdict(std::abs(exponent - 0.5) < 0.05), exponent);
}

std::string judge_h3(const Series& by_load) {
  const auto [least, most] = std::minmax_element(by_load.points.begin(), by_load.points.end(), lower_mean);
  return fmt::format(
      "H3, that load does not affect Ricart-Agrawala, {}: over all loads it takes from {} to {}.",
      verdict(!clearly_below(least->y, most->y)), to_text(least->y), to_text(most->y));
}

std::string judge_h4(const Series& k_by_load) {
  const Estimate lightest = k_by_load.points.front().y;
  const Estimate heaviest = k_by_load.points.back().y;
  const bool rises = clearly_below(lightest, heaviest);
  const bool spans = std::abs(lightest.mean - 3) < 0.3 && std::abs(heaviest.mean - 6) < 0.6;
  return fmt::format("H4, that K rises from 3 to 6 with load, {}: K goes from {} to {}.",
                     rises && !spans ? "holds only in direction" : verdict(rises), to_text(lightest),
                     to_text(heaviest));
}

Figure hypotheses(const Options& options) {
  Figure figure{.id = "lee-hypotheses",
                .title = "Hypotheses H1 to H4",
                .method =
                    "Sizes at load 1, and loads at N = 40. A line must fit within 1%, an exponent within "
                    "0.05, and each end of K within 10%."};
  const std::vector<NodeId> nodes{12, 24, 40, 84, 144, 264, 420};
  const std::vector<NodeId> loads{1, 2, 5, 10, 20, 30, 40};
  const std::string pairwise = "ricart-agrawala";
  const Series h1 = by_nodes("Ricart-Agrawala",
                             run({.algorithm = pairwise, .nodes = nodes, .trials = 10}, options, figure));
  const Series h2 = by_nodes("Maekawa", run({.nodes = nodes, .trials = 40}, options, figure));
  const Series h3 = by_load(
      pairwise, run({.algorithm = pairwise, .nodes = {40}, .loads = loads, .trials = 10}, options, figure));
  const Series h4 = by_load("Maekawa", run({.nodes = {40}, .loads = loads, .trials = 40}, options, figure),
                            &MutexCell::ratio_k);
  figure.panels.emplace_back(Plot{{"Nodes, N", true}, {"Messages for each entry", true}, {h1, h2}});
  figure.panels.emplace_back(Plot{{"Load, L"},
                                  {"K"},
                                  {h4, reference("K = 3", h4, [](double) { return 3; }),
                                   reference("K = 6", h4, [](double) { return 6; })}});
  figure.conclusions = {judge_h1(h1), judge_h2(h2), judge_h3(h3), judge_h4(h4)};
  return figure;
}

}  // namespace

Experiments lee_as_published() { return {by_size, by_contention, hypotheses}; }

}  // namespace tacet::study
