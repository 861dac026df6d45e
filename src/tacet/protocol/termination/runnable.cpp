#include "tacet/protocol/termination/runnable.hpp"

#include <algorithm>

#include "tacet/protocol/catalogue.hpp"
#include "tacet/protocol/termination/contract.hpp"

namespace tacet::termination {
namespace {

const AnyAlgorithm* runnable_form(const AnyAlgorithm& detector, const std::vector<AnyAlgorithm>& all) {
  if (need_beyond_programs(detector).empty()) return &detector;
  const std::string apart = std::string(detector.info.name) + "-apart";
  const auto found = std::ranges::find(all, apart, [](const AnyAlgorithm& other) { return other.info.name; });
  return found != all.end() && need_beyond_programs(*found).empty() ? &*found : nullptr;
}

}  // namespace

std::string_view need_beyond_programs(const AnyAlgorithm& detector) {
  const Needs& needs = detector.info.needs;
  const auto& traits = detector.type->traits.as<Contract::Traits>();
  if (needs.synchronous) return "synchronous messages";
  if (needs.single_source) return "all work to begin on one rank";
  // A program sends its own messages by its own route, so a control message can overtake them.
  if (needs.fifo) return "its control messages to keep in order with the program's own";
  if (traits.tagged) return "a tag in each of the program's messages";
  if (traits.waits_for) return "to be told which ranks each one waits for";
  if (traits.takes_snapshots) return "the program to record its state";
  if (needs.bounded_delay) return "a bound on the delay of messages";
  if (needs.quorums) return "quorums";
  if (needs.clock) return "to read a clock";
  if (detector.type->handlers.stored) return "a disk";
  return {};
}

std::vector<AnyAlgorithm> runnable_algorithms() {
  std::vector<AnyAlgorithm> all = algorithms_for(Contract::name);
  std::erase_if(all, [](const AnyAlgorithm& detector) { return !need_beyond_programs(detector).empty(); });
  return all;
}

AnyAlgorithm find_runnable(std::string_view name) {
  if (name == "auto") name = default_detector;
  const std::vector<AnyAlgorithm> all = algorithms_for(Contract::name);
  for (const AnyAlgorithm& detector : all) {
    if (detector.info.name != name) continue;
    if (const AnyAlgorithm* form = runnable_form(detector, all)) return *form;
    throw UsageError(std::string(name)
                         .append(" cannot watch a real program: it needs ")
                         .append(need_beyond_programs(detector)));
  }
  std::vector<std::string> names{"auto"};
  for (const AnyAlgorithm& detector : all) {
    if (runnable_form(detector, all) != nullptr) names.emplace_back(detector.info.name);
  }
  names.emplace_back("or one of your own after tacet::register_algorithms");
  throw_unknown_name("detector", name, names);
}

}  // namespace tacet::termination
