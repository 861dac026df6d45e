#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "tacet/base/detail/progress.hpp"
#include "tacet/graph/graph.hpp"
#include "tacet/sim/detail/trials.hpp"

namespace tacet::study {

// A user's own network.
struct Network {
  // Connected, with two-way links. It must outlive the study.
  const graph::Graph* graph = nullptr;
  std::string name;
  // How a command line names it, after --graph, quoted for a shell.
  std::string arguments;
};

struct Options {
  // By id. Empty means all.
  std::vector<std::string> chapters;
  Network network;
  // A tenth of the trials, for wider intervals.
  bool quick = false;
  std::uint64_t seed = 1;
  // Zero uses every core. It changes no result.
  unsigned threads = 0;
  Progress progress;

  sim::Trials trials(std::uint64_t count) const {
    return {
        .count = quick ? std::max<std::uint64_t>(count / 10, 2) : count, .seed = seed, .threads = threads};
  }
};

}  // namespace tacet::study
