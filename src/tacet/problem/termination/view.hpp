#pragma once

#include <string_view>

#include "tacet/model/trace.hpp"
#include "tacet/protocol/termination/contract.hpp"

namespace tacet::model {

// A detector's part in the latest wave. One that has no waves stays white.
template <class Machine>
termination::WaveView wave_of(const Machine& machine) {
  if constexpr (termination::ShowsWave<Machine>) return machine.wave();
  return {};
}

// A detector as a trace shows it, in Mattern's colours.
inline Trace::View termination_view(termination::WaveView wave, Variables variables, bool active,
                                    bool informed) {
  Trace::View view{.active = active, .variables = std::move(variables)};
  if (wave.initiator != no_node) view.status = Trace::Status::green;
  if (informed) view.status = Trace::Status::done;
  if (wave.engaged) view.status = Trace::Status::red;
  if (wave.parent != no_node) view.points_to = wave.parent;
  return view;
}

}  // namespace tacet::model
