#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "tacet/protocol/termination/credit.hpp"

namespace tacet::termination {

// Our own form of credit.hpp, for basic messages that cannot carry a field. It needs the number of nodes. On
// going passive, a node sends each destination one share for all that it sent there, and the receiver takes
// the share once that many have arrived.
//
// A node that woke before its share came owes its own shares until then. Follow such debts back to the
// earliest: that node has credit, or a share is on its way to it. So credit is out while any work remains.
class CreditApart : public CountsByTally<CreditApart> {
 public:
  struct Share {
    static constexpr std::string_view kind = "share";
    std::uint64_t messages = 0;
    Credit::Tag credit;
    TACET_FIELDS(messages, credit);
  };
  using Message = std::variant<Share, Credit::Return, Done>;
  using Out = termination::Out<Message>;

  static std::span<const Algorithm<CreditApart>> variants();

  CreditApart() = default;
  explicit CreditApart(const Site& site) : credit_(site) {}

  static bool may_start(const Site& /*site*/) { return false; }
  static void start(const Site& /*site*/, Out& /*out*/) {}
  void tally(const Site& site, NodeId peer, std::uint64_t sent, std::uint64_t received, Out& out);
  void idle(const Site& site, Out& out);
  void on(const Site& site, NodeId from, const Share& share, Out& out);
  void on(const Site& site, NodeId from, const Credit::Return& returned, Out& out);
  void on(const Site& site, NodeId from, Done done, Out& out);

 private:
  void take_due_shares(const Site& site, Credit::Out& out);

  Credit credit_;
  std::map<NodeId, std::uint64_t> owed_;       // Messages sent, that no share covers yet.
  std::map<NodeId, std::uint64_t> uncovered_;  // Messages received, likewise.
  std::vector<std::pair<NodeId, Share>> early_;

 public:
  TACET_FIELDS(credit_, owed_, uncovered_, early_);
};

}  // namespace tacet::termination
