#include <fmt/core.h>

#include "tacet/base/detail/names.hpp"
#include "tacet/problem/termination/rules.hpp"

namespace tacet::problem {
namespace {

using check::bit;
using check::NodeMask;

// By default the first node and one neighbour wait for each other, and the rest wait for lower neighbours,
// so that part of the network can be deadlocked while the rest works.
std::vector<std::vector<NodeId>> wait_for_graph(const std::string& text, const check::Links& links) {
  const std::vector<NodeMask> neighbours = neighbours_in(links);
  std::vector<NodeMask> awaited(neighbours.size());
  if (text == "lower") {
    for (NodeId node = 1; node < awaited.size(); ++node) awaited[node] = neighbours[node] & (bit(node) - 1);
    awaited[0] = neighbours[0] & -neighbours[0];
  } else {
    const auto index = [&](std::string_view name) -> NodeId {
      return index_of_name("node", name, links.names);
    };
    for (const auto& [waiter, peer] : check::split_links(text)) {
      if ((neighbours[index(waiter)] & bit(index(peer))) == 0) {
        throw UsageError(fmt::format("waits-for: there is no link {}-{}", waiter, peer));
      }
      awaited[index(waiter)] |= bit(index(peer));
    }
  }
  std::vector<std::vector<NodeId>> lists(awaited.size());
  std::ranges::transform(awaited, lists.begin(), check::members);
  return lists;
}

std::unique_ptr<check::Model> make_model(AnyAlgorithm algorithm, const Settings& settings) {
  check::Links links = check::parse_links(settings.text("graph"));
  TerminationRules::Bounds bounds{.starts = settings.count("starts", 0, 255),
                                  .basic = settings.count("basic", 0, 255),
                                  .faults = settings.count("faults", 0, 255),
                                  .founders = static_cast<NodeId>(links.names.size()),
                                  .bypass = settings.flag("bypass")};
  const std::uint32_t newcomers = settings.count("newcomers", 0, check::most_nodes - bounds.founders);
  if (newcomers > 0 && !algorithm.info.tolerates.new_links) {
    throw UsageError(fmt::format("{} takes no new nodes", algorithm.info.name));
  }
  for (std::uint32_t i = 1; i <= newcomers; ++i) links.names.push_back(fmt::format("new.{}", i));

  const auto waits_for = wait_for_graph(settings.text("waits-for"), links);
  if (algorithm.type->traits.as<termination::Contract::Traits>().waits_for) {
    if (waits_for.size() > TerminationRules::most_waiting_nodes) {
      throw UsageError(
          fmt::format("a wait-for graph may have at most {} nodes", TerminationRules::most_waiting_nodes));
    }
    bounds.waits_for = waits_for;
    algorithm.make = [make = algorithm.make, waits_for](const Site& site) {
      AnyMachine machine = make(site);
      AnyOut out;
      machine.step(
          site, Event::given(termination::Contract::Input(termination::WaitFor{waits_for[site.self]})), out);
      return machine;
    };
  }
  check::Layout layout = layout_for(std::move(algorithm), std::move(links), settings);
  layout.size_told = layout.algorithm.info.needs.size_told(bounds.founders);
  auto rules = std::make_unique<TerminationRules>(layout, std::move(bounds));
  return make_network(std::move(layout), std::move(rules));
}

}  // namespace

check::Family termination_family(std::vector<AnyAlgorithm> algorithms) {
  using enum Setting::Kind;
  check::Family family{
      .name = "termination",
      .summary = "Search every schedule of a termination detector",
      .settings = {
          {"graph", graph, "0-1,0-2,1-2", "A file, a generator, or links such as 0-1,1-2", true},
          {"starts", count, "1", "How many times each node may start a wave", true, "forever"},
          {"basic", count, "1", "How many basic messages may be sent in all", true},
          {"faults", count, "1",
           "How many faults and changes in all, of the kinds that the algorithm tolerates"},
          {"newcomers", count, "0", "How many more nodes may join, each as one of those changes"},
          {"waits-for", text, "lower", "For deadlock detection: links a-b along which a waits for b"},
          {"bypass", flag, "no", "Let basic messages pass between nodes that have no link"}}};
  check::add_network_settings(family, infos_of(algorithms));
  family.make = [algorithms = std::move(algorithms)](const Settings& settings) {
    return make_model(find_named("algorithm", settings.text("algorithm"), algorithms), settings);
  };
  return family;
}

}  // namespace tacet::problem
