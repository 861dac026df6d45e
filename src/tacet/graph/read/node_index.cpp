#include "tacet/graph/read/node_index.hpp"

#include <algorithm>
#include <functional>

#include "tacet/graph/detail/large.hpp"
#include "tacet/graph/read/text.hpp"

namespace tacet::graph {
namespace {

// "007" and "7" are different names, so only the plain spelling counts as a number.
std::uint64_t number_in(std::string_view name) {
  return name.size() > 1 && name[0] == '0' ? UINT64_MAX : whole_number(name).value_or(UINT64_MAX);
}

std::uint32_t hash_of(std::string_view name) {
  return static_cast<std::uint32_t>(std::hash<std::string_view>{}(name));
}

}  // namespace

Node NodeIndex::find_or_add(std::string_view name) {
  const std::uint64_t number = number_in(name);
  if (number < by_number_.size() && by_number_[number] != vacant) return by_number_[number];

  // The table of numbers grows in step with the graph, so a number may have been hashed before it fitted.
  constexpr std::uint64_t numbers_per_node = 32;
  if (number > numbers_per_node * (size_ + std::uint64_t{1000})) return find_or_add_by_hash(name);
  if (number >= by_number_.size()) resize_large(by_number_, number + 1, vacant);
  const Node hashed = slots_[slot_of(name, hash_of(name))].node;
  return by_number_[number] = hashed == vacant ? add(name) : hashed;
}

std::optional<Node> NodeIndex::find(std::string_view name) const {
  const std::uint64_t number = number_in(name);
  if (number < by_number_.size() && by_number_[number] != vacant) return by_number_[number];
  const Node node = slots_[slot_of(name, hash_of(name))].node;
  return node == vacant ? std::nullopt : std::optional(node);
}

std::size_t NodeIndex::slot_of(std::string_view name, std::uint32_t hash) const {
  const std::size_t mask = slots_.size() - 1;
  std::size_t at = hash & mask;
  while (slots_[at].node != vacant && (slots_[at].hash != hash || names_.stored(slots_[at].node) != name)) {
    at = (at + 1) & mask;
  }
  return at;
}

Node NodeIndex::find_or_add_by_hash(std::string_view name) {
  if (2 * slots_used_ >= slots_.size()) grow();
  const std::uint32_t hash = hash_of(name);
  Slot& slot = slots_[slot_of(name, hash)];
  if (slot.node == vacant) {
    slot = {hash, add(name)};
    ++slots_used_;
  }
  return slot.node;
}

Node NodeIndex::add(std::string_view name) {
  names_.append(name);
  return size_++;
}

void NodeIndex::grow() {
  const std::vector<Slot> old = std::exchange(slots_, {});
  resize_large(slots_, 2 * old.size());
  for (const Slot slot : old) {
    if (slot.node != vacant) slots_[slot_of(names_.stored(slot.node), slot.hash)] = slot;
  }
}

}  // namespace tacet::graph
