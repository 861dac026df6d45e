// The simulator as functions, as docs/simulator.md offers it.

#include <iostream>
#include <tacet/graph/generators.hpp>
#include <tacet/graph/load.hpp>
#include <tacet/sim/termination/simulate.hpp>

int main() {
  using namespace tacet;
  const auto algorithms = sim::termination_algorithms();
  const sim::TerminationAlgorithm& echo = sim::find_termination_algorithm("echo-time", algorithms);
  for (const graph::Graph& network : {graph::ring(64), graph::load_network("grid:3x3").graph}) {
    const auto result = sim::simulate_termination(echo, network, {.initiators = 4}, {.count = 10});
    const std::uint64_t failed = result.false_terminations + result.undetected + result.other_failures;
    std::cout << network.node_count() << " nodes: " << result.waves.count() << " trials, " << failed
              << " failed\n";
  }
}
