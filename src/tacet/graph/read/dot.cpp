// DOT, through Graphviz's own parser.
#include <cgraph.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <mutex>

#include "tacet/graph/read/formats.hpp"
#include "tacet/graph/read/text.hpp"

namespace tacet::graph {
namespace {

using Parsed = std::unique_ptr<Agraph_t, decltype(&agclose)>;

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

// After a graph or an error, cgraph takes a string or comment that is never closed for the end of the file,
// and would read the next file as more of it. Returns whether there was one.
bool close_what_was_left_open(std::string_view text) {
  const auto reads_a_graph = [](const std::string& probe) {
    return Parsed(agmemread(probe.c_str()), agclose) != nullptr;
  };
  if (reads_a_graph("graph {}")) return false;
  reads_a_graph("*/" + std::string(std::count(text.begin(), text.end(), '<'), '>'));
  if (!reads_a_graph("graph {}")) reads_a_graph("\"");
  return true;
}

Parsed parse_dot(Input& input) {
  const std::string_view text = input.whole();
  // Opened for reading, the buffer is never written.
  const std::unique_ptr<FILE, int (*)(FILE*)> stream(
      fmemopen(const_cast<char*>(text.data()), text.size(), "r"), std::fclose);
  if (!stream) input.fail_at(0, "the file is empty");
  parser_complaints.clear();
  agseterrf(record_complaint);
  agreadline(1);
  Parsed graph(agread(stream.get(), nullptr), agclose);
  // Reading on to the end also leaves nothing in the parser for the next file.
  bool several = false;
  while (graph && Parsed(agread(stream.get(), nullptr), agclose)) several = true;
  const std::string complaints = parser_complaints;
  const bool left_open = close_what_was_left_open(text);
  fail_on_complaint(input, complaints, std::feof(stream.get()) != 0);
  if (left_open) input.fail_at(0, "a string or comment is never closed: is the file truncated?");
  if (several) input.fail_at(0, "the file holds a second graph; put each in a file of its own");
  if (!graph) input.fail_at(0, "expected 'graph {' or 'digraph {'");
  return graph;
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
  const Parsed parsed = parse_dot(input);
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
