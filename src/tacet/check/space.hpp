#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <stdexcept>
#include <unordered_map>

#include "tacet/check/memo.hpp"
#include "tacet/check/rules.hpp"

namespace tacet::check {

// A step that is no fault, but that takes the run beyond what can be searched. The verdict is `incomplete`.
struct Unsearchable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// What is done to one node: an event for its machine, or else an edit by the world.
struct Action {
  Event event{};
  // The name of its handler, if the event does not show that.
  std::string_view name{};
  const Envelope* consumed = nullptr;
  Ticks time = 0;
  bool rationed = false;
  std::function<void(AnyMachine&, Surroundings&, Transition&)> edit{};
};

// The states of a network of real machines. Millions of global states are made of a few thousand local ones,
// so Space numbers each local state and each message, and remembers what each machine did. The search then
// handles a few small numbers, and the machines themselves run rarely, one at a time.
class Space {
 public:
  // Fairness classes below this are not for deliveries.
  static constexpr FairnessClass first_delivery_class = 1U << 16U;
  static constexpr unsigned action_bits = 34;

  Space(Layout layout, std::unique_ptr<Rules> rules);

  const Layout& layout() const { return layout_; }
  const Rules& rules() const { return *rules_; }
  const Handlers& handlers() const { return layout_.algorithm.type->handlers; }
  // Every node as newly made.
  const State& origin() const { return origin_; }
  const AnyMachine& new_machine(NodeId node) const { return new_machines_[node]; }
  // The bit of the first of Rules::events().
  unsigned first_own_event() const { return first_own_event_; }

  // `key` tells apart all that can be done to the node in that state. make_action() is called the first time.
  template <class MakeAction>
  const Transition& transition(const Local& local, std::uint64_t key, const MakeAction& make_action) {
    key = key_of(local.serial, (key * most_nodes) + local.node);
    const Transition* known = transition_memo_.find(key);
    return known != nullptr ? *known : learn(local, key, make_action());
  }
  // Does the action to `machine`, which is in the state `local`. If that throws, the transition is a
  // violation. One thread at a time may call this, and it may call the next two.
  Transition work_out(const Local& local, AnyMachine& machine, const Action& action);
  const Envelope* intern(Envelope envelope);
  std::uint64_t event(std::string_view name);

  const Ledger* intern(const Globals& globals);
  // Calls `look` with the node's machine in that state.
  void inspect(const Local& local, const std::function<void(const AnyMachine&, const Site&)>& look);

  void unpack(std::string_view bytes, State& state) const;

  // Closes up the values that no stamp has, and returns them as a mask.
  std::uint64_t renumber(State& state);
  static StampVisitor closing_up(std::uint64_t dropped);
  const Envelope* renumbered(const Envelope& envelope, std::uint64_t dropped);
  // A local state that became another in that way.
  struct Renumbering {
    const Local* previous;
    const Local* next;
    std::uint64_t dropped;
  };

  // All that the nodes have been seen to do. No search may be running.
  const std::deque<Transition>& transitions() const { return transitions_; }
  const std::vector<Renumbering>& renumberings() const { return renumberings_; }

  std::vector<std::string> events();
  // Whether a machine has thrown or crashed.
  bool has_failed() const { return has_failed_; }
  bool has_ignored() const { return has_ignored_; }
  std::size_t memory() const { return memory_; }

 private:
  static constexpr unsigned key_bits = action_bits + 6;
  static std::uint64_t key_of(const Serial& serial, std::uint64_t rest) {
    return (std::uint64_t{serial.number} << key_bits) | rest;
  }

  template <class Piece>
  struct Pieces {
    std::unordered_map<std::string, Piece> by_content;
    Directory<Piece> by_number;
    Memo<Piece> renumbered;
  };
  template <class Piece>
  Piece& admit(Pieces<Piece>& pieces, std::string content, Piece piece);

  const Local* intern(NodeId node, AnyMachine& machine, Surroundings around);
  const Transition& learn(const Local& local, std::uint64_t key, const Action& action);
  AnyMachine load(const Local& local) const;
  StampVisitor collect_stamps(std::uint64_t& stamps) const;
  void visit_stamps(AnyMachine& machine, Surroundings& around, const StampVisitor& visit) const;
  template <class Piece>
  const Piece* renumbered(Pieces<Piece>& pieces, const Piece* piece, std::uint64_t dropped);
  const Local* restamp(const Local& local, const StampVisitor& visit);
  const Envelope* restamp(Envelope envelope, const StampVisitor& visit);

  // node_step.cpp
  // The site is good until the next call.
  Site site_of(NodeId node, NodeMask links, Ticks time = 0);
  void run(AnyMachine& machine, const Action& action, Surroundings& around, Transition& transition);
  void post(const Site& site, const Surroundings& around, Transition& transition);

  Layout layout_;
  std::unique_ptr<Rules> rules_;
  std::vector<AnyMachine> new_machines_;
  State origin_;
  unsigned first_own_event_ = 0;
  std::size_t required_events_ = 0;
  std::atomic<std::size_t> memory_ = 0;
  std::atomic<bool> has_ignored_ = false;
  std::atomic<bool> has_failed_ = false;

  std::mutex mutex_;                  // Held to run a machine, and to add to anything below.
  std::deque<Pieces<Local>> locals_;  // For each node, so that the numbers stay small.
  Pieces<Envelope> envelopes_;
  std::deque<Ledger> ledgers_;
  Directory<Ledger> ledgers_by_number_;
  Memo<Ledger> ledgers_by_hash_;
  std::deque<Transition> transitions_;
  Memo<Transition> transition_memo_;
  std::vector<Renumbering> renumberings_;
  std::vector<std::string> events_;
  std::unordered_map<std::string, FairnessClass> classes_;
  std::vector<NodeId> neighbours_;
  AnyOut out_;
};

// Where delays are bounded: whether the node's timers wait for this message.
inline bool holds_back(const Envelope& envelope, NodeId node) {
  return !envelope.basic && envelope.mark / 2 == node + 1;
}

}  // namespace tacet::check
