#include "tacet/check/links.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <numeric>

#include "tacet/base/error.hpp"
#include "tacet/graph/generators.hpp"

namespace tacet::check {
namespace {

using Ends = std::pair<std::string_view, std::string_view>;

bool is_number(std::string_view name) {
  return name.find_first_not_of("0123456789") == std::string_view::npos;
}

std::vector<std::string> names_in(const std::vector<Ends>& items) {
  std::vector<std::string> names;
  for (const auto& [one, other] : items) {
    for (const std::string_view name : {one, other}) {
      if (std::ranges::count(names, name) == 0) names.emplace_back(name);
    }
    if (names.size() > Links::most_nodes) {
      throw UsageError(fmt::format("the checker takes at most {} nodes", Links::most_nodes));
    }
  }
  // Nodes that are listed alone fix the order themselves.
  if (items[0].first != items[0].second && std::ranges::all_of(names, is_number)) {
    std::ranges::sort(names, {}, [](const std::string& name) { return std::pair(name.size(), name); });
  }
  return names;
}

}  // namespace

std::vector<Ends> split_links(std::string_view text) {
  std::vector<Ends> items;
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::string_view item = text.substr(begin, text.find(',', begin) - begin);
    const std::size_t dash = item.find('-');
    items.emplace_back(item.substr(0, dash), dash == std::string_view::npos ? item : item.substr(dash + 1));
    begin += item.size() + 1;
  }
  return items;
}

bool is_plain_name(std::string_view name) {
  return !name.empty() &&
         std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
}

bool looks_like_links(std::string_view text) {
  return std::ranges::all_of(split_links(text), [](const Ends& ends) {
    return is_plain_name(ends.first) && is_plain_name(ends.second);
  });
}

Links parse_links(std::string_view text) {
  if (!looks_like_links(text))
    throw UsageError(fmt::format("'{}' is not a list of links such as 0-1,1-2", text));
  const std::vector<Ends> items = split_links(text);
  Links links{.names = names_in(items)};
  const auto index = [&](std::string_view name) -> std::uint32_t {
    return std::ranges::find(links.names, name) - links.names.begin();
  };
  for (const auto& [one, other] : items) {
    if (one != other)
      links.pairs.emplace_back(std::min(index(one), index(other)), std::max(index(one), index(other)));
  }
  std::ranges::sort(links.pairs);
  links.pairs.erase(std::ranges::unique(links.pairs).begin(), links.pairs.end());
  return links;
}

std::string to_text(const Links& links) {
  std::vector<std::string> items;
  items.reserve(links.pairs.size());
  for (const auto& [one, other] : links.pairs) items.push_back(links.names[one] + '-' + links.names[other]);
  std::string text = fmt::format("{}", fmt::join(items, ","));
  if (!items.empty() && names_in(split_links(text)) == links.names) return text;
  return fmt::format("{}{}{}", fmt::join(links.names, ","), items.empty() ? "" : ",", text);
}

std::vector<std::uint64_t> neighbours_in(const Links& links) {
  std::vector<std::uint64_t> neighbours(links.names.size());
  for (const auto& [one, other] : links.pairs) {
    neighbours[one] |= std::uint64_t{1} << other;
    neighbours[other] |= std::uint64_t{1} << one;
  }
  return neighbours;
}

Links links_of(const graph::Graph& graph) {
  if (graph.node_count() > Links::most_nodes) {
    throw UsageError(fmt::format(
        "the graph has {} nodes. The checker takes at most {}, and seldom finishes more than 5; try 'sim'",
        graph.node_count(), Links::most_nodes));
  }
  Links links;
  for (graph::Node node = 0; node < graph.node_count(); ++node) {
    links.names.push_back(std::to_string(node));
    for (const graph::Node peer : graph.neighbours(node)) {
      if (node < peer) links.pairs.emplace_back(node, peer);
    }
  }
  return links;
}

Links generated_links(std::string_view generator, std::uint32_t nodes) {
  const std::optional<graph::Graph> graph = graph::generate(fmt::format("{}:{}", generator, nodes), 1);
  if (!graph)
    throw UsageError(
        fmt::format("'{}' is not a generator; choose from {}", generator, graph::generator_list()));
  return links_of(*graph);
}

std::vector<Links> connected_graphs(std::uint32_t nodes) {
  ensure(nodes >= 1 && nodes <= 6, "the graphs are few enough to list");
  Links complete;
  for (std::uint32_t node = 0; node < nodes; ++node) {
    complete.names.push_back(std::to_string(node));
    for (std::uint32_t peer = node + 1; peer < nodes; ++peer) complete.pairs.emplace_back(node, peer);
  }
  std::vector<Links> graphs;
  for (std::uint32_t chosen = 0; chosen < 1U << complete.pairs.size(); ++chosen) {
    Links graph{.names = complete.names};
    std::vector<std::uint32_t> part(nodes);
    std::iota(part.begin(), part.end(), 0);
    for (std::size_t link = 0; link < complete.pairs.size(); ++link) {
      if ((chosen >> link & 1U) == 0) continue;
      const auto [one, other] = graph.pairs.emplace_back(complete.pairs[link]);
      std::ranges::replace(part, std::uint32_t{part[other]}, std::uint32_t{part[one]});
    }
    if (std::ranges::count(part, part[0]) == nodes) graphs.push_back(std::move(graph));
  }
  std::ranges::sort(graphs, {},
                    [](const Links& graph) { return std::pair(graph.pairs.size(), graph.pairs); });
  return graphs;
}

}  // namespace tacet::check
