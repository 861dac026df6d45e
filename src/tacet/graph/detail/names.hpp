#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tacet::graph {

// A node's position in its graph: 0 for the first that the file mentions, and so on without gaps.
using Node = std::uint32_t;

// The ids by which users know the nodes. They are bytes, in no particular encoding.
class Names {
 public:
  // Node n is called `first + n`, and nothing is stored for it.
  static Names numbered_from(Node first);

  // Names the next node.
  void append(std::string_view name);

  // The name that `append` gave to `node`.
  [[nodiscard]] std::string_view stored(Node node) const {
    const std::size_t begin = node == 0 ? 0 : ends_[node - 1];
    return std::string_view(text_).substr(begin, ends_[node] - begin);
  }

  [[nodiscard]] std::string of(Node node) const;

  // Takes linear time: meant for a name that the user typed.
  [[nodiscard]] std::optional<Node> find(std::string_view name, Node node_count) const;

  // The names of `nodes`, in that order.
  [[nodiscard]] Names select(std::span<const Node> nodes) const;

 private:
  Node first_ = 0;
  std::string text_;
  std::vector<std::size_t> ends_;
};

}  // namespace tacet::graph
