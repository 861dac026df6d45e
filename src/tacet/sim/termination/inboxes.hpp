#pragma once

#include <vector>

#include "tacet/sim/termination/transit.hpp"

namespace tacet::sim::detection {

// The control messages and timers that wait at active nodes, since Mattern's nodes take them only when
// passive. Few nodes have any at one time, so they share a pool of lists.
class Inboxes {
 public:
  void hold(const Event& event) {
    if (event.to >= list_of_.size()) list_of_.resize(event.to + 1, none);
    if (list_of_[event.to] == none) list_of_[event.to] = free_list();
    lists_[list_of_[event.to]].push_back(event);
    ++size_;
  }

  // What waits at a node, which must be something, in order of arrival. It is valid until the next release().
  std::span<Event> release(NodeId node) {
    released_.clear();
    released_.swap(lists_[free_.emplace_back(std::exchange(list_of_[node], none))]);
    size_ -= released_.size();
    return released_;
  }

  std::size_t size() const { return size_; }

  void for_each(const auto& visit) {
    for (std::vector<Event>& list : lists_) {
      for (Event& event : list) visit(event);
    }
  }

 private:
  static constexpr std::uint32_t none = ~std::uint32_t{0};

  std::uint32_t free_list() {
    if (free_.empty()) {
      lists_.emplace_back();
      return static_cast<std::uint32_t>(lists_.size() - 1);
    }
    const std::uint32_t list = free_.back();
    free_.pop_back();
    return list;
  }

  std::vector<std::uint32_t> list_of_;
  std::vector<std::vector<Event>> lists_;
  std::vector<std::uint32_t> free_;
  std::vector<Event> released_;
  std::size_t size_ = 0;
};

}  // namespace tacet::sim::detection
