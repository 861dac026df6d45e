#include "tacet/check/termination.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tacet/base/detail/names.hpp"
#include "tacet/base/error.hpp"
#include "tacet/check/termination_model.hpp"

namespace tacet::check {
namespace {

using Rules = TerminationModel::Rules;

std::vector<NodeMask> neighbours_in(const Links& links) {
  std::vector<NodeMask> neighbours(links.names.size());
  for (const auto& [one, other] : links.pairs) {
    neighbours[one] |= bit(other);
    neighbours[other] |= bit(one);
  }
  return neighbours;
}

// By default the first node and one neighbour wait for each other, and the rest wait for lower neighbours,
// so that part of the network can be deadlocked while the rest works.
std::vector<std::vector<NodeId>> wait_for_graph(const std::string& text, const Links& links,
                                                const std::vector<NodeMask>& neighbours) {
  std::vector<NodeMask> awaited(neighbours.size());
  if (text == "lower") {
    for (NodeId node = 1; node < awaited.size(); ++node) awaited[node] = neighbours[node] & (bit(node) - 1);
    awaited[0] = neighbours[0] & -neighbours[0];
  } else {
    const auto index = [&](std::string_view name) -> NodeId {
      return index_of_name("node", name, links.names);
    };
    for (const auto& [waiter, peer] : split_links(text)) {
      if ((neighbours[index(waiter)] & bit(index(peer))) == 0) {
        throw UsageError(fmt::format("waits-for: there is no link {}-{}", waiter, peer));
      }
      awaited[index(waiter)] |= bit(index(peer));
    }
  }
  std::vector<std::vector<NodeId>> lists(awaited.size());
  std::ranges::transform(awaited, lists.begin(), members);
  return lists;
}

std::unique_ptr<Model> make_termination_model(const TerminationAlgorithm& algorithm, const Setup& setup) {
  Links links = parse_links(setup.text("graph"));
  Rules rules{.info = algorithm.info,
              .starts = setup.count("starts", 0, 255),
              .basic = setup.count("basic", 0, 255),
              .faults = setup.count("faults", 0, 255),
              .founders = static_cast<NodeId>(links.names.size()),
              .bypass = setup.flag("bypass")};
  const std::uint32_t newcomers = setup.count("newcomers", 0, Links::most_nodes - rules.founders);
  if (newcomers > 0 && !algorithm.info.tolerates.new_links) {
    throw UsageError(fmt::format("{} takes no new nodes", algorithm.info.name));
  }
  for (std::uint32_t i = 1; i <= newcomers; ++i) links.names.push_back(fmt::format("new.{}", i));
  rules.neighbours = neighbours_in(links);

  auto waits_for = wait_for_graph(setup.text("waits-for"), links, rules.neighbours);
  std::vector<std::unique_ptr<Process>> processes;
  bool waits = false;
  for (NodeId node = 0; node < links.names.size(); ++node) {
    auto process = algorithm.make(rules.site(node, members(rules.neighbours[node])));
    waits = process->wait_for(waits_for[node]);
    processes.push_back(std::move(process));
  }
  if (waits) rules.waits_for = std::move(waits_for);
  if (rules.waits_for.size() > TerminationModel::most_waiting_nodes) {
    throw UsageError(
        fmt::format("a wait-for graph may have at most {} nodes", TerminationModel::most_waiting_nodes));
  }
  return std::make_unique<TerminationModel>(std::move(links), std::move(processes), std::move(rules),
                                            NetworkOptions::from(setup, algorithm.info.needs.fifo));
}

}  // namespace

std::vector<NodeId> members(NodeMask mask) {
  std::vector<NodeId> nodes;
  for (; mask != 0; mask &= mask - 1) nodes.push_back(std::countr_zero(mask));
  return nodes;
}

termination::Site Rules::site(NodeId node, const std::vector<NodeId>& neighbours) const {
  return {.self = node,
          .size = info.needs.size ? founders : 0,
          .neighbours = info.needs.links ? std::span(neighbours) : std::span<const NodeId>()};
}

TerminationModel::TerminationModel(Links links, std::vector<std::unique_ptr<Process>> processes, Rules rules,
                                   const NetworkOptions& options)
    : NetworkModel(std::move(links.names), std::move(processes), options),
      rules_(std::move(rules)),
      links_(std::move(links.pairs)),
      may_wake_(size(), rules_.waits_for.empty() ? ~NodeMask{0} : 0),
      verdict_event_(space().event("verdict")) {
  space().event("basic");
  for (NodeId node = 0; node < rules_.waits_for.size(); ++node) {
    for (const NodeId awaited : rules_.waits_for[node]) may_wake_[awaited] |= bit(node);
  }
  for (NodeId node = 0; node < size(); ++node) {
    const bool works = node < rules_.founders && (node == 0 || !rules_.info.needs.single_source);
    begin_with(bytes_of(
        Role{.neighbours = rules_.neighbours[node], .phase = works ? Phase::active : Phase::without_work}));
  }
  World world;
  space().unpack(initial(), world);
  if (std::cmp_less(std::popcount(component(world, 0)), rules_.founders))
    throw UsageError("the graph is not connected");
}

std::string TerminationModel::starved(unsigned /*goal*/) const {
  return "the work is done and every message arrives, but the detector runs for ever";
}

model::Trace::View TerminationModel::view(std::string_view state, std::uint32_t node) const {
  const Local& local = local_in(state, node);
  model::Trace::View view;
  space().inspect(local, [&] {
    view = model::termination_view(machine(node).wave(), machine(node).view().variables,
                                   role(local).phase == Phase::active, role(local).answer == Answer::verdict);
  });
  if (role(local).phase == Phase::gone) view.status = model::Trace::Status::down;
  return view;
}

Family termination_family(std::vector<TerminationAlgorithm> algorithms) {
  using enum Setting::Kind;
  Family family{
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
  return with_algorithms(std::move(family), std::move(algorithms), make_termination_model);
}

}  // namespace tacet::check
