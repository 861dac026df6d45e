#pragma once

#include "tacet/protocol/faulty/echo_as_printed.hpp"
#include "tacet/protocol/termination/catalogue.hpp"

namespace tacet::faulty {

std::span<const termination::Algorithm<termination::EchoTime>> echo_time_unrestrained();
std::span<const termination::Algorithm<termination::EchoPriority>> echo_priority_unrestrained();
std::span<const termination::Algorithm<termination::EchoDynamic>> echo_dynamic_as_printed();

// Every machine in termination's catalogue, and then the known-faulty algorithms.
inline void for_each_termination_machine(auto&& visit) {
  termination::for_each_machine(visit);
  termination::for_each_model_machine(visit);
  visit(termination::EchoTimeAsPrinted::variants());
  visit(termination::EchoPriorityAsPrinted::variants());
  visit(echo_time_unrestrained());
  visit(echo_priority_unrestrained());
  visit(echo_dynamic_as_printed());
}

}  // namespace tacet::faulty
