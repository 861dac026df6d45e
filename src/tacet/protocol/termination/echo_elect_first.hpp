#pragma once

#include "tacet/protocol/termination/echo_time_variants.hpp"
#include "tacet/protocol/termination/election.hpp"

namespace tacet::termination {

// The alternative to collisions in Mattern's section 7: a separate election, which needs FIFO links, picks
// the only node that ever begins a wave. That may be any node, so initiators ask it for further tests.
class EchoElectFirst {
 public:
  using Message = std::variant<Query, EchoTime::Echo, Done, EchoTime::Ask, Election::Connect,
                               Election::Initiate, Election::Test, Election::Accept, Election::Reject,
                               Election::Report, Election::ChangeRoot>;
  using Tag = NoTag;
  using Out = termination::Out<Message>;

  static std::span<const Algorithm<EchoElectFirst>> variants();

  bool may_start(const Site& site) const;
  void start(const Site& site, Out& out);

  template <class Kind>
  void on(const Site& site, NodeId from, const Kind& message, Out& out) {
    if constexpr (std::is_constructible_v<Election::Message, Kind>) {
      on_election(site, from, message, out);
    } else {
      on_wave(site, from, message, out);
    }
  }

  Tag sent(const Site& /*site*/, NodeId /*to*/, Out& /*out*/) {
    waves_.count(1, 0);
    return {};
  }
  void received(const Site& /*site*/, NodeId /*from*/, Tag /*tag*/, Out& /*out*/) { waves_.count(0, 1); }
  void idle(const Site& /*site*/, Out& /*out*/) {}

  WaveView wave() const { return waves_.wave(); }

 private:
  void on_election(const Site& site, NodeId from, const Election::Message& message, Out& out);
  void on_wave(const Site& site, NodeId from, const EchoTime::Message& message, Out& out);
  void follow(const Site& site, const Election::Out& step, Out& out);

  Election election_;
  EchoTime waves_{{.restart = EchoTime::Restart::ask}};

 public:
  TACET_FIELDS(election_, waves_);
};

}  // namespace tacet::termination
