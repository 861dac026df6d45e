#pragma once

#include <cstdint>

#include "tacet/protocol/termination/contract.hpp"
#include "tacet/protocol/termination/forest.hpp"

namespace tacet::termination {

// Dijkstra and Scholten, "Termination Detection for Diffusing Computations" (1980): every basic message is
// acknowledged, by what they call a signal. A node keeps back the acknowledgement of the message that engaged
// it until it is passive and all of its own have come, so the engaged nodes form a tree that holds all the
// work. The work is done when the root disengages. It needs the number of nodes, for a fixed tree.
//
// With several roots, as in Shavit and Francez, every node begins as the root of its own work. Here each
// begins engaged to its parent in that tree, whose collapse does the job of their closing wave. The
// verdict goes down that tree.
class DijkstraScholten : public CountsByTally<DijkstraScholten> {
 public:
  enum class Roots : std::uint8_t { one, all };

  struct Ack {
    static constexpr std::string_view kind = "ack";
    std::uint64_t count = 0;
    TACET_FIELDS(count);
  };
  using Message = std::variant<Ack, Done>;
  using Out = termination::Out<Message>;

  static std::span<const Algorithm<DijkstraScholten>> variants();

  DijkstraScholten() = default;
  DijkstraScholten(const Site& site, Roots roots);

  static bool may_start(const Site& /*site*/) { return false; }
  static void start(const Site& /*site*/, Out& /*out*/) {}
  void tally(const Site& site, NodeId peer, std::uint64_t sent, std::uint64_t received, Out& out);
  void idle(const Site& site, Out& out);
  void on(const Site& site, NodeId from, Ack ack, Out& out);
  void on(const Site& site, NodeId from, Done done, Out& out);

 private:
  Forest forest_;

  NodeId parent_ = no_node;    // no_node while disengaged. Node 0 is its own parent.
  std::uint64_t deficit_ = 0;  // The paper's D: acknowledgements still to come.

 public:
  TACET_FIELDS(parent_, deficit_);
};

}  // namespace tacet::termination
