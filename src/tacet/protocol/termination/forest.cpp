#include "tacet/protocol/termination/forest.hpp"

namespace tacet::termination {
namespace {

// A hop costs about as much as a dozen sends, so wider trees lose more in the fan-out than they save.
constexpr NodeId widest = 16;
// Up to this many nodes, each tells all the others.
constexpr NodeId most_without_a_tree = 4;

// How many nodes fit in so many levels below one node.
std::uint64_t capacity(NodeId radix, unsigned levels) {
  std::uint64_t nodes = 0;
  for (unsigned level = 0; level < levels; ++level) nodes = (nodes + 1) * radix;
  return nodes;
}

NodeId radix_for(NodeId nodes) {
  unsigned levels = 1;
  while (capacity(widest, levels) < nodes) ++levels;
  NodeId radix = 1;
  while (capacity(radix, levels) < nodes) ++radix;
  return radix;
}

}  // namespace

Forest Forest::tree(NodeId size) { return {size, 1, radix_for(size - 1)}; }

Forest Forest::grove(NodeId size) {
  if (size <= most_without_a_tree) return {size, size, 1};
  if (size <= widest + 1) return tree(size);
  const NodeId radix = radix_for(size);
  return {size, radix, radix};
}

}  // namespace tacet::termination
