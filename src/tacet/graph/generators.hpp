#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tacet/graph/graph.hpp"

// Generated graphs have two-way edges and nodes named 0, 1, 2... A size that is impossible or past the limits
// throws UsageError before anything is allocated.
namespace tacet::graph {

[[nodiscard]] Graph ring(std::uint64_t nodes);
[[nodiscard]] Graph path(std::uint64_t nodes);
[[nodiscard]] Graph star(std::uint64_t nodes);  // Node 0 is the hub.
[[nodiscard]] Graph complete(std::uint64_t nodes);
[[nodiscard]] Graph tree(std::uint64_t nodes);  // Binary and balanced, with node 0 at the root.
[[nodiscard]] Graph grid(std::uint64_t rows, std::uint64_t columns);
[[nodiscard]] Graph torus(std::uint64_t rows, std::uint64_t columns);
[[nodiscard]] Graph hypercube(std::uint64_t dimensions);

// Exactly `edges` edges: a random spanning tree, then uniformly chosen ones. With fewer than `nodes` - 1 it
// is a forest.
[[nodiscard]] Graph random_connected(std::uint64_t nodes, std::uint64_t edges, std::uint64_t seed);

// Barabasi and Albert's preferential attachment: each new node links to `links` earlier ones. The nodes are
// then shuffled, so that a node's number says nothing of its degree. Weights run from 1 to 255.
[[nodiscard]] Graph power_law(std::uint64_t nodes, std::uint64_t links, std::uint64_t seed);

// Like a road map: connected and planar, about 2.6 edges at a node, a long diameter, and a sparse mesh of
// highways. Weights are whole travel times.
[[nodiscard]] Graph road(std::uint64_t nodes, std::uint64_t seed);

// The graph for a description such as "torus:4x8", or nothing if it does not begin with a generator's name.
[[nodiscard]] std::optional<Graph> generate(std::string_view description, std::uint64_t seed);

// "ring:N, path:N, ...", for help and messages.
[[nodiscard]] std::string generator_list();

}  // namespace tacet::graph
