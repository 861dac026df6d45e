#pragma once

#include <vector>

#include "tacet/sim/detail/core.hpp"

namespace tacet::sim {

// The events that wait at their nodes. Few nodes have any at one time, so they share a pool of lists.
class Inboxes {
 public:
  void hold(const Pending& event) {
    if (event.to >= list_of_.size()) list_of_.resize(event.to + 1);
    std::uint32_t& list = list_of_[event.to];
    if (list == 0) {
      if (free_.empty()) {
        free_.push_back(static_cast<std::uint32_t>(lists_.size()));
        lists_.emplace_back();
      }
      list = free_.back();
      free_.pop_back();
    }
    lists_[list].push_back(event);
    ++size_;
  }

  // In order of arrival.
  std::span<const Pending> at(NodeId node) const {
    return lists_[node < list_of_.size() ? list_of_[node] : 0];
  }

  // Something must wait there.
  void clear(NodeId node) {
    size_ -= at(node).size();
    lists_[free_.emplace_back(std::exchange(list_of_[node], 0))].clear();
  }

  std::size_t size() const { return size_; }

  void for_each(const auto& visit) {
    for (std::vector<Pending>& list : lists_) {
      for (Pending& event : list) visit(event);
    }
  }

 private:
  std::vector<std::uint32_t> list_of_;
  // The first stays empty.
  std::vector<std::vector<Pending>> lists_{1};
  std::vector<std::uint32_t> free_;
  std::size_t size_ = 0;
};

}  // namespace tacet::sim
