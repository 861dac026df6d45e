// Quorums drawn on a square grid.

#include "tacet/protocol/quorum/constructions.hpp"

namespace tacet::quorum {
namespace {

// Agrawal, Egecioglu and El Abbadi's billiard quorums. The sites are the cells (i, j) of a q x q grid,
// counted from 1, with i + j odd. A quorum is the diagonal path of a billiard ball from one edge to another,
// which turns at the site and once more.
std::vector<NodeId> billiard_path(int q, int i, int j) {
  const bool above = i + j < q + 1;
  int row = above ? i + j - 1 : q;
  int column = above ? 1 : i + j - q;
  const auto site = [&] { return static_cast<NodeId>(((row - 1) * q + column - 1) / 2); };
  std::vector<NodeId> path{site()};
  const auto roll = [&](int down, int right, int steps) {
    for (; steps > 0; --steps) {
      row += down;
      column += right;
      path.push_back(site());
    }
  };
  if (above) {
    roll(-1, +1, j - 1);
    roll(+1, +1, q - i - j + 1);
    roll(-1, +1, i - 1);
  } else {
    roll(-1, +1, q - i);
    roll(-1, -1, i + j - q - 1);
    roll(-1, +1, q - j);
  }
  return path;
}

}  // namespace

Quorums billiard(NodeId nodes) {
  int q = 3;
  while (static_cast<NodeId>(q * q - 1) / 2 < nodes) q += 2;
  Quorums quorums;
  for (int i = 1; i <= q; ++i) {
    for (int j = 1 + i % 2; j <= q; j += 2) quorums.push_back(billiard_path(q, i, j));
  }
  return quorums;
}

// The last row may be short. Of any two nodes, one is in a full row or both are in that last one, so one's
// row always meets the other's quorum.
Quorums grid(NodeId nodes) {
  NodeId side = 1;
  while (side * side < nodes) ++side;
  Quorums quorums(nodes);
  for (NodeId node = 0; node < nodes; ++node) {
    const NodeId row_start = node - node % side;
    for (NodeId member = row_start; member < row_start + side && member < nodes; ++member)
      quorums[node].push_back(member);
    for (NodeId member = node % side; member < nodes; member += side) quorums[node].push_back(member);
  }
  return quorums;
}

}  // namespace tacet::quorum
