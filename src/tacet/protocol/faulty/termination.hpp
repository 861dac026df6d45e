#pragma once

#include "tacet/protocol/faulty/echo_as_printed.hpp"
#include "tacet/protocol/termination/catalogue.hpp"

namespace tacet::faulty {

// Each of these is a sound machine with one safeguard taken away.

// No restart rule: an initiator may take revenge as soon as it is disengaged (section 5).
class EchoTimeUnrestrained : public termination::EchoTime {
 public:
  EchoTimeUnrestrained() : EchoTime({.always_flood = true}) {}
  static std::span<const Algorithm<EchoTimeUnrestrained>> variants();

  using EchoTime::on;
  void on(const Site& site, NodeId from, const termination::Query& query, Out& out) {
    EchoTime::on(site, from, query, out);
    restrained_ = false;
  }
};

// A node does not leave the next round to a higher one.
class EchoPriorityUnrestrained : public termination::EchoPriority {
 public:
  static std::span<const Algorithm<EchoPriorityUnrestrained>> variants();

  bool may_start(const Site& /*site*/) const { return at_rest(); }
};

// As in section 7, a node that has echoed does nothing about a new link.
class EchoDynamicAsPrinted : public termination::EchoDynamic {
 public:
  static std::span<const Algorithm<EchoDynamicAsPrinted>> variants();

  void link_up(const Site& site, NodeId peer, Out& out) {
    if (stopped() || wave().engaged) EchoDynamic::link_up(site, peer, out);
  }
};

// As termination::for_each_machine, for the known-faulty algorithms.
inline void for_each_detector(auto&& visit) {
  visit(termination::EchoTimeAsPrinted::variants());
  visit(termination::EchoPriorityAsPrinted::variants());
  visit(EchoTimeUnrestrained::variants());
  visit(EchoPriorityUnrestrained::variants());
  visit(EchoDynamicAsPrinted::variants());
}

}  // namespace tacet::faulty
