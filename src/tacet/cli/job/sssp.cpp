#include "tacet/job/sssp.hpp"

#include <fmt/core.h>

#include <cmath>

#include "tacet/base/error.hpp"
#include "tacet/cli/console.hpp"
#include "tacet/cli/graph/options.hpp"
#include "tacet/cli/job/launch.hpp"

namespace tacet::cli {
namespace {

struct Arguments {
  std::string graph;
  graph::LoadOptions options{.direction = graph::Direction::as_declared, .weights = graph::Weights::required};
  bool undirected = false;
  bool directed = false;
  std::optional<std::string> source;
  std::optional<std::string> out;
  Launch launch;
};

struct Input {
  graph::Loaded loaded;
  graph::Node source;
};

Input read_input(const Arguments& arguments) {
  graph::LoadOptions options = arguments.options;
  if (arguments.undirected) options.direction = graph::Direction::undirected;
  if (arguments.directed) options.direction = graph::Direction::directed;
  graph::Loaded loaded = graph::load(arguments.graph, options);
  tell_notes(loaded);
  const auto source = arguments.source ? loaded.graph.find(*arguments.source) : 0;
  if (!source) {
    throw UsageError(
        fmt::format("{}: no node has the id '{}'; nodes go by id, not by label, and the first is '{}'",
                    arguments.graph, *arguments.source, loaded.graph.name(0)));
  }
  return {std::move(loaded), *source};
}

// A whole number is written as one, without a point or an exponent.
report::Value length(double value) {
  return value == std::floor(value) && value < 0x1p63 ? report::Value(static_cast<std::int64_t>(value))
                                                      : value;
}

// Rendered some rows at a time, since a table takes far more memory than its text.
void write_distances(const std::string& path, const graph::Graph& graph,
                     const std::vector<double>& distances) {
  constexpr std::size_t rows_at_once = 4096;
  std::string text;
  report::Table rows;
  for (graph::Node node = 0; node < graph.node_count(); ++node) {
    rows.push_back({{"node", graph.name(node)}, {"distance", length(distances[node])}});
    if (rows.size() < rows_at_once && node + 1 < graph.node_count()) continue;
    const std::string part = report::render(rows, report::Format::csv);
    text.append(part, text.empty() ? 0 : part.find('\n') + 1);
    rows.clear();
  }
  write_file(path, text);
}

report::Row row_of(const job::SsspResult& result, const Input& input) {
  const graph::Graph& graph = input.loaded.graph;
  return {{"nodes", graph.node_count()},
          {"edges", graph.edge_count()},
          {"direction", graph.directed() ? "directed" : "undirected"},
          {"weight", input.loaded.weight.empty() ? "hops" : input.loaded.weight},
          {"source", graph.name(input.source)},
          {"reached", result.reached},
          {"distance_sum", length(result.distance_sum)},
          {"farthest", length(result.farthest)},
          {"visits", result.visits}};
}

int solve(const Arguments& arguments) {
  if (arguments.directed && arguments.undirected)
    throw UsageError("give --directed or --undirected, not both");
  std::optional<Input> input;  // Rank 0's alone, as are the distances.
  std::vector<double> distances;
  run_job(arguments.launch, [&](Transport& transport, const job::JobOptions& options) -> Outcome {
    if (transport.rank() != 0) return {{}, job::sssp(transport, {}, options).cost};
    if (!input) input = read_input(arguments);
    job::SsspResult result =
        job::sssp(transport, {&input->loaded.graph, input->source, arguments.out.has_value()}, options);
    distances = std::move(result.distances);
    return {row_of(result, *input), result.cost};
  });
  if (input && arguments.out) write_distances(*arguments.out, input->loaded.graph, distances);
  return success;
}

}  // namespace

Command sssp_command() {
  Command command{.name = "sssp",
                  .summary = "Find the shortest paths from one node, with no rounds or barriers"};
  auto& arguments = command.keep<Arguments>();
  command.option("--graph", "GRAPH", arguments.graph, "A file or a generator; only rank 0 reads it")
      .required = true;
  command.option("--source", "ID", arguments.source,
                 "Where the paths begin (default: the file's first node)");
  command.flag("--undirected", arguments.undirected,
               "Follow every edge both ways, whatever the file declares");
  command.flag("--directed", arguments.directed, "Follow every edge only from its first node to its second");
  reader_options(command, arguments.options);
  command.option("--out", "FILE", arguments.out, "Write each node's distance to this file, as CSV");
  launch_options(command, arguments.launch);
  command.footer += graph_help() +
                    "\nExamples:\n"
                    "  tacet job sssp --graph road:1000000 --ranks 4 --detector echo-time\n"
                    "  mpirun -n 8 tacet job sssp --graph roads.gr --source 17 --out distances.csv";
  command.run = [&arguments] { return solve(arguments); };
  return command;
}

}  // namespace tacet::cli
