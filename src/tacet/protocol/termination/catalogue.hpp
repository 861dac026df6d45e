#pragma once

#include <vector>

#include "tacet/protocol/termination/counting_waves.hpp"
#include "tacet/protocol/termination/credit.hpp"
#include "tacet/protocol/termination/credit_apart.hpp"
#include "tacet/protocol/termination/dijkstra_scholten.hpp"
#include "tacet/protocol/termination/echo_deadlock.hpp"
#include "tacet/protocol/termination/echo_dynamic.hpp"
#include "tacet/protocol/termination/echo_elect_first.hpp"
#include "tacet/protocol/termination/echo_link_counters.hpp"
#include "tacet/protocol/termination/echo_priority.hpp"
#include "tacet/protocol/termination/echo_snapshot.hpp"
#include "tacet/protocol/termination/echo_time_variants.hpp"
#include "tacet/protocol/termination/vector_counter.hpp"

namespace tacet::termination {

// Calls visit(std::span<const Algorithm<M>>) for each machine M.
inline void for_each_machine(auto&& visit) {
  visit(EchoTime::variants());
  visit(EchoPriority::variants());
  visit(EchoLinkCounters::variants());
  visit(VectorCounter::variants());
  visit(CountingWaves::variants());
  visit(DijkstraScholten::variants());
  visit(Credit::variants());
  visit(CreditApart::variants());
  visit(EchoElectFirst::variants());
  visit(EchoDynamic::variants());
  visit(EchoSnapshot::variants());
  visit(EchoDeadlock::variants());
}

// Every variant of every machine.
inline std::vector<Info> catalogue() {
  std::vector<Info> infos;
  for_each_machine([&](auto variants) {
    for (const auto& variant : variants) infos.push_back(variant.info);
  });
  return infos;
}

}  // namespace tacet::termination
