#include "tacet/runtime/detail/routes.hpp"

#include <cmath>

namespace tacet::runtime {

Routes::Routes(Rank self, Rank size, bool two_hops)
    : self_(self), size_(size), columns_(two_hops ? static_cast<Rank>(std::ceil(std::sqrt(size))) : size) {}

Rank Routes::next_hop(Rank to) const {
  if (to % columns_ == self_ % columns_) return to;
  const Rank along_row = self_ - (self_ % columns_) + (to % columns_);
  // The last row may be short. The destination's row is then a full one.
  return along_row < size_ ? along_row : to - (to % columns_) + (self_ % columns_);
}

std::vector<Rank> Routes::neighbours() const {
  std::vector<Rank> found;
  for (Rank rank = 0; rank < size_; ++rank) {
    if (rank != self_ && next_hop(rank) == rank) found.push_back(rank);
  }
  return found;
}

}  // namespace tacet::runtime
