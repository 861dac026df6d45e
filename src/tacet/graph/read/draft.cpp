#include "tacet/graph/read/draft.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "tacet/graph/read/text.hpp"

namespace tacet::graph {
namespace {

// Sums over every path of every node then stay finite.
constexpr double max_weight = 1e290;

std::string listed(const std::vector<std::string>& names) {
  constexpr std::size_t most = 12;
  std::string list;
  for (std::size_t i = 0; i < std::min(names.size(), most); ++i)
    list.append(i ? ", " : "").append(in_quotes(names[i]));
  return names.size() > most ? list + ", ..." : list;
}

std::optional<std::size_t> position_of(const std::vector<std::string>& names, std::string_view wanted) {
  auto found = std::find(names.begin(), names.end(), wanted);
  if (found == names.end()) {
    found =
        std::find_if(names.begin(), names.end(), [&](const auto& name) { return same_word(name, wanted); });
  }
  return found == names.end() ? std::nullopt : std::optional<std::size_t>(found - names.begin());
}

}  // namespace

void Draft::number_nodes(std::string_view count) {
  const auto nodes = whole_number(count);
  if (!nodes) input_.fail("expected the number of nodes, found " + in_quotes(count));
  if (*nodes > max_nodes) {
    input_.fail("the header claims " + in_quotes(count) + " nodes; the limit is " +
                std::to_string(max_nodes));
  }
  numbered_count_ = static_cast<Node>(*nodes);
}

Node Draft::numbered(std::string_view number) const {
  const auto node = whole_number(number);
  if (node && *node >= 1 && *node <= numbered_count_) return static_cast<Node>(*node - 1);
  if (number.empty()) input_.fail("a node is missing: is the line truncated?");
  input_.fail("expected a node from 1 to " + std::to_string(numbered_count_) + ", found " +
              in_quotes(number));
}

std::uint64_t Draft::edges_promised(std::string_view count) const {
  const auto edges = whole_number(count);
  if (!edges) input_.fail("expected the number of edges, found " + in_quotes(count));
  if (*edges > max_edges) {
    input_.fail("the header claims " + in_quotes(count) + " edges; the limit is " +
                std::to_string(max_edges));
  }
  return *edges;
}

void Draft::check_edges_found(std::uint64_t promised, std::uint64_t found) const {
  if (found == promised) return;
  input_.fail("the header promises " + std::to_string(promised) + " edges but the file has " +
              std::to_string(found) + (found < promised ? ": is it truncated?" : ""));
}

Node Draft::named(std::string_view name) {
  if (name.empty()) input_.fail("a node's id is missing or empty");
  const Node node = index_.find_or_add(name);
  if (node == max_nodes) input_.fail("the limit is " + std::to_string(max_nodes) + " nodes");
  return node;
}

void Draft::refuse_respelled_numbers() const {
  for (Node node = 0; node < index_.size(); ++node) {
    const std::string_view name = index_.names().stored(node);
    const auto number = whole_number(name) ? std::nullopt : real_number(name);
    if (!number || *number != std::floor(*number) || std::abs(*number) > 0x1p53) continue;
    if (const std::string plain = std::to_string(static_cast<std::int64_t>(*number));
        plain != name && index_.find(plain)) {
      input_.fail_at(0, "the ids " + in_quotes(name) + " and " + in_quotes(plain) +
                            " could be one node or two: spell each id one way");
    }
  }
}

void Draft::declare(std::string_view name) {
  const Node expected = node_count();
  if (named(name) != expected) input_.fail("a second node has the id " + in_quotes(name));
}

Node Draft::declared(std::string_view name) const {
  if (name.empty()) input_.fail("the edge needs both a source and a target");
  const auto node = index_.find(name);
  if (!node) input_.fail("no node has the id " + in_quotes(name));
  return *node;
}

std::optional<std::size_t> Draft::choose_weight(const std::vector<std::string>& attributes,
                                                std::initializer_list<std::string_view> obvious) {
  if (options_.weights == Weights::ignored) return std::nullopt;
  std::optional<std::size_t> chosen;
  if (weight_is_named()) {
    chosen = position_of(attributes, options_.weight);
    if (!chosen) {
      input_.fail_at(0, "no edge has a weight called " + in_quotes(options_.weight) +
                            (attributes.empty() ? "; the edges have no attributes" : "; choose from ") +
                            listed(attributes));
    }
  }
  for (const std::string_view name : obvious) {
    if (!chosen) chosen = position_of(attributes, name);
  }
  if (chosen) {
    weight_ = attributes[*chosen];
  } else if (!attributes.empty() && options_.weights == Weights::required) {
    note("no weight is obvious, so every edge counts as 1; --weight can pick from " + listed(attributes));
  }
  return chosen;
}

void Draft::use_only_weight(bool present) {
  choose_weight(present ? std::vector<std::string>{"weight"} : std::vector<std::string>{}, {"weight"});
}

void Draft::give_up_weights(std::string_view cause) {
  if (options_.weights == Weights::ignored) return;
  if (options_.weights == Weights::required || weight_is_named()) {
    input_.fail(std::string(cause) + " (--unweighted counts every edge as 1)");
  }
  note(input_.located(cause) + "; the weights are left out");
  weight_.clear();
  builder_.drop_weights();
}

std::string Draft::describe(Edge edge) const {
  const Names numbers = Names::numbered_from(1);
  const Names& names = numbered_count_ > 0 ? numbers : index_.names();
  return "the edge from " + in_quotes(names.of(edge.from)) + " to " + in_quotes(names.of(edge.to));
}

double Draft::weight_of(Edge edge, std::optional<std::string_view> text) {
  if (!text && !weight_is_named()) return 1;
  if (!text || text->empty()) input_.fail(describe(edge) + " has no " + in_quotes(weight_));
  const auto weight = real_number(*text);
  if (weight && *weight >= 0 && *weight <= max_weight) {
    any_weight_read_ = true;
    return std::abs(*weight);  // No minus zero.
  }
  const std::string subject = describe(edge) + " has the weight " + in_quotes(*text);
  if (weight && *weight < 0) {
    give_up_weights(subject + ", which is negative");
    return 1;
  }
  if (is_number_with_comma(*text)) {
    input_.fail(subject +
                ": is that a decimal comma? Write decimals with a point, and no thousands separator");
  }
  input_.fail(subject +
              (weight && !std::isnan(*weight) ? ", which is too large" : ", which is not a number"));
}

void Draft::add(Edge edge, Declared direction, std::optional<std::string_view> weight) {
  if (edge.from == edge.to) return;
  if (builder_.size() == max_edges) input_.fail("the limit is " + std::to_string(max_edges) + " edges");
  const bool one_way = options_.direction == Direction::directed
                           ? direction != Declared::symmetric
                           : options_.direction == Direction::as_declared && direction == Declared::one_way;
  builder_.add(edge, one_way ? Way::one : Way::both, wants_weights() ? weight_of(edge, weight) : 1);
}

void Draft::report(std::uint64_t done, std::uint64_t total) const {
  if (options_.progress) options_.progress("parsing", done, total);
}

Loaded Draft::finish(std::string_view format) && {
  const Node nodes = node_count();
  if (nodes == 0) input_.fail_at(0, "the graph is empty: it has no nodes");
  if (options_.progress) options_.progress("sorting edges", builder_.size(), 0);
  Names names = numbered_count_ > 0 ? Names::numbered_from(1) : std::move(index_).names();
  return {std::move(builder_).build(nodes, std::move(names)), std::string(format),
          any_weight_read_ ? weight_ : "", std::move(notes_)};
}

}  // namespace tacet::graph
