#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tacet/base/detail/names.hpp"
#include "tacet/check/family.hpp"
#include "tacet/check/space.hpp"
#include "tacet/model/judge.hpp"

namespace tacet::check {

// The settings that every network of machines has.
struct NetworkOptions {
  bool fifo = false;
  bool forever = false;
  std::uint32_t stamp_gap = 0;
  std::uint32_t backlog = 0;
  // The reduction: deliver at once each message that its receiver would ignore. A stale message otherwise
  // doubles the states for as long as it is in flight.
  bool drop_ignored = false;

  static std::vector<Setting> settings();
  static NetworkOptions from(const Setup& setup, bool needs_fifo);
};

// Completes a family with the settings above and its algorithms. make(algorithm, setup) gives a model.
template <class Algorithm>
Family with_algorithms(Family family, std::vector<Algorithm> algorithms, auto make) {
  for (Setting& setting : NetworkOptions::settings()) family.settings.push_back(std::move(setting));
  for (const Algorithm& algorithm : algorithms) {
    family.algorithms.push_back({std::string(algorithm.info.name), std::string(algorithm.info.summary)});
  }
  family.reduction = "drop-ignored";
  family.make = [algorithms = std::move(algorithms), make](const Setup& setup) {
    return make(find_named("algorithm", setup.text("algorithm"), algorithms), setup);
  };
  return family;
}

// What the models of exclusion and of termination share: machines that send to each other over links.
class NetworkModel : public Model {
 public:
  std::string initial() const final;
  void expand(std::string_view state, Moves& moves) const final;
  std::vector<std::string> node_names() const final { return names_; }
  std::vector<std::string> events() const final { return space_.events(); }
  bool has_cycles() const final;
  bool invites_reduction() const final { return !options_.fifo && space_.has_ignored(); }
  bool confirm_reduction(const std::function<bool()>& may_go_on) const final;
  std::size_t memory() const final { return space_.memory(); }

 protected:
  // One state being expanded, and room to build the states after it.
  struct Turn {
    Moves* moves = nullptr;
    World now;
    World next;
    std::string buffer;
    std::vector<const Envelope*> dropped;
  };

  NetworkModel(std::vector<std::string> names, std::vector<std::unique_ptr<Process>> processes,
               const NetworkOptions& options);

  virtual void add_moves(Turn& turn) const = 0;

  // What the node does with the message, or null if it cannot take it in that state.
  virtual const Transition* delivery(const Local& local, const Envelope& envelope) const = 0;

  // Whether a message in flight can matter only by arriving.
  virtual bool can_only_arrive(const World& /*world*/) const { return true; }

  // Gives the next node its first state, which its process has now.
  void begin_with(const RoleBytes& role);

  // Adds the move to turn.next, or to where `transition` leads. Both return where to put the command, as
  // Moves::step() does.
  Step* commit(Turn& turn, NodeId mover, Duty duty) const {
    if (options_.drop_ignored) drop_ignored(turn, mover);
    turn.moves->add(space_.pack(turn.next, turn.buffer), duty);
    if (turn.moves->narrating()) explain_dropped(turn);
    return turn.moves->step();
  }
  Step* offer(Turn& turn, const Transition& transition, Duty duty) const {
    turn.next = turn.now;
    turn.next.apply(transition);
    Step* step = commit(turn, transition.next->node, duty);
    account(turn, transition);
    return step;
  }
  // Counts `transition` as part of the move just added.
  void account(Turn& turn, const Transition& transition) const {
    turn.moves->saw(transition.events);
    if (transition.fault.verdict != Verdict::ok || turn.moves->narrating()) explain(turn, transition);
  }

  // Under --forever, whether new work must wait for a link to drain, so that the space stays finite.
  bool backlogged(const World& world) const;

  // Records a machine's notes, and returns whether its timer is now set. For Space's `work_out` only.
  bool note_effects(const Out<wire::Bytes>& effects, bool timer, Transition& transition) const;
  // Throws unless `to` is a node. For Space's `work_out` only.
  Envelope control_envelope(NodeId from, NodeId to, wire::Bytes body) const;

  // "2 granted", "deliver 1 -> 2 reply"
  std::string about(NodeId node, std::string_view what) const;
  std::string command(std::string_view verb, NodeId node) const;
  std::string command(std::string_view verb, const Envelope& envelope) const;
  static Transfer transfer(const Envelope& envelope);

  static Finding finding(model::Fault fault, std::string_view detail);
  // The names of the nodes for which `chosen` holds, as "1, 2".
  std::string list(const World& world, bool (*chosen)(const Local&)) const;
  const Local& local_in(std::string_view state, NodeId node) const;

  NodeId size() const { return static_cast<NodeId>(names_.size()); }
  const std::string& name(NodeId node) const { return names_[node]; }
  const NetworkOptions& options() const { return options_; }
  Process& process(NodeId node) const { return *processes_[node]; }
  Space& space() const { return space_; }

 private:
  void drop_ignored(Turn& turn, NodeId mover) const;
  void explain_dropped(Turn& turn) const;
  void explain(Turn& turn, const Transition& transition) const;

  std::vector<std::string> names_;
  std::vector<std::unique_ptr<Process>> processes_;
  NetworkOptions options_;
  mutable Space space_;  // A cache, and safe for threads.
  World initial_;
};

}  // namespace tacet::check
