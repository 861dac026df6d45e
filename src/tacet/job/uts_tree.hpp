#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

// The trees of the Unbalanced Tree Search benchmark (Olivier and others, 2006). A node is a SHA-1 digest,
// from which follow the number of its children and their digests.
namespace tacet::job {

struct UtsNode {
  std::array<unsigned char, 20> digest;
  std::uint32_t depth;

  [[nodiscard]] UtsNode child(std::uint32_t index) const;
};

struct UtsTree {
  enum class Shape : std::uint8_t {
    geometric,  // Above `depth`, a node has a geometric number of children with mean `branching`.
    binomial,   // The root has `branching` children; any other node has `litter` with chance `fertility`.
  };

  std::string_view name;
  Shape shape = Shape::geometric;
  std::uint32_t seed = 0;
  std::uint32_t branching = 0;
  std::uint32_t depth = 0;
  std::uint32_t litter = 0;
  double fertility = 0;
  std::uint64_t published_nodes = 0;  // Only for the progress bar and the tests.

  [[nodiscard]] UtsNode root() const;
  [[nodiscard]] std::uint32_t children_of(const UtsNode& node) const;
};

[[nodiscard]] std::span<const UtsTree> uts_trees();
[[nodiscard]] const UtsTree& find_uts_tree(std::string_view name);

}  // namespace tacet::job
