#pragma once

#include <bit>
#include <string>
#include <vector>

#include "tacet/machine/detail/types.hpp"

namespace tacet::exclusion {

// A set of nodes, a bit each. Equal sets have equal fields, so the checker sees them as one state.
class NodeSet {
 public:
  bool empty() const { return words_.empty(); }
  bool contains(NodeId node) const {
    return node / 64 < words_.size() && (words_[node / 64] & bit(node)) != 0;
  }

  void insert(NodeId node) {
    if (node / 64 >= words_.size()) words_.resize(node / 64 + 1);
    words_[node / 64] |= bit(node);
  }

  // Says whether the node was there.
  bool erase(NodeId node) {
    if (!contains(node)) return false;
    words_[node / 64] &= ~bit(node);
    while (!words_.empty() && words_.back() == 0) words_.pop_back();
    return true;
  }

  void clear() { words_.clear(); }

  // In rising order.
  void for_each(auto&& visit) const {
    for (NodeId word = 0; word < words_.size(); ++word) {
      for (std::uint64_t left = words_[word]; left != 0; left &= left - 1)
        visit(word * 64 + std::countr_zero(left));
    }
  }

  friend std::string to_text(const NodeSet& set) {
    std::string text = "{";
    set.for_each([&](NodeId node) { text.append(text.size() > 1 ? "," : "").append(std::to_string(node)); });
    return text + '}';
  }

 private:
  static std::uint64_t bit(NodeId node) { return std::uint64_t{1} << (node % 64); }

  std::vector<std::uint64_t> words_;

 public:
  TACET_FIELDS(words_);
};

}  // namespace tacet::exclusion
