#pragma once

// A small graph as one word, so that a scenario needs no other file: "0-1,1-2".

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tacet/graph/graph.hpp"

namespace tacet::check {

struct Links {
  static constexpr std::size_t most_nodes = 64;

  std::vector<std::string> names;  // Their order is the nodes' order of priority.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> pairs;
};

// Names are of letters, digits and '_'.
bool is_plain_name(std::string_view name);

// The two ends of each item, as written. A lone node is both ends.
std::vector<std::pair<std::string_view, std::string_view>> split_links(std::string_view text);

// Whether `text` is links "a-b" and lone nodes "a", apart by commas.
bool looks_like_links(std::string_view text);

// Nodes come as first mentioned; or in numeric order, if all are numbers and a link is first. Throws
// UsageError.
Links parse_links(std::string_view text);

// parse_links() gives the same nodes back, in the same order. All names must be plain.
std::string to_text(const Links& links);

// For each node, bit n is set if n is its neighbour.
std::vector<std::uint64_t> neighbours_in(const Links& links);

// A graph's links, with nodes named by number. Throws UsageError if it is too large.
Links links_of(const graph::Graph& graph);
// The same, from a generator that takes a number of nodes.
Links generated_links(std::string_view generator, std::uint32_t nodes);

// Every connected graph on the nodes 0 to nodes - 1, fewest links first. Priorities follow the numbers, so
// graphs of the same shape are not the same: there are 4 of 3 nodes, and 38 of 4. At most 6 nodes.
std::vector<Links> connected_graphs(std::uint32_t nodes);

}  // namespace tacet::check
