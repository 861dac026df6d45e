// GraphML, through pugixml. Nested graphs are flattened into one.
#include <algorithm>
#include <pugixml.hpp>

#include "tacet/graph/read/formats.hpp"
#include "tacet/graph/read/text.hpp"

namespace tacet::graph {
namespace {

// Whatever the case and the namespace prefix.
bool is_called(pugi::xml_node element, std::string_view name) {
  const std::string_view full = element.name();
  return same_word(full.substr(full.find(':') + 1), name);
}

std::string_view attribute(pugi::xml_node element, std::string_view name) {
  for (const pugi::xml_attribute candidate : element.attributes()) {
    if (same_word(candidate.name(), name)) return candidate.value();
  }
  return {};
}

std::string_view text_of(pugi::xml_node element) { return element.text().get(); }

class GraphmlReader {
 public:
  GraphmlReader(Input& input, Draft& draft) : input_(input), draft_(draft) {}

  void read() {
    // Read as UTF-8, pugixml leaves every byte as it is.
    const std::string_view text = input_.whole();
    const auto result = document_.load_buffer(
        text.data(), text.size(), pugi::parse_default | pugi::parse_trim_pcdata, pugi::encoding_utf8);
    if (result.status == pugi::status_out_of_memory) throw std::bad_alloc();
    if (!result) {
      input_.move_to(static_cast<std::size_t>(result.offset));
      const bool at_end =
          text.find('>', static_cast<std::size_t>(result.offset) + 1) == std::string_view::npos;
      input_.fail("bad XML: " + lowered(result.description()) + (at_end ? ": is the file truncated?" : ""));
    }
    const pugi::xml_node root = document_.document_element();
    if (!is_called(root, "graphml")) fail(root, "expected <graphml>, found " + in_quotes(root.name()));
    for (const pugi::xml_node child : root.children()) note_key(child);
    collect(top_graph(root));
    choose_weight();
    for (const Link& link : links_) read_edge(link);
  }

 private:
  struct Link {
    pugi::xml_node element;
    bool directed_by_default;
  };

  void point_at(pugi::xml_node element) { input_.move_to(static_cast<std::size_t>(element.offset_debug())); }

  [[noreturn]] void fail(pugi::xml_node element, std::string_view cause) {
    point_at(element);
    input_.fail(cause);
  }

  pugi::xml_node top_graph(pugi::xml_node root) {
    pugi::xml_node graph;
    for (const pugi::xml_node child : root.children()) {
      if (!is_called(child, "graph")) continue;
      if (graph) fail(child, "the file holds a second graph; put each in a file of its own");
      graph = child;
    }
    if (!graph) fail(root, "there is no <graph>");
    return graph;
  }

  // Adds the nodes and lists the edges. A queue, as nesting may be deeper than the stack.
  void collect(pugi::xml_node top) {
    std::vector<pugi::xml_node> graphs{top};
    for (std::size_t next = 0; next < graphs.size(); ++next) {
      const bool directed = same_word(attribute(graphs[next], "edgedefault"), "directed");
      for (const pugi::xml_node element : graphs[next].children()) {
        if (is_called(element, "edge")) {
          links_.push_back({element, directed});
        } else if (is_called(element, "node")) {
          read_node(element, graphs);
        } else if (is_called(element, "hyperedge")) {
          fail(element, "a hyperedge has no meaning as a link between two nodes");
        } else {
          note_key(element);  // Against the schema, some writers put their keys here.
        }
      }
    }
  }

  void read_node(pugi::xml_node element, std::vector<pugi::xml_node>& graphs) {
    point_at(element);
    draft_.declare(attribute(element, "id"));
    for (const pugi::xml_node child : element.children()) {
      if (is_called(child, "graph")) graphs.push_back(child);
    }
  }

  void note_key(pugi::xml_node element) {
    if (is_called(element, "key") && is_any_of(attribute(element, "for"), {"edge", "all", ""}))
      keys_.push_back(element);
  }

  void choose_weight() {
    std::vector<std::string> names;
    for (const pugi::xml_node key : keys_) {
      const std::string_view name = attribute(key, "attr.name");
      names.emplace_back(name.empty() ? attribute(key, "id") : name);
    }
    const auto chosen = draft_.choose_weight(names, {"weight"});
    // networkx declares a name once for each type that its values have.
    for (std::size_t i = 0; chosen && i < keys_.size(); ++i) {
      if (names[i] != names[*chosen]) continue;
      weight_keys_.push_back(attribute(keys_[i], "id"));
      for (const pugi::xml_node child : keys_[i].children()) {
        if (is_called(child, "default")) default_weight_ = text_of(child);
      }
    }
    std::sort(weight_keys_.begin(), weight_keys_.end());
  }

  void read_edge(const Link& link) {
    point_at(link.element);
    std::optional<std::string_view> weight = default_weight_;
    for (const pugi::xml_node data : link.element.children()) {
      if (std::binary_search(weight_keys_.begin(), weight_keys_.end(), attribute(data, "key")))
        weight = text_of(data);
    }
    const std::string_view own = attribute(link.element, "directed");
    const bool directed = own.empty() ? link.directed_by_default : is_any_of(own, {"true", "1"});
    draft_.add({end_of_edge(link.element, "source"), end_of_edge(link.element, "target")},
               directed ? Declared::one_way : Declared::two_way, weight);
  }

  [[nodiscard]] Node end_of_edge(pugi::xml_node edge, std::string_view end) const {
    return draft_.declared(attribute(edge, end));
  }

  Input& input_;
  Draft& draft_;
  pugi::xml_document document_;
  std::vector<Link> links_;
  std::vector<pugi::xml_node> keys_;  // Those that edges may have.
  std::vector<std::string_view> weight_keys_;
  std::optional<std::string_view> default_weight_;
};

}  // namespace

// Any XML, so that another dialect is refused by name. An edge list of <URIs> has none of these.
bool looks_like_graphml(const Input& input) {
  constexpr std::size_t early_bytes = 4096;
  const std::string early = lowered(input.preview().substr(0, early_bytes));
  for (std::string_view text = early; !text.empty();) {
    const std::string_view line = trimmed(take_line(text));
    for (const std::string_view start : {"<?xml", "<graphml", "<gexf", "<!doctype", "<html"}) {
      if (line.starts_with(start)) return true;
    }
  }
  return false;
}

void read_graphml(Input& input, Draft& draft) { GraphmlReader(input, draft).read(); }

}  // namespace tacet::graph
