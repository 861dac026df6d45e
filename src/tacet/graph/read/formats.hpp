#pragma once

#include "tacet/graph/read/draft.hpp"
#include "tacet/graph/read/input.hpp"

// One file for each format. `looks_like_x` goes by the input's preview. load.cpp has the catalogue.
namespace tacet::graph {

bool looks_like_dimacs(const Input& input);
bool looks_like_dot(const Input& input);
bool looks_like_gml(const Input& input);
bool looks_like_graphml(const Input& input);
bool looks_like_matrix_market(const Input& input);
bool looks_like_metis(const Input& input);
bool looks_like_pajek(const Input& input);

void read_dimacs(Input& input, Draft& draft);
void read_dot(Input& input, Draft& draft);
void read_edge_list(Input& input, Draft& draft);
void read_gml(Input& input, Draft& draft);
void read_graphml(Input& input, Draft& draft);
void read_matrix_market(Input& input, Draft& draft);
void read_metis(Input& input, Draft& draft);
void read_pajek(Input& input, Draft& draft);

}  // namespace tacet::graph
