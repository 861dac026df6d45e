#include "samples.hpp"

#include <fstream>
#include <map>

#include "tacet/base/detail/random.hpp"
#include "tacet/graph/load.hpp"

namespace tacet::bench {
namespace {

// The edges are in random order, which is the worst for any reader.
struct Sample {
  graph::Node nodes;
  std::uint64_t edges;

  void for_each_edge(auto write) const {
    Random random(1);
    for (std::uint64_t i = 0; i < edges; ++i) {
      const std::uint64_t from = random.between(1, nodes);
      const std::uint64_t to = random.between(1, nodes);
      write(from, to, random.between(1, 9999));
    }
  }
};

void write_numbers(std::ostream& out, Sample sample) {
  sample.for_each_edge([&](auto from, auto to, auto /*weight*/) { out << from << ' ' << to << '\n'; });
}

void write_names(std::ostream& out, Sample sample) {
  sample.for_each_edge([&](auto from, auto to, auto weight) {
    out << "user" << from << " user" << to << ' ' << weight << ".5\n";
  });
}

void write_pajek(std::ostream& out, Sample sample) {
  out << "*Vertices " << sample.nodes << "\n*Edges\n";
  sample.for_each_edge(
      [&](auto from, auto to, auto weight) { out << from << ' ' << to << ' ' << weight << '\n'; });
}

void write_dimacs(std::ostream& out, Sample sample) {
  out << "p edge " << sample.nodes << ' ' << sample.edges << '\n';
  sample.for_each_edge(
      [&](auto from, auto to, auto /*weight*/) { out << "e " << from << ' ' << to << '\n'; });
}

void write_gml(std::ostream& out, Sample sample) {
  out << "graph [\n";
  for (graph::Node node = 1; node <= sample.nodes; ++node) out << "node [ id " << node << " ]\n";
  sample.for_each_edge([&](auto from, auto to, auto weight) {
    out << "edge [ source " << from << " target " << to << " weight " << weight << " ]\n";
  });
  out << "]\n";
}

void write_graphml(std::ostream& out, Sample sample) {
  out << R"(<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><graph edgedefault="undirected">)" << '\n';
  for (graph::Node node = 1; node <= sample.nodes; ++node) out << "<node id=\"n" << node << "\"/>\n";
  sample.for_each_edge([&](auto from, auto to, auto /*weight*/) {
    out << "<edge source=\"n" << from << "\" target=\"n" << to << "\"/>\n";
  });
  out << "</graph></graphml>\n";
}

void write_csv(std::ostream& out, Sample sample) {
  out << "source,target,weight\r\n";
  sample.for_each_edge([&](auto from, auto to, auto weight) {
    out << "\"Town " << from << "\",\"Town " << to << "\"," << weight << "\r\n";
  });
}

void write_dot(std::ostream& out, Sample sample) {
  out << "graph {\n";
  sample.for_each_edge([&](auto from, auto to, auto weight) {
    out << 'n' << from << " -- n" << to << " [weight=" << weight << "];\n";
  });
  out << "}\n";
}

void write_matrix_market(std::ostream& out, Sample sample) {
  out << "%%MatrixMarket matrix coordinate real general\n"
      << sample.nodes << ' ' << sample.nodes << ' ' << sample.edges << '\n';
  sample.for_each_edge(
      [&](auto from, auto to, auto weight) { out << from << ' ' << to << ' ' << weight << ".25e-1\n"; });
}

// METIS allows no loop or parallel edge, and lists each edge from both ends.
void write_metis(std::ostream& out, Sample sample) {
  const graph::Graph graph =
      graph::load("random:" + std::to_string(sample.nodes) + ":" + std::to_string(sample.edges), {}).graph;
  out << graph.node_count() << ' ' << graph.edge_count() << '\n';
  for (graph::Node node = 0; node < graph.node_count(); ++node) {
    for (const graph::Node neighbour : graph.neighbours(node)) out << neighbour + 1 << ' ';
    out << '\n';
  }
}

const std::map<std::string_view, void (*)(std::ostream&, Sample)> writers = {
    {"numbers", write_numbers}, {"names", write_names}, {"csv", write_csv},
    {"dimacs", write_dimacs},   {"pajek", write_pajek}, {"gml", write_gml},
    {"graphml", write_graphml}, {"dot", write_dot},     {"matrix-market", write_matrix_market},
    {"metis", write_metis},
};

}  // namespace

void write_sample(std::string_view format, std::uint64_t edges, const std::string& path) {
  std::ofstream out(path);
  writers.at(format)(out, {static_cast<graph::Node>(edges / 10), edges});
}

}  // namespace tacet::bench
