#pragma once

#include "tacet/protocol/termination/echo_link_counters.hpp"

namespace tacet::termination {

// A consistent global snapshot with each wave, on links that need not keep order (Mattern's section 9
// suggests it). Snapshots are numbered by the waves' rounds, so rival initiators share one. A basic message
// is tagged with its sender's last snapshot: one from the future makes its receiver record first, and one
// from the past was in transit. Link counters hold the wave back until all of those have arrived.
class SnapshotPiggyback : public PlainPiggyback {
 public:
  using Tag = Stamp;
  using Payload = LinkCounterPiggyback::Payload;

  Tag sent(NodeId to);
  void received(NodeId from, Tag tag, Findings& findings);
  void enter(const Site& site, const Wave& wave, Findings& findings);
  Payload query_payload(NodeId to) const { return {sent_before_[to]}; }
  Payload echo_payload(const Site& /*site*/, NodeId to) const { return query_payload(to); }
  bool accepts(NodeId from, const Wave& wave, const Payload& payload) const;
  static bool conclude(const Site& site, Findings& findings);

 private:
  void record(Stamp snapshot, Findings& findings);

  Stamp recorded_;
  LinkCounts sent_;
  LinkCounts received_;
  // The part of each that the sender sent before it recorded the snapshot `recorded_`.
  LinkCounts sent_before_;
  LinkCounts received_before_;

 public:
  TACET_FIELDS(recorded_, sent_, received_, sent_before_, received_before_);
};

extern template class EchoLayer<SnapshotPiggyback>;

class EchoSnapshot : public EchoLayer<SnapshotPiggyback> {
 public:
  static constexpr bool takes_snapshots = true;
  static std::span<const Algorithm<EchoSnapshot>> variants();
};

}  // namespace tacet::termination
