#include "tacet/graph/read/node_index.hpp"

#include <algorithm>
#include <functional>

#include "tacet/graph/read/text.hpp"

namespace tacet::graph {
namespace {

// Bounds the table of numbers at 128 MiB.
constexpr std::uint64_t small_limit = std::uint64_t{1} << 25;

// "007" and "7" are different names, so only the plain spelling counts as a number.
std::optional<std::uint64_t> small_number(std::string_view name) {
  const auto number = whole_number(name);
  return number && *number < small_limit && (name.size() == 1 || name[0] != '0') ? number : std::nullopt;
}

std::uint32_t hash_of(std::string_view name) {
  return static_cast<std::uint32_t>(std::hash<std::string_view>{}(name));
}

}  // namespace

Node NodeIndex::find_or_add(std::string_view name) {
  const auto number = small_number(name);
  if (!number) return find_or_add_by_hash(name);
  if (*number >= by_number_.size()) by_number_.resize(*number + 1, vacant);
  Node& node = by_number_[*number];
  if (node == vacant) node = add(name);
  return node;
}

std::optional<Node> NodeIndex::find(std::string_view name) const {
  Node node = vacant;
  if (const auto number = small_number(name); !number) {
    node = slots_[slot_of(name, hash_of(name))].node;
  } else if (*number < by_number_.size()) {
    node = by_number_[*number];
  }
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
  for (const Slot slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
    if (slot.node != vacant) slots_[slot_of(names_.stored(slot.node), slot.hash)] = slot;
  }
}

}  // namespace tacet::graph
