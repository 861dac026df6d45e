#include "tacet/graph/detail/names.hpp"

#include <charconv>
#include <memory>

#include "tacet/graph/detail/large.hpp"

namespace tacet::graph {

Names Names::numbered_from(Node first) {
  Names names;
  names.first_ = first;
  return names;
}

void Names::append(std::string_view name) {
  text_.append(name);
  reserve_large(ends_, ends_.size() + 1);
  ends_.push_back(text_.size());
}

std::string Names::of(Node node) const {
  return ends_.empty() ? std::to_string(first_ + node) : std::string(stored(node));
}

std::optional<Node> Names::find(std::string_view name, Node node_count) const {
  if (ends_.empty()) {
    Node number = 0;
    const char* const last = std::to_address(name.end());
    const auto [stop, error] = std::from_chars(std::to_address(name.begin()), last, number);
    const bool known =
        error == std::errc{} && stop == last && number >= first_ && number - first_ < node_count;
    return known ? std::optional(number - first_) : std::nullopt;
  }
  for (Node node = 0; node < node_count; ++node) {
    if (stored(node) == name) return node;
  }
  return std::nullopt;
}

Names Names::select(std::span<const Node> nodes) const {
  Names selected;
  for (const Node node : nodes) selected.append(of(node));
  return selected;
}

}  // namespace tacet::graph
