#pragma once

// The moves from one state, as a problem's Rules list them:
//
//     expansion.begin();
//     expansion.give(node, {.key = 0, .name = "acquire"}, Input(Acquire{}));
//     expansion.commit(no_fairness, [&] { return expansion.command("acquire", node); });

#include <algorithm>

#include "tacet/check/space.hpp"

namespace tacet::check {

// The fairness class of an obligatory input, by a number below 900 that the problem chooses for its kind.
constexpr FairnessClass input_class(unsigned kind, NodeId node) { return ((kind + 32) * most_nodes) + node; }

class Expansion {
 public:
  // The state being expanded, and the one that the move in the making has reached.
  State now;
  State next;

  const Layout& layout() const { return space_->layout(); }
  NodeId size() const { return static_cast<NodeId>(now.nodes.size()); }

  // What is true of `now`.

  void blame_state(Verdict verdict, std::string why) { moves_->blame_state(verdict, std::move(why)); }
  void awaits(std::uint64_t goals) { moves_->awaits(goals); }
  // Bit i stands for Rules::events()[i].
  void saw(std::uint64_t events) { moves_->saw(events << space_->first_own_event()); }
  // How many moves it has so far, and how many of those a fair run cannot put off for ever.
  std::size_t moves() const { return moves_->size() - first_move_; }
  std::size_t obligations() const { return obligations_; }
  // Whether a link holds more than Layout::backlog messages. What could otherwise send without end should
  // then wait, so that the space stays finite.
  bool backlogged() const;
  void inspect(const Local& local, const std::function<void(const AnyMachine&, const Site&)>& look) const {
    space_->inspect(local, look);
  }

  // The usual moves, each of which these begin and commit.

  // If a node has yet to take on_start(), adds that and returns true. No other move should be added then.
  bool add_start();
  // "deliver 0 -> 1 reply", if the message, which must head its queue and not be basic, can arrive.
  void add_delivery(const Envelope& envelope) {
    const Local& receiver = *now.nodes[envelope.to];
    if (!can_arrive(envelope) || !space_->rules().listens(receiver)) return;
    begin();
    deliver(envelope);
    commit(envelope.fairness, [&] { return command("deliver", envelope); });
  }
  bool can_arrive(const Envelope& envelope) const {
    return !layout().filtered || (now.nodes[envelope.to]->life == Life::up && !crosses_partition(envelope));
  }
  // "timeout 0", for each timer of the node that is set, and is in the mask.
  void add_timeouts(const Local& local, unsigned among = ~0U);
  // Leaves those moves out, because of the backlog.
  void postpone_timeouts(const Local& local, unsigned among);
  // Each of Layout::faults that can strike, what must follow one ("restart 0"), and each slow write ("write
  // 0").
  void add_faults();

  // One move, made of any number of the steps below.

  void begin() {
    next = now;
    taken_.clear();
    blame_.verdict = Verdict::ok;
    if (watched_) [[unlikely]] {
      begin_watched();
    }
  }
  // words() gives its command, and is called only if that is wanted.
  void commit(FairnessClass fairness, const auto& words) {
    finish(fairness);
    if (watched_) [[unlikely]] {
      finish_watched(moves_->narrating() ? std::string(words()) : std::string());
    }
  }
  void blame(Verdict verdict, std::string why) {
    if (blame_.verdict == Verdict::ok) blame_ = {verdict, std::move(why)};
  }

  struct Label {
    // Below 2^25. It tells this input from every other that the node can be given in one state.
    std::uint32_t key = 0;
    std::string_view name;
    // The bounds let it happen only so many times in a run.
    bool rationed = false;
  };
  const Transition& give(NodeId node, const Label& label, AnyRef input) {
    return act(node, key_of(Source::input, label.key), [&] {
      return Action{.event = {.kind = Event::Kind::input, .input = input},
                    .name = label.name,
                    .rationed = label.rationed};
    });
  }
  // A basic message arrives as an input. Here the key is below 64, and tells apart the ways in which it may.
  const Transition& receive(const Envelope& envelope, const Label& label, AnyRef input) {
    return act(envelope.to,
               (key_of(Source::receipt, envelope.serial.number) & ~std::uint64_t{63}) | label.key, [&] {
                 return Action{.event = {.kind = Event::Kind::input, .input = input},
                               .name = label.name,
                               .consumed = &envelope,
                               .rationed = label.rationed};
               });
  }
  const Transition& deliver(const Envelope& envelope) {
    return act(envelope.to, key_of(Source::message, envelope.serial.number),
               [&] { return arrival(envelope); });
  }
  // For a message that this move has sent, and that scenarios and traces need not show.
  void deliver_unseen(const Envelope& envelope);
  // Any event without bytes: a start, a timeout, a restart, a finished write, or news of a link or a loss.
  const Transition& tell(NodeId node, const Event& event);
  // The node loses all but its disk, and is `life` from now on. `event` names that among what happened.
  void crash(NodeId node, Life life, std::string_view event);
  // Changes a node without running its machine. `key`, below 2^24, tells this change from every other.
  void edit(NodeId node, std::uint32_t key, const std::function<void(Surroundings&)>& change);
  // Loses one message, or each that is chosen, and tells nobody.
  void lose(std::size_t index);
  void lose_all(const std::function<bool(const Envelope&)>& chosen);
  // Tells both ends of a link of `kind`, if both are up and hear of links.
  void tell_both(NodeId a, NodeId b, Event::Kind kind);
  // Cuts a link, which loses what it carries, or mends it. Returns what there is to tell its ends.
  Event::Kind toggle_link(NodeId a, NodeId b);
  void set_globals(const Globals& globals) { next.ledger = space_->intern(globals); }
  // Changes only the problem's part of them.
  void set_record(const auto& record) {
    Globals globals = *next.ledger;
    globals.record.set(record);
    set_globals(globals);
  }

  // Words: "acquire 0", "deliver 1 -> 2 reply", and "1, 2" for the nodes that are chosen.

  const std::string& name(NodeId node) const { return layout().graph.names[node]; }
  std::string command(std::string_view verb, NodeId node) const;
  std::string command(std::string_view verb, const Envelope& envelope) const;
  std::string list(const State& state, const std::function<bool(const Local&)>& chosen) const;

  // The rest is the model's side.

  // For each node, a machine that has lived through the whole run, and was never made anew from its fields.
  using Witnesses = std::vector<std::shared_ptr<const AnyMachine>>;
  struct Testimony {
    Witnesses now;
    Witnesses next;
    // After each move so far.
    std::vector<Witnesses> after;
    std::uint64_t steps = 0;
    // The first move in which a witness went another way.
    std::optional<std::size_t> contradicted;
  };
  // With `testimony`, each step is also taken on its witness, and a move in which they differ is blamed.
  void open(Space& space, Moves& moves, Testimony* testimony = nullptr);
  // What the node does with a message that is not basic, or null if it cannot take it in that state.
  static const Transition* delivery(Space& space, const Local& local, const Envelope& envelope);

 private:
  enum class Source : std::uint8_t { message, input, receipt, event, edit };
  std::uint64_t key_of(Source source, std::uint32_t number) const {
    return key_of(source, number, next.ledger->time);
  }
  static std::uint64_t key_of(Source source, std::uint32_t number, std::uint16_t time) {
    return (((std::uint64_t{number} << 3U) | static_cast<std::uint64_t>(source)) << 6U) | time;
  }
  static Action arrival(const Envelope& envelope) {
    return {.event = Event::message(envelope.from, envelope.body), .consumed = &envelope};
  }

  const Transition& act(NodeId node, std::uint64_t key, const auto& make_action) {
    const auto timed_action = [&] {
      Action action = make_action();
      action.time = next.ledger->time;
      return action;
    };
    const Transition& transition = space_->transition(*next.nodes[node], key, timed_action);
    if (watched_) [[unlikely]] {
      watch(transition, timed_action());
    }
    apply(transition);
    return transition;
  }
  void apply(const Transition& transition);
  bool enters_network(const Envelope& envelope);
  bool crosses_partition(const Envelope& envelope) const {
    return ((now.ledger->apart >> envelope.from ^ now.ledger->apart >> envelope.to) & 1U) != 0;
  }
  void finish(FairnessClass fairness);
  void drop_ignored();

  void begin_watched();
  void watch(const Transition& transition, const Action& action);
  void cross_examine(const Transition& transition, const Action& action);
  void finish_watched(std::string command);

  // faults.cpp
  bool may_strike(std::uint32_t Faults::* kind) const;
  Globals begin_fault(std::uint32_t Faults::* kind);
  void add_message_faults(std::size_t index);
  void add_node_faults(const Local& local);
  void add_link_faults(NodeId a, NodeId b);
  void add_partitions();

  Space* space_ = nullptr;
  Moves* moves_ = nullptr;
  Testimony* testimony_ = nullptr;
  // The moves are put into words, or have witnesses.
  bool watched_ = false;
  std::size_t first_move_ = 0;
  std::size_t obligations_ = 0;

  // Of the move in the making.
  std::vector<const Transition*> taken_;
  Finding blame_;
  std::uint64_t closed_up_ = 0;
  Step words_;
  std::vector<std::string> ignored_;
};

}  // namespace tacet::check
