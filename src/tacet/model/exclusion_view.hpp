#pragma once

#include "tacet/model/trace.hpp"

namespace tacet::model {

// A mutual exclusion machine as a trace shows it. The driver adds the status.
template <class Machine>
Trace::View exclusion_view(const Machine& machine) {
  Trace::View view{.status = Trace::Status::idle, .variables = variables_of(machine)};
  if constexpr (requires { machine.vote(); }) view.points_to = machine.vote();
  if constexpr (requires { machine.queue(); }) view.queue = machine.queue();
  return view;
}

}  // namespace tacet::model
