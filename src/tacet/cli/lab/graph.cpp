#include <algorithm>

#include "tacet/cli/console.hpp"
#include "tacet/cli/graph/options.hpp"
#include "tacet/cli/lab/commands.hpp"
#include "tacet/graph/shape.hpp"

namespace tacet::cli {
namespace {

struct Arguments {
  std::string source;
  graph::LoadOptions options;
  report::Format format{};
};

int describe_graph(const Arguments& arguments) {
  const graph::Loaded loaded = graph::load(arguments.source, arguments.options);
  const graph::Graph& graph = loaded.graph;
  const graph::Components components = graph::components(graph);
  graph::Node max_degree = 0;
  for (graph::Node node = 0; node < graph.node_count(); ++node)
    max_degree = std::max(max_degree, graph.degree(node));
  tell_notes(loaded);
  print({{{"nodes", graph.node_count()},
          {"edges", graph.edge_count()},
          {"components", components.count},
          {"largest_component", components.largest_size},
          {"max_degree", max_degree},
          {"first_node", graph.name(0)},
          {"weight", loaded.weight.empty() ? report::Value() : report::Value(loaded.weight)},
          {"read_as", loaded.format}}},
        arguments.format);
  return success;
}

}  // namespace

Command graph_command() {
  Command command{.name = "graph",
                  .summary = "Read or generate a graph, and describe it as a network of two-way links"};
  auto& arguments = command.keep<Arguments>();
  command.option("GRAPH", "GRAPH", arguments.source, "A file or a generator").required = true;
  reader_options(command, arguments.options);
  command.format_option(arguments.format);
  command.footer = graph_help() +
                   "\nExamples:\n"
                   "  tacet graph torus:8x8\n"
                   "  tacet graph backbone.gml --weight dist --format json";
  command.run = [&arguments] { return describe_graph(arguments); };
  return command;
}

}  // namespace tacet::cli
