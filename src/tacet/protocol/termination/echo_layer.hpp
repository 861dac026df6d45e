#pragma once

#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "tacet/base/detail/describe.hpp"
#include "tacet/protocol/termination/echo_time_variants.hpp"

namespace tacet::termination {

// A query or an echo, with what a piggyback adds to it.
template <class Body, class Payload>
struct Carrier {
  static constexpr std::string_view kind = Body::kind;
  Body body;
  Payload payload;
  TACET_FIELDS(body, payload);

  friend std::string to_text(const Carrier& message) {
    return describe(message.body) + " " + join_variables(variables_of(message.payload));
  }
};

// Flooded in place of a verdict, by a wave that reached too few nodes.
struct CutOff {
  static constexpr std::string_view kind = "cut-off";
  static constexpr bool announcement = true;
  NodeId reached = 0;
  TACET_FIELDS(reached);
};

// What a piggyback does unless it says otherwise: nothing.
struct PlainPiggyback {
  using Tag = NoTag;

  // This node has joined a wave, and has not yet passed it on.
  void enter(const Site& /*site*/, const Wave& /*wave*/, Findings& /*findings*/) {}
  // Whether a control message may be accepted yet. If not, it waits in the node.
  bool accepts(NodeId /*from*/, const Wave& /*wave*/, const auto& /*payload*/) const { return true; }
  // A child's echo has arrived.
  void absorb(const auto& /*payload*/) {}
  // This node's wave has won. Returns whether its count may be trusted.
  bool conclude(const Site& /*site*/, Findings& /*findings*/) { return true; }
  void idle() {}
};

// EchoTime with more data on its queries and echoes. Each variant of sections 7 and 9 is such a piggyback: it
// has the hooks of PlainPiggyback, sent(to), received(from, tag, findings), and query_payload(to) and
// echo_payload(site, to), which make its `Payload`.
template <class Piggyback>
class EchoLayer {
 public:
  using CarrierQuery = Carrier<Query, typename Piggyback::Payload>;
  using CarrierEcho = Carrier<EchoTime::Echo, typename Piggyback::Payload>;
  using Message = std::variant<CarrierQuery, CarrierEcho, Done, EchoTime::Ask, CutOff>;
  using Tag = typename Piggyback::Tag;
  using Out = termination::Out<Message>;

  explicit EchoLayer(EchoTime::Restart restart = EchoTime::Restart::eliminate)
      : waves_({.restart = restart, .always_flood = true}) {}

  bool may_start(const Site& site) const { return !stopped() && waves_.may_start(site); }
  void start(const Site& site, Out& out);

  void on(const Site& site, NodeId from, const CarrierQuery& query, Out& out);
  void on(const Site& site, NodeId from, const CarrierEcho& echo, Out& out);
  void on(const Site& site, NodeId from, const Done& done, Out& out);
  void on(const Site& site, NodeId from, const EchoTime::Ask& ask, Out& out);
  void on(const Site& site, NodeId from, const CutOff& cut_off, Out& out);

  Tag sent(const Site& site, NodeId to, Out& out);
  void received(const Site& site, NodeId from, Tag tag, Out& out);
  void idle(const Site& site, Out& out);

  WaveView wave() const;

 protected:
  // Runs one step of the waves, and passes on its effects with the payloads added.
  template <class Action>
  void step(const Site& site, Out& out, Action action) {
    if (stopped()) return;
    const Wave before = waves_.clock();
    EchoTime::Out inner;
    auto outcome = EchoTime::Outcome::none;
    if constexpr (std::is_void_v<decltype(action(inner))>) {
      action(inner);
    } else {
      outcome = action(inner);
    }
    relay(site, before, inner, out);
    if (EchoTime::won(outcome)) conclude(site, outcome, out);
  }

  // This node has its answer, and takes no further part.
  bool stopped() const { return waves_.informed() || cut_off_; }

  EchoTime waves_;
  Piggyback piggyback_;
  std::optional<CutOff> cut_off_;

 private:
  void relay(const Site& site, Wave before, EchoTime::Out& inner, Out& out);
  void conclude(const Site& site, EchoTime::Outcome outcome, Out& out);
  void forward(const Site& site, NodeId to, const EchoTime::Message& message, Out& out);

  std::vector<std::pair<NodeId, CarrierQuery>> held_queries_;
  std::vector<std::pair<NodeId, CarrierEcho>> held_echoes_;

 public:
  TACET_FIELDS(waves_, piggyback_, held_queries_, held_echoes_, cut_off_);
};

}  // namespace tacet::termination
