#include "tacet/protocol/faulty/termination.hpp"

namespace tacet::faulty {

using termination::Algorithm;
using termination::EchoDynamic;
using termination::EchoPriority;
using termination::EchoTime;
using termination::Site;

std::span<const Algorithm<EchoTime>> echo_time_unrestrained() {
  static constexpr Algorithm<EchoTime> all[] = {
      {{"echo-time-unrestrained", "Faulty: losers restart at once, and take mutual revenge", {.links = true}},
       [](const Site&) { return EchoTime({.restart = EchoTime::Restart::at_once}); }},
  };
  return all;
}

std::span<const Algorithm<EchoPriority>> echo_priority_unrestrained() {
  static constexpr Algorithm<EchoPriority> all[] = {
      {{"echo-priority-unrestrained",
        "Faulty: any node opens a new round, which outranks every priority",
        {.links = true}},
       [](const Site&) { return EchoPriority({.defer_to_higher_nodes = false}); }},
  };
  return all;
}

std::span<const Algorithm<EchoDynamic>> echo_dynamic_as_printed() {
  static constexpr Algorithm<EchoDynamic> all[] = {
      {{"echo-dynamic-as-printed",
        "Faulty: a node that has echoed ignores a new link",
        {.links = true},
        {.new_links = true}},
       [](const Site&) { return EchoDynamic({.restart_on_late_link = false}); }},
  };
  return all;
}

}  // namespace tacet::faulty
