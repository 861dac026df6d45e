#include "tacet/protocol/quorum/quorums.hpp"

#include <algorithm>
#include <array>

#include "tacet/base/detail/names.hpp"
#include "tacet/base/error.hpp"
#include "tacet/protocol/quorum/constructions.hpp"

namespace tacet::quorum {
namespace {

// At these limits the quorums take about 200 MB.
constexpr NodeId most_nodes = 100'000;
constexpr NodeId most_majority_nodes = 10'000;

constexpr std::array<Kind, 5> catalogue{{
    {"billiard", "paths on a grid, of about sqrt(2N) nodes (Agrawal, Egecioglu and El Abbadi)", billiard},
    {"grid", "a row and a column, of about 2 sqrt(N) nodes", grid},
    {"projective", "lines of a projective plane, of about sqrt(N) nodes (Maekawa)", projective},
    {"cyclic", "shifts of a difference cover, of about sqrt(1.5 N) nodes, with equal loads (Luk and Wong)",
     cyclic},
    {"majority", "the next N/2 + 1 nodes", majority},
}};

}  // namespace

std::span<const Kind> kinds() { return catalogue; }

const Kind& find_kind(std::string_view name, std::span<const Kind> among) {
  return find_named("kind of quorums", name, among);
}

Quorums build(const Kind& kind, NodeId nodes) {
  const NodeId most = kind.construct == majority ? most_majority_nodes : most_nodes;
  if (nodes == 0 || nodes > most) {
    throw UsageError(std::string(kind.name) + " quorums are for 1 to " + std::to_string(most) +
                     " nodes, not " + std::to_string(nodes));
  }
  Quorums quorums = kind.construct(nodes);
  quorums.resize(nodes);
  for (std::vector<NodeId>& quorum : quorums) {
    // A real node stands in for each site that does not exist, so quorums that met there still meet.
    for (NodeId& member : quorum) member %= nodes;
    std::ranges::sort(quorum);
    quorum.erase(std::unique(quorum.begin(), quorum.end()), quorum.end());
  }
  return quorums;
}

std::vector<std::uint32_t> loads(const Quorums& quorums) {
  std::vector<std::uint32_t> loads(quorums.size());
  for (const std::vector<NodeId>& quorum : quorums) {
    for (const NodeId member : quorum) ++loads[member];
  }
  return loads;
}

}  // namespace tacet::quorum
