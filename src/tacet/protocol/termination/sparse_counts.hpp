#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tacet/machine/detail/types.hpp"

namespace tacet::termination {

struct NodeCount {
  NodeId node = 0;
  std::int64_t count = 0;
  TACET_FIELDS(node, count);
};

// A count for each node, of which most are zero. Adding takes amortised logarithmic time.
class SparseCounts {
 public:
  void add(NodeId node, std::int64_t count);
  // The counts that are not zero, in order of node.
  const std::vector<NodeCount>& entries();
  void clear();

 private:
  void merge_tail();

  std::vector<NodeCount> entries_;
  // How many at the end of `entries_` are not yet in order. A short list has none, so equal counts are equal
  // states to the checker.
  std::size_t tail_ = 0;

 public:
  TACET_FIELDS(entries_, tail_);
};

}  // namespace tacet::termination
