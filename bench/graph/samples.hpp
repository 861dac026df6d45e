#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tacet::bench {

// Writes a random graph with ten edges for each node. The formats are numbers, names, csv, dimacs, pajek,
// gml, graphml, dot, matrix-market and metis.
void write_sample(std::string_view format, std::uint64_t edges, const std::string& path);

}  // namespace tacet::bench
