#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "tacet/protocol/termination/contract.hpp"
#include "tacet/protocol/termination/forest.hpp"

namespace tacet::termination {

// Mattern, "Global Quiescence Detection Based on Credit Distribution and Recovery" (1989). Every node begins
// with a credit of 1, each basic message takes half of its sender's, and a passive node returns all that it
// has to node 0. The work is done when node 0 has it all. Shares are powers of two, kept as exponents, so
// credit neither rounds nor runs out. It needs the number of nodes, and a field in each basic message.
class Credit {
 public:
  // A share of 1 / 2^halvings.
  struct Tag {
    std::uint64_t halvings = 0;
    TACET_FIELDS(halvings);
  };
  struct Return {
    static constexpr std::string_view kind = "return";
    std::vector<std::uint64_t> shares;
    TACET_FIELDS(shares);
  };
  using Message = std::variant<Return, Done>;
  using Out = termination::Out<Message>;

  static std::span<const Algorithm<Credit>> variants();

  Credit() = default;
  explicit Credit(const Site& site);

  static bool may_start(const Site& /*site*/) { return false; }
  static void start(const Site& /*site*/, Out& /*out*/) {}
  Tag sent(const Site& site, NodeId to, Out& out);
  void received(const Site& site, NodeId from, Tag tag, Out& out);
  void idle(const Site& site, Out& out);
  void on(const Site& site, NodeId from, const Return& returned, Out& out);
  void on(const Site& site, NodeId from, Done done, Out& out);

  bool has_credit() const { return !shares_.empty(); }

 private:
  void recover(std::uint64_t halvings);

  Forest forest_;

  std::vector<std::uint64_t> shares_{0};
  // What node 0 still lacks, in binary: the whole part, and the places of the fraction's ones. There are
  // never more of those than there are shares outstanding.
  NodeId missing_whole_ = 0;
  std::set<std::uint64_t> missing_places_;

 public:
  TACET_FIELDS(shares_, missing_whole_, missing_places_);
};

}  // namespace tacet::termination
