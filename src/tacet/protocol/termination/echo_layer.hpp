#pragma once

#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "tacet/base/detail/describe.hpp"
#include "tacet/protocol/termination/echo_time.hpp"

namespace tacet::termination {

// A query or an echo, with what a rider adds to it.
template <class Body, class Note>
struct Noted {
  static constexpr std::string_view kind = Body::kind;
  Body body;
  Note note;
  TACET_FIELDS(body, note);

  friend std::string to_text(const Noted& message) {
    return describe(message.body) + " " + join_variables(variables_of(message.note));
  }
};

// Flooded in place of a verdict, by a wave that reached too few nodes.
struct CutOff {
  static constexpr std::string_view kind = "cut-off";
  static constexpr bool announcement = true;
  NodeId reached = 0;
  TACET_FIELDS(reached);
};

// What a rider does unless it says otherwise: nothing.
struct PlainRider {
  using Tag = NoTag;

  // This node has joined a wave, and has not yet passed it on.
  void enter(const Site& /*site*/, const Wave& /*wave*/, Findings& /*findings*/) {}
  // Whether a control message may be accepted yet. If not, it waits in the node.
  bool accepts(NodeId /*from*/, const Wave& /*wave*/, const auto& /*note*/) const { return true; }
  // A child's echo has arrived.
  void absorb(const auto& /*note*/) {}
  // This node's wave has won. Returns whether its count may be trusted.
  bool conclude(const Site& /*site*/, Findings& /*findings*/) { return true; }
  void idle() {}
};

// EchoTime with a passenger on its waves. The variants of sections 7 and 9 are riders: each has the hooks of
// PlainRider, sent(to), received(from, tag, findings), and query_note(to) and echo_note(site, to), which
// make its `Note`.
template <class Rider>
class EchoLayer {
 public:
  using NotedQuery = Noted<Query, typename Rider::Note>;
  using NotedEcho = Noted<EchoTime::Echo, typename Rider::Note>;
  using Message = std::variant<NotedQuery, NotedEcho, Done, EchoTime::Ask, CutOff>;
  using Tag = typename Rider::Tag;
  using Out = termination::Out<Message>;

  explicit EchoLayer(EchoTime::Restart restart = EchoTime::Restart::eliminate)
      : waves_({.restart = restart, .supervised = true}) {}

  bool may_start(const Site& site) const { return !stopped() && waves_.may_start(site); }
  void start(const Site& site, Out& out);

  void on(const Site& site, NodeId from, const NotedQuery& query, Out& out);
  void on(const Site& site, NodeId from, const NotedEcho& echo, Out& out);
  void on(const Site& site, NodeId from, const Done& done, Out& out);
  void on(const Site& site, NodeId from, const EchoTime::Ask& ask, Out& out);
  void on(const Site& site, NodeId from, const CutOff& cut_off, Out& out);

  Tag sent(const Site& site, NodeId to, Out& out);
  void received(const Site& site, NodeId from, Tag tag, Out& out);
  void idle(const Site& site, Out& out);

  WaveView wave() const;

 protected:
  // Runs one step of the waves, and passes on its effects with the rider's notes added.
  void step(const Site& site, Out& out, auto&& action) {
    if (stopped()) return;
    const Wave before = waves_.clock();
    EchoTime::Out inner;
    action(inner);
    relay(site, before, inner, out);
  }

  // This node has its answer, and takes no further part.
  bool stopped() const { return waves_.informed() || cut_off_; }

  EchoTime waves_;
  Rider rider_;
  std::optional<CutOff> cut_off_;

 private:
  void relay(const Site& site, Wave before, EchoTime::Out& inner, Out& out);
  void forward(const Site& site, NodeId to, const EchoTime::Message& message, Out& out);

  std::vector<std::pair<NodeId, NotedQuery>> held_queries_;
  std::vector<std::pair<NodeId, NotedEcho>> held_echoes_;

 public:
  TACET_FIELDS(waves_, rider_, held_queries_, held_echoes_, cut_off_);
};

}  // namespace tacet::termination
