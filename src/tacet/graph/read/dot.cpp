// DOT, through Graphviz's own parser.
#include <cgraph.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <mutex>

#include "tacet/graph/read/dot_meter.hpp"
#include "tacet/graph/read/formats.hpp"
#include "tacet/graph/read/text.hpp"

namespace tacet::graph {
namespace {

// cgraph keeps its parser and its error handler in globals.
std::mutex parser_mutex;
std::string parser_complaints;

int record_complaint(char* text) {
  constexpr std::size_t enough = 1000;
  if (parser_complaints.size() < enough) parser_complaints += text;
  return 0;
}

// Even a warning means that cgraph guessed, as when it splits "1a" into two nodes.
void fail_on_complaint(const Input& input, std::string_view complaints, bool at_end) {
  if (complaints.empty()) return;
  const std::string_view complaint = take_line(complaints);
  constexpr std::string_view marker = "line ";
  const std::size_t at = complaint.find(marker);
  const std::string_view after = at == std::string_view::npos ? "" : complaint.substr(at + marker.size());
  const bool cut_off = at_end && complaint.find("near") == std::string_view::npos;
  input.fail_at(whole_number(after.substr(0, after.find(' '))).value_or(0),
                "Graphviz says " + in_quotes(complaint, 200) + (cut_off ? ": is the file truncated?" : ""));
}

bool reads_a_graph(const std::string& probe) {
  return DotGraph(agmemread(probe.c_str()), agclose) != nullptr;
}

// After a graph or an error, cgraph takes a string or comment that is never closed for the end of the file,
// and would read the next file as more of it. Returns whether there was one.
bool close_what_was_left_open(std::string_view text) {
  if (reads_a_graph("graph {}")) return false;
  reads_a_graph("*/" + std::string(std::count(text.begin(), text.end(), '<'), '>'));
  if (!reads_a_graph("graph {}")) reads_a_graph("\"");
  return true;
}

// cgraph reads ahead, so it is called until it finds no graph: nothing is then left for the next file. The
// rest of a file that is sure to be refused is skipped.
std::vector<MeteredDot> read_graphs(FILE* stream, std::size_t text_bytes, Repeats repeats) {
  std::vector<MeteredDot> graphs;
  while (true) {
    MeteredDot next = read_metered(stream, text_bytes, repeats);
    if (!next.graph) return graphs;
    if (!graphs.empty() || !next.excess.empty()) std::fseek(stream, 0, SEEK_END);
    graphs.push_back(std::move(next));
  }
}

// A parser that was stopped still holds the statements that it was in. It drops them at a syntax error, which
// must come while their graph is still open.
void drop_unfinished_statements() { reads_a_graph("graph { ]"); }

MeteredDot parse_dot(Input& input, Repeats repeats) {
  const std::string_view text = input.whole();
  // Opened for reading, the buffer is never written.
  const std::unique_ptr<FILE, int (*)(FILE*)> stream(
      fmemopen(const_cast<char*>(text.data()), text.size(), "r"), std::fclose);
  if (!stream) input.fail_at(0, "the file is empty");
  parser_complaints.clear();
  agseterrf(record_complaint);
  agreadline(1);
  std::vector<MeteredDot> graphs = read_graphs(stream.get(), text.size(), repeats);
  const std::string complaints = parser_complaints;
  const bool left_open = close_what_was_left_open(text);
  drop_unfinished_statements();
  if (!graphs.empty() && !graphs[0].excess.empty()) input.fail_at(0, graphs[0].excess);
  if (graphs.size() > 1) input.fail_at(0, "the file holds a second graph; put each in a file of its own");
  fail_on_complaint(input, complaints, std::feof(stream.get()) != 0);
  if (left_open) input.fail_at(0, "a string or comment is never closed: is the file truncated?");
  if (graphs.empty()) input.fail_at(0, "expected 'graph {' or 'digraph {'");
  return std::move(graphs[0]);
}

bool has_repeated_edge(Agraph_t* graph) {
  for (Agnode_t* node = agfstnode(graph); node; node = agnxtnode(graph, node)) {
    for (Agedge_t* edge = agfstout(graph, node); edge; edge = agnxtout(graph, edge)) {
      const auto finds_another = [&](Agnode_t* from, Agnode_t* to) {
        return AGSEQ(agedge(graph, from, to, nullptr, 0)) != AGSEQ(edge);
      };
      if (finds_another(node, aghead(edge)) ||
          (agisdirected(graph) == 0 && finds_another(aghead(edge), node)))
        return true;
    }
  }
  return false;
}

// In a strict graph, a repeated edge changes the attributes of the first. The first reading has shown that
// the repeats are within the limits.
DotGraph graph_of(Input& input) {
  MeteredDot read = parse_dot(input, Repeats::kept);
  Agraph_t* const graph = read.graph.get();
  if (!read.declared_strict || !agnxtattr(graph, AGEDGE, nullptr) || !has_repeated_edge(graph))
    return std::move(read.graph);
  read.graph.reset();
  return parse_dot(input, Repeats::merged_if_strict).graph;
}

Agsym_t* choose_weight(Agraph_t* graph, Draft& draft) {
  std::vector<Agsym_t*> symbols;
  std::vector<std::string> names;
  for (Agsym_t* symbol = agnxtattr(graph, AGEDGE, nullptr); symbol;
       symbol = agnxtattr(graph, AGEDGE, symbol)) {
    symbols.push_back(symbol);
    names.emplace_back(symbol->name);
  }
  const auto chosen = draft.choose_weight(names, {"weight"});
  return chosen ? symbols[*chosen] : nullptr;
}

// The first line that is not a comment or part of one.
std::string_view without_leading_comments(std::string_view text) {
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\n"), text.size()));
    if (text.starts_with("//") || text.starts_with('#')) {
      take_line(text);
    } else if (const std::size_t end = text.starts_with("/*") ? text.find("*/") : 0;
               end > 0 && end < text.size()) {
      text.remove_prefix(end + 2);
    } else {
      return text;
    }
  }
}

}  // namespace

bool looks_like_dot(const Input& input) {
  constexpr std::size_t longest_heading = 300;
  const std::string_view text = without_leading_comments(input.preview()).substr(0, longest_heading);
  const std::size_t brace = text.find('{');
  return is_any_of(text.substr(0, text.find_first_of(" \t\n{\"")), {"graph", "digraph", "strict"}) &&
         brace != std::string_view::npos && text.find('[') > brace;
}

void read_dot(Input& input, Draft& draft) {
  const std::scoped_lock lock(parser_mutex);
  const DotGraph parsed = graph_of(input);
  Agraph_t* const graph = parsed.get();
  Agsym_t* const weight = choose_weight(graph, draft);
  const Declared declared = agisdirected(graph) != 0 ? Declared::one_way : Declared::two_way;
  // DOT allows a node whose name is the empty string.
  const auto node_of = [&](Agnode_t* node) { return draft.named(*agnameof(node) ? agnameof(node) : "\"\""); };
  for (Agnode_t* node = agfstnode(graph); node; node = agnxtnode(graph, node)) node_of(node);
  for (Agnode_t* node = agfstnode(graph); node; node = agnxtnode(graph, node)) {
    const Node from = node_of(node);
    for (Agedge_t* edge = agfstout(graph, node); edge; edge = agnxtout(graph, edge)) {
      const std::string_view value = weight ? trimmed(agxget(edge, weight)) : "";
      draft.add({from, node_of(aghead(edge))}, declared, value.empty() ? std::nullopt : std::optional(value));
    }
  }
}

}  // namespace tacet::graph
