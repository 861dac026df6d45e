#include "tacet/protocol/faulty/termination.hpp"

namespace tacet::faulty {

std::span<const Algorithm<EchoTimeUnrestrained>> EchoTimeUnrestrained::variants() {
  static constexpr Algorithm<EchoTimeUnrestrained> all[] = {
      {{"echo-time-unrestrained", "Faulty: losers restart at once, and take mutual revenge", {.links = true}},
       [](const Site&) { return EchoTimeUnrestrained(); }},
  };
  return all;
}

std::span<const Algorithm<EchoPriorityUnrestrained>> EchoPriorityUnrestrained::variants() {
  static constexpr Algorithm<EchoPriorityUnrestrained> all[] = {
      {{"echo-priority-unrestrained",
        "Faulty: any node opens a new round, which outranks every priority",
        {.links = true}},
       [](const Site&) { return EchoPriorityUnrestrained(); }},
  };
  return all;
}

std::span<const Algorithm<EchoDynamicAsPrinted>> EchoDynamicAsPrinted::variants() {
  static constexpr Algorithm<EchoDynamicAsPrinted> all[] = {
      {{"echo-dynamic-as-printed",
        "Faulty: a node that has echoed ignores a new link",
        {.links = true},
        {.new_links = true}},
       [](const Site&) { return EchoDynamicAsPrinted(); }},
  };
  return all;
}

}  // namespace tacet::faulty
