// Checks every shipped algorithm at the largest bounds that fit, and prints the tables of docs/checked.md.
// usage: bench_bounds MEGABYTES [ALGORITHM...]

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

#include "tacet/check/links.hpp"
#include "tacet/check/scenario.hpp"
#include "tacet/check/verify.hpp"
#include "tacet/graph/generators.hpp"
#include "tacet/problem/catalogue.hpp"
#include "tacet/problem/exclusion/simulate.hpp"
#include "tacet/protocol/exclusion/catalogue.hpp"
#include "tacet/protocol/termination/catalogue.hpp"
#include "tacet/sim/termination/simulate.hpp"

namespace tacet::check {
namespace {

using Values = std::vector<std::pair<std::string, std::string>>;

std::string rounded(std::uint64_t states) {
  if (states < 10'000) return std::to_string(states);
  return states < 1'000'000 ? fmt::format("{}k", (states + 500) / 1000)
                            : fmt::format("{:.1f}M", static_cast<double>(states) / 1e6);
}

std::string those_true(const std::vector<std::pair<bool, const char*>>& items) {
  std::vector<const char*> names;
  for (const auto& [holds, name] : items) {
    if (holds) names.push_back(name);
  }
  return names.empty() ? "-" : fmt::format("{}", fmt::join(names, ", "));
}

class Survey {
 public:
  explicit Survey(std::size_t megabytes) : budget_{.memory_bytes = megabytes << 20U} {}

  void lock_row(const Info& info) const {
    const auto cell = [&](const Values& values) {
      const std::uint64_t states = states_of("mutex", info.name, values);
      return states > 0 ? rounded(states) : "too large";
    };
    const exclusion::Needs& needs = info.needs;
    const sim::MutexResult cost =
        simulate_mutex(sim::find_mutex_algorithm(info.name),
                       {.nodes = 12, .load = 4, .timing = sim::MutexTiming{}}, {.count = 100});
    fmt::print(
        "| `{}` | {} | {:.1f} | {} | {} | {} |\n", info.name,
        those_true(
            {{needs.fifo, "FIFO"}, {needs.quorums, "quorums"}, {needs.bounded_delay, "bounded delay"}}),
        cost.messages_per_entry.mean(), cell({{"nodes", "3"}, {"entries", "2"}}),
        cell({{"nodes", "4"}, {"entries", "1"}}), cell({{"nodes", "3"}, {"forever", "yes"}}));
    std::fflush(stdout);
  }

  void detector_row(const Info& info) const {
    const termination::Needs& needs = info.needs;
    const sim::TerminationResult cost = simulate_termination(
        find_termination_algorithm(info.name, simulated_), graph::torus(4, 4), {}, {.count = 100});
    // Back-off escapes a livelock only by chance, and the checker knows no probabilities.
    const bool safety_only = info.name == "echo-time-backoff";
    fmt::print("| `{}` | {} | {:.0f} | {} | {} | {} |\n", info.name,
               those_true({{needs.links, "basic on links"},
                           {needs.size, "N"},
                           {needs.fifo, "FIFO"},
                           {needs.single_initiator, "one initiator"},
                           {needs.single_source, "one source"},
                           {needs.synchronous, "synchronous"}}),
               cost.control_messages.mean(), ladder(info.name, 3, {{"2", "2"}, {"2", "1"}, {"1", "1"}}),
               ladder(info.name, 4, {{"1", "1"}, {"1", "0"}}),
               safety_only ? "safety only" : ladder(info.name, 3, {{"∞", "1"}, {"∞", "0"}}));
    std::fflush(stdout);
  }

 private:
  // 0 if the search does not fit. A fault ends the survey.
  std::uint64_t states_of(const char* family, std::string_view algorithm, const Values& values) const {
    Settings setup{family, {{"algorithm", std::string(algorithm)}}};
    for (const auto& [name, value] : values) setup.set(name, value);
    const auto [used, model, result] = verify(setup, families_, budget_);
    if (is_fault(result.finding.verdict)) {
      throw std::runtime_error(write_scenario(used, result.counterexample, result.finding));
    }
    return result.finding.verdict == Verdict::ok ? result.tally.states : 0;
  }

  // Takes the graphs from sparse to dense, and steps down a rung (starts, basic) each time one does not fit.
  std::string ladder(std::string_view algorithm, std::uint32_t nodes, const Values& rungs) const {
    const std::vector<Links> graphs = connected_graphs(nodes);
    std::vector<std::string> parts;
    std::size_t next = 0;
    for (const auto& [starts, basic] : rungs) {
      const std::size_t first = next;
      std::uint64_t most = 0;
      for (; next < graphs.size(); ++next) {
        Values values{{"graph", to_text(graphs[next])}, {"basic", basic}};
        values.emplace_back(starts == "∞" ? "forever" : "starts", starts == "∞" ? "yes" : starts);
        const std::uint64_t states = states_of("termination", algorithm, values);
        if (states == 0) break;
        most = std::max(most, states);
      }
      if (next == first) continue;
      const std::string share = next - first == graphs.size() ? "" : fmt::format(" on {}", next - first);
      parts.push_back(fmt::format("{}/{}{} ({})", starts, basic, share, rounded(most)));
    }
    if (next < graphs.size()) parts.push_back(fmt::format("{} too large", graphs.size() - next));
    return fmt::format("{}", fmt::join(parts, "; "));
  }

  Budget budget_;
  std::vector<Family> families_ = problem::problems().families();
  std::vector<sim::TerminationAlgorithm> simulated_ = sim::termination_algorithms();
};

void print_tables(const Survey& survey, const std::vector<std::string>& chosen) {
  const auto rows = [&](const std::vector<Info>& infos, void (Survey::*row)(const Info&) const) {
    for (const Info& info : infos) {
      if (chosen.empty() || std::ranges::count(chosen, info.name) > 0) (survey.*row)(info);
    }
  };
  fmt::print(
      "| algorithm | needs | cost | 3 nodes, 2 entries | 4 nodes, 1 entry | 3 nodes, for ever "
      "|\n|---|---|--:|--:|--:|--:|\n");
  rows(exclusion::catalogue(), &Survey::lock_row);
  fmt::print(
      "\n| algorithm | needs | cost | 3 nodes | 4 nodes | 3 nodes, for ever |\n|---|---|--:|---|---|---|\n");
  rows(termination::catalogue(), &Survey::detector_row);
}

}  // namespace
}  // namespace tacet::check

int main(int argc, char** argv) try {
  if (argc < 2) throw std::runtime_error("usage: bench_bounds MEGABYTES [ALGORITHM...]");
  print_tables(tacet::check::Survey(std::stoul(argv[1])), {argv + 2, argv + argc});
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
