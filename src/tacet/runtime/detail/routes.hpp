#pragma once

#include <vector>

#include "tacet/transport/transport.hpp"

namespace tacet::runtime {

// Which way a message goes. The ranks fill a grid, row by row. A message to another row and column changes
// rank once, so that each rank exchanges batches with about 2 x sqrt(ranks) others. With one row, every
// message goes straight.
class Routes {
 public:
  Routes(Rank self, Rank size, bool two_hops);

  Rank next_hop(Rank to) const;
  // In order. Every hop is between neighbours, and if a is a neighbour of b, b is one of a.
  std::vector<Rank> neighbours() const;
  bool relays() const { return columns_ < size_; }

 private:
  Rank self_;
  Rank size_;
  Rank columns_;
};

}  // namespace tacet::runtime
