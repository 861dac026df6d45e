
#include "tacet/base/detail/names.hpp"
#include "tacet/check/termination.hpp"
#include "tacet/protocol/faulty/termination.hpp"
#include "tacet/protocol/termination/any_machine.hpp"

namespace tacet::check {

std::vector<TerminationAlgorithm> termination_algorithms() {
  std::vector<TerminationAlgorithm> all;
  faulty::for_each_termination_machine([&](auto variants) { add_algorithms(all, variants); });
  const std::string_view chosen = termination::find_runnable("auto").info.name;
  TerminationAlgorithm automatic = find_named("algorithm", chosen, all);
  automatic.info.name = "auto";
  automatic.info.summary = "the one that a program gets by default";
  all.push_back(std::move(automatic));
  return all;
}

}  // namespace tacet::check
