#pragma once

// A detector that follows links speaks only for the peers that it can reach. The roll call makes sure that
// those are all. Each peer that has stopped floods a report, which names every peer that it ever had a link
// to. The verdict stands once everyone named has reported, or has left in good order.

#include <map>
#include <set>
#include <string>
#include <vector>

#include "tacet/machine/machine.hpp"

namespace tacet::peer {

// One life of a peer. A process that restarts has lost its work, and cannot answer for the last one.
struct Identity {
  NodeId id = 0;
  std::uint64_t incarnation = 0;
  TACET_FIELDS(id, incarnation);

  auto operator<=>(const Identity&) const = default;
  friend std::string to_text(const Identity& identity) { return std::to_string(identity.id); }
};

// Whom a peer answers for. One that leaves hands this to its neighbours.
struct Acquaintances {
  std::set<Identity> known;
  std::set<Identity> departed;
  TACET_FIELDS(known, departed);

  void add(const Acquaintances& other);
};

// A peer that has stopped gains no link, and reports again for each one that it loses.
struct Report {
  static constexpr std::string_view kind = "report";
  Identity from;
  std::vector<Identity> links;
  Acquaintances acquaintances;
  // Of its last wave; and the neighbour that told it to stop, unless it found that out itself.
  NodeId initiator = no_node;
  NodeId parent = no_node;
  NodeId informant = no_node;
  TACET_FIELDS(from, links, acquaintances, initiator, parent, informant);
};

// Ends the computation on every peer that it reaches, with no verdict.
struct Failure {
  static constexpr std::string_view kind = "failure";
  std::string reason;
  // For a partition: how many peers are on this side, and those of the others that it knows of.
  NodeId reached = 0;
  std::vector<NodeId> missing{};
  TACET_FIELDS(reason, reached, missing);
};

class RollCall {
 public:
  // Returns whether it is news.
  bool add(const Report& report);
  const std::map<Identity, Report>& reports() const { return reports_; }

  struct Pending {};
  struct AllPresent {};
  std::variant<Pending, AllPresent, Failure> result(Identity self) const;

  // Each peer's parent, or no_node at the root, once nobody is missing. It is the winning wave's tree, unless
  // a later wave has overwritten part of that. Then it is the tree down which the winner's verdict spread.
  std::map<NodeId, NodeId> tree() const;

 private:
  std::map<Identity, Report> reports_;

 public:
  TACET_FIELDS(reports_);
};

}  // namespace tacet::peer
