#pragma once

// What an agent knows of the cluster, in words and for `tacet status`. It decides nothing.

#include <map>

#include "tacet/lock/agent/links.hpp"
#include "tacet/lock/agent/log.hpp"
#include "tacet/lock/local/messages.hpp"
#include "tacet/protocol/lease/node.hpp"

namespace tacet::lock {

class Health {
 public:
  // `links` is empty on a standalone agent.
  Health(const lease::Node& node, const std::optional<Links>& links, std::string address, Log& log)
      : node_(node), links_(links), address_(std::move(address)), log_(log) {}

  // Logs what has changed since the last call.
  void review();
  // What is wrong with the disk of the agent on a link, or of this one. Empty if nothing is.
  void set_disk_trouble(std::optional<Links::Id> link, std::string trouble);
  const std::string& disk_trouble() const { return disk_trouble_; }
  void link_down(Links::Id link, const std::string& reason);

  // Such as "no majority: missing 10.0.0.2:7600 (Connection refused), ...". `silent` adds to those known to
  // be out.
  std::string explain_no_majority(lease::MemberSet silent = 0) const;
  // All but the counts that the driver keeps, and the listing.
  Status status() const;

 private:
  struct Seen {
    std::string name;
    lease::Verdict verdict = lease::Verdict::unknown;
    std::string disk_trouble;
  };

  bool can_grant() const;
  MemberStatus member_status(lease::Peer seat) const;
  std::string trouble_with(Links::Id id, const lease::Link& link) const;
  std::string phase_news() const;
  // What an operator can do about a missing majority, as a sentence to append.
  std::string advice() const;
  std::string how_to_form() const;
  void review_links();

  const lease::Node& node_;
  const std::optional<Links>& links_;
  std::string address_;
  Log& log_;

  std::map<Links::Id, Seen> seen_;
  std::string disk_trouble_;
  lease::Membership membership_;
  std::string phase_news_;
  bool could_grant_ = false;
  std::uint64_t refusals_ = 0;
};

// The holders and waiters that this agent's voter knows, and the agent's own holders if it does not know
// them.
Listing listing_of(const lease::LeasedMajority& lock);

}  // namespace tacet::lock
