#pragma once

#include <cstdint>
#include <optional>

#include "tacet/protocol/termination/contract.hpp"
#include "tacet/protocol/termination/forest.hpp"

namespace tacet::termination {

// Node 0 adds up the nodes' message counters in waves over a fixed tree or ring. One balanced sum proves
// nothing, since the nodes are read at different times: the rules differ in how they confirm it. All need the
// number of nodes, and none needs FIFO links.
class CountingWaves : public CountsByTally<CountingWaves> {
 public:
  enum class Rule : std::uint8_t {
    // Mattern, "Algorithms for Distributed Termination Detection" (1987): two waves in a row find the same
    // numbers sent and received.
    four_counter,
    // Kumar, as in sections 7 and 8 of Mattern's paper on echo: one wave finds a balance, and the next finds
    // that no node has received anything since.
    two_wave,
    // Safra, in Dijkstra's note EWD998, whose rules are cited by number: one wave finds a balance, and no
    // node that is black, having received since its last visit.
    safra,
  };
  enum class Route : std::uint8_t { tree, ring };

  struct Counters {
    std::int64_t balance = 0;    // Sent less received.
    std::uint64_t received = 0;  // Only for four_counter.
    bool black = false;          // Only for the other rules.
    TACET_FIELDS(balance, received, black);

    void add(const Counters& other);
  };

  struct Query {
    static constexpr std::string_view kind = "query";
  };
  struct Reply {
    static constexpr std::string_view kind = "reply";
    Counters sum;
    TACET_FIELDS(sum);
  };
  struct Token {
    static constexpr std::string_view kind = "token";
    Counters sum;
    TACET_FIELDS(sum);
  };
  using Message = std::variant<Query, Reply, Token, Done>;
  using Out = termination::Out<Message>;

  static std::span<const Algorithm<CountingWaves>> variants();

  CountingWaves() = default;
  CountingWaves(const Site& site, Rule rule, Route route);

  bool may_start(const Site& site) const { return site.self == 0 && !started_; }
  // Sends waves for as long as each finds a balance.
  void start(const Site& site, Out& out);
  void tally(const Site& site, NodeId peer, std::uint64_t sent, std::uint64_t received, Out& out);
  static void idle(const Site& /*site*/, Out& /*out*/) {}
  void on(const Site& site, NodeId from, Query query, Out& out);
  void on(const Site& site, NodeId from, const Reply& reply, Out& out);
  void on(const Site& site, NodeId from, const Token& token, Out& out);
  void on(const Site& site, NodeId from, Done done, Out& out);

 private:
  void begin_wave(const Site& site, Out& out);
  void pass_on(const Site& site, Out& out);
  void conclude(const Site& site, const Counters& sum, Out& out);
  bool confirms(const Counters& sum) const;

  Rule rule_ = Rule::four_counter;
  Route route_ = Route::tree;
  Forest forest_;

  Counters own_;
  Counters gathered_;
  NodeId awaited_ = 0;
  // Only node 0 uses these.
  bool started_ = false;
  std::optional<std::uint64_t> balanced_at_;  // What the last wave counted as received, if it balanced.

 public:
  TACET_FIELDS(own_, gathered_, awaited_, started_, balanced_at_);
};

}  // namespace tacet::termination
