#include "tacet/graph/read/dot_meter.hpp"

#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstring>

namespace tacet::graph {
namespace {

constexpr std::uint64_t spare_edges = 1'000'000;  // Beyond one for each byte of the text.
constexpr std::uint64_t values_per_edge = 32;
constexpr std::uint64_t max_depth = 100;

// cgraph gives each graph, node or edge a value for every attribute that any of its kind has.
struct Kind {
  std::uint64_t objects = 0;
  std::uint64_t attributes = 0;
  std::uint64_t costliest_default = 0;
};

struct Meter {
  std::uint64_t max_edges = 0;
  Repeats repeats = Repeats::kept;
  Agraph_t* graph = nullptr;
  bool declared_strict = false;
  std::array<Kind, AGEDGE + 1> kinds{};
  std::uint64_t edges = 0;
  std::uint64_t values = 0;
  std::uint64_t depth = 0;
};

// cgraph's parser is itself global, and its hooks for ids have no room for ours.
Meter meter;
std::jmp_buf way_out;

// No hook can make the parser leave its loop over two groups, and an exception may not cross C. The hooks run
// between cgraph's changes to the graph, so what is left can be closed. Only the parser's stack, of 100 kB at
// most, is lost.
void stop_if_past_a_limit() {
  if (meter.edges > meter.max_edges || meter.values > values_per_edge * meter.max_edges ||
      meter.depth > max_depth) {
    std::longjmp(way_out, 1);
  }
}

std::string excess() {
  if (meter.depth > max_depth)
    return "subgraphs are nested past the limit of " + std::to_string(max_depth) + " deep";
  const bool edges = meter.edges > meter.max_edges;
  return edges ? "groups such as {a b} -> {x y} expand past the limit of " + std::to_string(meter.max_edges) +
                     " edges for a file of this size: write the graph as an edge list"
               : "the attributes of all nodes and edges come to more than the limit of " +
                     std::to_string(values_per_edge * meter.max_edges) + " values for a file of this size";
}

// cgraph compares the whole text whenever it stores a value.
std::uint64_t cost_of(const char* value) {
  constexpr std::size_t usual_bytes = 16;
  return 1 + std::strlen(value) / usual_bytes;
}

void on_insert(Agraph_t* graph, Agobj_t* object, void* /*state*/) {
  const int type = std::min<int>(AGTYPE(object), AGEDGE);
  Kind& kind = meter.kinds[type];
  ++kind.objects;
  meter.values += kind.attributes + kind.costliest_default;
  meter.depth = 0;
  while ((graph = agparent(graph))) ++meter.depth;
  if (type == AGEDGE) meter.edges += 1 + meter.depth;  // Each subgraph around it holds it too.
  stop_if_past_a_limit();
}

// A change to a graph is a new attribute or a new default, for any kind.
void on_change(Agraph_t* /*graph*/, Agobj_t* object, void* /*state*/, Agsym_t* attribute) {
  Kind& kind = meter.kinds[std::min<int>(attribute->kind, AGEDGE)];
  const bool is_default = AGTYPE(object) == AGRAPH;
  const std::uint64_t cost = cost_of(is_default ? attribute->defval : agxget(object, attribute));
  meter.values += cost;
  if (is_default) kind.costliest_default = std::max(kind.costliest_default, cost);
  if (static_cast<std::uint64_t>(attribute->id) == kind.attributes) {
    constexpr std::uint64_t cost_of_regrowing = 8;  // The values that each object has already.
    ++kind.attributes;
    meter.values += cost_of_regrowing * kind.objects;
  }
  stop_if_past_a_limit();
}

// An edge with a `key` that it had before is only looked up.
long on_name(void* state, int type, char* name, IDTYPE* id, int create) {
  if (type == AGEDGE && name) meter.values += cost_of(name);
  stop_if_past_a_limit();
  return AgIdDisc.map(state, type, name, id, create);
}

Agcbdisc_t callbacks{
    {on_insert, on_change, nullptr}, {on_insert, on_change, nullptr}, {on_insert, on_change, nullptr}};

// The first moment at which the new graph can be reached.
void* on_open(Agraph_t* graph, Agdisc_t* discipline) {
  meter.graph = graph;
  meter.declared_strict = agisstrict(graph) != 0;
  if (meter.repeats == Repeats::kept) graph->desc.strict = 0;
  agpushdisc(graph, &callbacks, nullptr);
  return AgIdDisc.open(graph, discipline);
}

Agdisc_t* metered_discipline() {
  static Agiddisc_t ids = AgIdDisc;
  static Agdisc_t discipline = AgDefaultDisc;
  ids.open = on_open;
  ids.map = on_name;
  discipline.id = &ids;
  return &discipline;
}

}  // namespace

MeteredDot read_metered(FILE* stream, std::size_t text_bytes, Repeats repeats) {
  meter = {.max_edges = spare_edges + text_bytes, .repeats = repeats};
  if (setjmp(way_out) != 0) return {{meter.graph, agclose}, meter.declared_strict, excess()};
  Agraph_t* const graph = agread(stream, metered_discipline());
  // A hook must not jump once this call has returned.
  if (graph) {
    agpopdisc(graph, &callbacks);
    graph->clos->disc.id = &AgIdDisc;
  }
  return {{graph, agclose}, meter.declared_strict, ""};
}

}  // namespace tacet::graph
