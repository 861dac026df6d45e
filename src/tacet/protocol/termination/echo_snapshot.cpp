#include "tacet/protocol/termination/echo_snapshot.hpp"

#include "tacet/protocol/termination/echo_layer_steps.hpp"

namespace tacet::termination {

template class EchoLayer<SnapshotPiggyback>;

Stamp SnapshotPiggyback::sent(NodeId to) {
  sent_.add(to, 1);
  return recorded_;
}

void SnapshotPiggyback::received(NodeId from, Tag tag, Findings& findings) {
  record(tag, findings);
  received_.add(from, 1);
  if (tag < recorded_) {
    received_before_.add(from, 1);
    findings.in_transit = true;
  }
}

void SnapshotPiggyback::enter(const Site& /*site*/, const Wave& wave, Findings& findings) {
  record(wave.round, findings);
}

// A snapshot begins only when the last is complete, so no node ever skips one.
void SnapshotPiggyback::record(Stamp snapshot, Findings& findings) {
  if (snapshot <= recorded_) return;
  recorded_ = snapshot;
  sent_before_ = sent_;
  received_before_ = received_;
  findings.record = true;
}

bool SnapshotPiggyback::accepts(NodeId from, const Wave& wave, const Payload& payload) const {
  return (wave.round > recorded_ ? received_ : received_before_)[from] >= payload.after;
}

bool SnapshotPiggyback::conclude(const Site& /*site*/, Findings& findings) {
  findings.snapshot_complete = true;
  return true;
}

std::span<const Algorithm<EchoSnapshot>> EchoSnapshot::variants() {
  static constexpr Algorithm<EchoSnapshot> all[] = {
      {{"echo-snapshot", "echo-time that takes a consistent global snapshot with each wave", {.links = true}},
       [](const Site&) { return EchoSnapshot(); }},
  };
  return all;
}

}  // namespace tacet::termination
