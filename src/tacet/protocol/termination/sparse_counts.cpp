#include "tacet/protocol/termination/sparse_counts.hpp"

#include <algorithm>

namespace tacet::termination {
namespace {

constexpr std::size_t short_list = 32;

constexpr auto by_node = [](const NodeCount& a, const NodeCount& b) { return a.node < b.node; };

}  // namespace

void SparseCounts::add(NodeId node, std::int64_t count) {
  const NodeCount entry{node, count};
  if (count == 0) return;
  if (tail_ > 0 || entries_.size() >= short_list) {
    entries_.push_back(entry);
    if (2 * ++tail_ > entries_.size()) merge_tail();
    return;
  }
  const auto place = std::lower_bound(entries_.begin(), entries_.end(), entry, by_node);
  if (place == entries_.end() || place->node != node) {
    entries_.insert(place, entry);
  } else {
    place->count += count;
    if (place->count == 0) entries_.erase(place);
  }
}

const std::vector<NodeCount>& SparseCounts::entries() {
  if (tail_ > 0) merge_tail();
  return entries_;
}

void SparseCounts::clear() {
  entries_.clear();
  tail_ = 0;
}

void SparseCounts::merge_tail() {
  std::sort(entries_.begin(), entries_.end(), by_node);
  std::size_t kept = 0;
  for (const NodeCount entry : entries_) {
    if (kept == 0 || entries_[kept - 1].node != entry.node) {
      entries_[kept++] = entry;
    } else {
      entries_[kept - 1].count += entry.count;
      if (entries_[kept - 1].count == 0) --kept;
    }
  }
  entries_.resize(kept);
  tail_ = 0;
}

}  // namespace tacet::termination
