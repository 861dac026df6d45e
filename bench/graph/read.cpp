// usage: bench_read RUNS EDGES FILE FORMAT...
// Writes a random graph to FILE in each format, and times tacet's reader and igraph's on it, in turns.
#include <igraph.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <memory>

#include "samples.hpp"
#include "tacet/base/error.hpp"
#include "tacet/graph/load.hpp"

namespace tacet::bench {
namespace {

struct Format {
  std::string_view name;
  igraph_error_t (*peer)(igraph_t*, FILE*);
};

const auto formats = std::to_array<Format>({
    {"numbers", [](igraph_t* g, FILE* in) { return igraph_read_graph_edgelist(g, in, 0, false); }},
    {"names",
     [](igraph_t* g, FILE* in) {
       return igraph_read_graph_ncol(g, in, nullptr, true, IGRAPH_ADD_WEIGHTS_YES, false);
     }},
    {"dimacs",
     [](igraph_t* g, FILE* in) {
       igraph_vector_int_t labels;
       igraph_vector_int_init(&labels, 0);
       const igraph_error_t status =
           igraph_read_graph_dimacs_flow(g, in, nullptr, &labels, nullptr, nullptr, nullptr, false);
       igraph_vector_int_destroy(&labels);
       return status;
     }},
    {"pajek", igraph_read_graph_pajek},
    {"gml", igraph_read_graph_gml},
    {"graphml", [](igraph_t* g, FILE* in) { return igraph_read_graph_graphml(g, in, 0); }},
});

double seconds_of(auto work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

void compare(const Format& format, int runs, std::uint64_t edges, const std::string& path) {
  write_sample(format.name, edges, path);
  std::vector<double> ours;
  std::vector<double> theirs;
  for (int run = 0; run < runs; ++run) {
    graph::Loaded loaded;
    ours.push_back(seconds_of([&] { loaded = graph::load(path, {.progress = [](auto... /*shown*/) {}}); }));
    const std::unique_ptr<FILE, int (*)(FILE*)> in(std::fopen(path.c_str(), "r"), std::fclose);
    igraph_t peer;
    theirs.push_back(seconds_of([&] { format.peer(&peer, in.get()); }));
    // igraph keeps the few loops and parallel edges.
    ensure(igraph_ecount(&peer) == static_cast<igraph_integer_t>(edges) &&
               loaded.graph.edge_count() + 1000 > edges,
           "both read every edge");
    igraph_destroy(&peer);
  }
  std::printf("%-8s %9lu edges   igraph %7.3f s   tacet %7.3f s   %5.2fx\n", std::string(format.name).c_str(),
              edges, median(theirs), median(ours), median(theirs) / median(ours));
  std::fflush(stdout);
}

}  // namespace
}  // namespace tacet::bench

int main(int argc, char** argv) {
  igraph_set_attribute_table(&igraph_cattribute_table);  // Or it would drop the names and the weights.
  for (int i = 4; i < argc; ++i) {
    const auto& formats = tacet::bench::formats;
    const auto* format = std::find_if(formats.begin(), formats.end(),
                                      [&](const auto& known) { return known.name == argv[i]; });
    tacet::ensure(format != formats.end(), "the format is one that bench/graph/run lists");
    tacet::bench::compare(*format, std::stoi(argv[1]), std::stoull(argv[2]), argv[3]);
  }
}
