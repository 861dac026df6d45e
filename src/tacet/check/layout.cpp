#include "tacet/check/layout.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tacet/check/state.hpp"
#include "tacet/protocol/faulty/quorums.hpp"

namespace tacet::check {

using enum Setting::Kind;

void add_network_settings(Family& family, const std::vector<Info>& algorithms) {
  const Setting settings[] = {
      {"links", text, "declared", "fifo, unordered, or what the algorithm has declared"},
      {"forever", flag, "no",
       "Renumber stamps, and lift any bound on entries or starts, to search endless runs"},
      {"stamp-gap", count, "2", "With --forever: how far apart neighbouring stamps may be"},
      {"backlog", count, "2", "What could go on for ever waits while a link holds more messages than this"},
  };
  for (const Setting& setting : settings) {
    if (std::ranges::count(family.settings, setting.name, &Setting::name) == 0)
      family.settings.push_back(setting);
  }
  for (const Info& info : algorithms)
    family.algorithms.push_back({std::string(info.name), std::string(info.summary)});
  family.reduction = "drop-ignored";
}

std::vector<Setting> message_settings() {
  return {{"quorums", text, "billiard", "The kind of quorums, as in 'tacet quorums'"},
          {"late-messages", flag, "no", "Break the bound on delay that an algorithm relies on"},
          {"queue-own-messages", flag, "no", "Let a node's messages to itself take time too"}};
}

Layout layout_for(AnyAlgorithm algorithm, Links graph, const Settings& settings) {
  const auto has = [&](std::string_view name) { return settings.find(name) != nullptr; };
  const auto is_set = [&](std::string_view name) { return has(name) && settings.flag(name); };
  const Needs needs = algorithm.info.needs;
  Layout layout{.algorithm = std::move(algorithm), .graph = std::move(graph), .fifo = needs.fifo};
  layout.size_told = needs.size_told(layout.size());
  layout.bounded_delay = needs.bounded_delay && !is_set("late-messages");
  if (is_set("queue-own-messages")) layout.own_messages = OwnMessages::queued;
  if (has("quorums")) {
    const quorum::Kind& kind = quorum::find_kind(settings.text("quorums"), faulty::quorum_kinds());
    if (needs.quorums) layout.quorums = quorum::build(kind, layout.size());
  }
  if (has("links")) {
    const std::size_t links = settings.choice("links", {"declared", "fifo", "unordered"});
    if (links != 0) layout.fifo = links == 1;
    const std::uint32_t stamp_gap = has("stamp-gap") ? settings.count("stamp-gap", 2, 16) : 0;
    if (is_set("forever")) layout.stamp_gap = stamp_gap;
    layout.backlog = settings.count("backlog", 0, 100);
    // A message that waits in a FIFO link holds others up.
    layout.drop_ignored = is_set("drop-ignored") && !layout.fifo;
  }
  if (!has("losses")) return layout;
  for (const FaultSetting& fault : fault_settings)
    layout.faults.*fault.count = settings.count(fault.name, 0, 255);
  if (layout.faults.cuts + layout.faults.partitions > 0 && layout.size() > Globals::most_cut_nodes) {
    throw UsageError(
        fmt::format("cuts and partitions are searched on at most {} nodes", Globals::most_cut_nodes));
  }
  layout.filtered = layout.faults != Faults{};
  return layout;
}

}  // namespace tacet::check
