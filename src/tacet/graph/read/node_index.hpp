#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "tacet/graph/detail/names.hpp"

namespace tacet::graph {

// Numbers names in the order in which they first appear.
class NodeIndex {
 public:
  Node find_or_add(std::string_view name);
  [[nodiscard]] std::optional<Node> find(std::string_view name) const;
  [[nodiscard]] Node size() const { return size_; }
  [[nodiscard]] const Names& names() const& { return names_; }
  [[nodiscard]] Names names() && { return std::move(names_); }

 private:
  static constexpr Node vacant = UINT32_MAX;

  struct Slot {
    std::uint32_t hash = 0;
    Node node = vacant;
  };

  [[nodiscard]] std::size_t slot_of(std::string_view name, std::uint32_t hash) const;
  Node find_or_add_by_hash(std::string_view name);
  Node add(std::string_view name);
  void grow();

  Names names_;
  Node size_ = 0;
  std::vector<Node> by_number_;  // Most files' names are smallish numbers, which need no hashing.
  std::vector<Slot> slots_ = std::vector<Slot>(64);  // Open addressing, at most half full.
  std::size_t slots_used_ = 0;
};

}  // namespace tacet::graph
