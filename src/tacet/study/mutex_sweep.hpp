#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tacet/problem/exclusion/simulate.hpp"
#include "tacet/study/figure.hpp"
#include "tacet/study/options.hpp"

namespace tacet::study {

// What one `tacet sim mutex` command runs: every pair of a size and a load.
struct MutexSweep {
  std::string algorithm = "maekawa";
  std::vector<NodeId> nodes;
  std::vector<NodeId> loads = {1};
  std::string quorums = "billiard";
  std::uint64_t trials = 200;
  std::optional<sim::MutexTiming> timing{};
  // A fault is the subject of the experiment.
  bool may_fail = false;
};

struct MutexCell {
  NodeId nodes = 0;
  NodeId load = 0;
  sim::MutexResult result;

  Estimate messages() const;
  Estimate messages_of(std::string_view kind) const;
  // Lee's K: messages for each entry and each member of a quorum.
  Estimate ratio_k() const { return messages() / result.mean_quorum_size; }
};
using MutexCells = std::vector<MutexCell>;

// Also adds the command and its rows to `figure`.
MutexCells run(const MutexSweep& sweep, const Options& options, Figure& figure);

using MutexMeasure = std::function<Estimate(const MutexCell&)>;
Series by_nodes(std::string name, const MutexCells& cells,
                const MutexMeasure& measure = &MutexCell::messages);
Series by_load(std::string name, const MutexCells& cells, const MutexMeasure& measure = &MutexCell::messages);

}  // namespace tacet::study
