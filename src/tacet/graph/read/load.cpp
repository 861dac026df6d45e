#include "tacet/graph/load.hpp"

#include <unistd.h>

#include <array>
#include <new>
#include <utility>

#include "tacet/base/error.hpp"
#include "tacet/graph/generators.hpp"
#include "tacet/graph/read/formats.hpp"
#include "tacet/graph/read/text.hpp"
#include "tacet/graph/shape.hpp"

namespace tacet::graph {
namespace {

struct Format {
  std::string_view name;
  std::string_view extensions;  // Each between spaces.
  bool (*has_keyword)(const Input&);
  void (*read)(Input&, Draft&);
};

constexpr auto formats = std::to_array<Format>({
    {"graphml", " graphml xml ", looks_like_graphml, read_graphml},
    {"dot", " gv dot ", looks_like_dot, read_dot},
    {"gml", " gml ", looks_like_gml, read_gml},
    {"matrix-market", " mtx mm ", looks_like_matrix_market, read_matrix_market},
    {"pajek", " net paj ", looks_like_pajek, read_pajek},
    {"dimacs", " gr dimacs col clq ", looks_like_dimacs, read_dimacs},
    {"metis", " graph metis ", nullptr, read_metis},
    {"edge-list", " csv tsv edges edgelist el ncol ", nullptr, read_edge_list},
});

const Format& format_called(std::string_view name) {
  for (const Format& format : formats) {
    if (same_word(format.name, name)) return format;
  }
  throw_unknown_name("graph format", name, format_names());
}

std::string extension_of(std::string_view path) {
  std::string name = lowered(path);
  if (name.ends_with(".gz")) name.resize(name.size() - 3);
  const std::size_t dot = name.rfind('.');
  return dot == std::string::npos ? "" : name.substr(dot + 1);
}

// A keyword in the content is surer than the file's name.
const Format& format_of(const Input& input) {
  for (const Format& format : formats) {
    if (format.has_keyword && format.has_keyword(input)) return format;
  }
  const std::string extension = extension_of(input.name()).insert(0, 1, ' ') + ' ';
  for (const Format& format : formats) {
    if (format.extensions.find(extension) != std::string_view::npos) return format;
  }
  const std::string_view start = trimmed(input.preview());
  if (extension == " json " || start.starts_with("{\"") || start.starts_with("{\n") ||
      start.starts_with("[{")) {
    input.fail_at(1, "this is JSON, which is not among the graph formats");
  }
  return format_called(looks_like_metis(input) ? "metis" : "edge-list");
}

Loaded read(Input input, const LoadOptions& options) {
  if (input.preview_is_everything() && input.preview().find_first_not_of(" \t\n") == std::string_view::npos) {
    input.fail_at(0, "the file is empty");
  }
  const Format& format = options.format.empty() ? format_of(input) : format_called(options.format);
  Draft draft(input, options);
  format.read(input, draft);
  return std::move(draft).finish(format.name);
}

Loaded generated(Graph graph, const std::string& source, const LoadOptions& options) {
  if (options.weights == Weights::ignored) graph.drop_weights();
  const std::string weight = graph.weighted() ? "weight" : "";
  if (!options.weight.empty() && options.weight != weight) {
    throw UsageError(source + ": no edge has a weight called " + in_quotes(options.weight));
  }
  return {std::move(graph), "generator", weight, {}};
}

}  // namespace

Loaded load(const std::string& source, const LoadOptions& options) try {
  if (source != "-" && access(source.c_str(), F_OK) != 0) {
    if (auto graph = generate(source, options.seed)) return generated(std::move(*graph), source, options);
    if (source.find_first_of("./") == std::string::npos) {
      throw UsageError(in_quotes(source) + " is neither a file nor a generator; the generators are " +
                       generator_list());
    }
  }
  return read(Input::from_file(source, options.progress), options);
} catch (const std::bad_alloc&) {
  throw UsageError(source + ": the graph does not fit in memory");
}

Loaded load_network(const std::string& source, LoadOptions options) {
  options.direction = Direction::undirected;
  Loaded loaded = load(source, options);
  const Node before = loaded.graph.node_count();
  loaded.graph = largest_component(std::move(loaded.graph));
  if (const Node left_out = before - loaded.graph.node_count(); left_out > 0) {
    loaded.notes.push_back("using the largest component, which leaves out " + std::to_string(left_out) +
                           " of " + std::to_string(before) + " nodes");
  }
  return loaded;
}

Loaded parse(std::string_view text, const std::string& name, const LoadOptions& options) {
  return read(Input::from_text(name, text), options);
}

std::vector<std::string> format_names() {
  std::vector<std::string> names;
  names.reserve(formats.size());
  for (const Format& format : formats) names.emplace_back(format.name);
  return names;
}

}  // namespace tacet::graph
