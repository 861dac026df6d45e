#pragma once

// What a tacet::Peer runs: any detector that follows links, and what it takes to trust one on real
// connections. Those keep order, but each end learns in its own time that one has come or gone, and cannot
// know how much of what it sent arrived. problem/peer/ checks it on such links.
//
// - Where links may change, a peer stays active until its basic messages are acknowledged. So it is still
//   active when it hears of a loss, and may send the message another way.
// - A newcomer is passive. A passive peer with work of its own knocks, and an active one wakes it with a
// basic
//   message.
// - When the detector announces, a peer stops: it takes no new link, and a basic message is a failure. The
//   verdict is given once the roll call shows that every peer has stopped. So it is true even if a partition
//   has misled the detector.

#include <deque>

#include "tacet/machine/detail/catalogue.hpp"
#include "tacet/protocol/peer/messages.hpp"
#include "tacet/protocol/termination/contract.hpp"

namespace tacet::peer {

// Why a detector cannot run here, or null if it can.
const char* objection_to(const Info& detector);

class Layer {
 public:
  using Message = std::variant<Data, Ack, Control, Knock, Close, Leave, Refusal, Report, Failure>;

  struct Contract {
    static constexpr std::string_view name{};
    using Input = peer::Input;
    using Outputs = peer::Outputs;
    struct Status {};
    struct Traits {};
    template <class>
    static constexpr Traits traits{};

    static void give(Layer& layer, const Site& site, const auto& input, auto& out) {
      if (!layer.ended()) layer.on(site, input, out);
      layer.settle(site, out);
    }
    static Status status(const Layer& /*layer*/, const Site& /*site*/) { return {}; }
  };
  struct Out : tacet::Out<Message>, Outputs {
    using Contract = Layer::Contract;
    void clear() {
      tacet::Out<Message>::clear();
      notices.clear();
      hang_up.clear();
    }
  };

  enum class Stage : std::uint8_t { running, stopped, terminated, left, failed };

  // A founder begins active, with links to `neighbours` that are up at both ends. A newcomer has none.
  Layer(const AnyAlgorithm& detector, const Site& site, std::uint64_t incarnation, bool founder,
        const std::vector<Identity>& neighbours);

  void on_start(const Site& site, Out& out);
  void on_timer(const Site& site, TimerId id, Out& out);
  // What arrives on a link that is down at this end is dropped.
  template <class Kind>
  void on(const Site& site, NodeId from, const Kind& message, Out& out) {
    if (ended() || !links_.contains(from)) return;
    receive(site, from, message, out);
    settle(site, out);
  }

  Stage stage() const { return stage_; }
  bool ended() const { return stage_ > Stage::stopped; }
  // The program has work, and may send.
  bool working() const { return working_; }
  bool may_leave() const { return !active_ && stage_ == Stage::running; }
  bool may_start(const Site& site) const;
  bool is_linked(NodeId peer) const { return links_.contains(peer); }
  // Linked, and not being closed.
  bool is_open(NodeId peer) const { return is_linked(peer) && !links_.at(peer).closing; }
  bool knows(NodeId peer) const;
  std::vector<NodeId> open_links() const;
  // The bytes of basic messages that are not yet acknowledged.
  std::uint64_t backlog() const { return backlog_; }
  termination::WaveView wave(const Site& site) const { return status(site).wave; }
  const Acquaintances& acquaintances() const { return acquaintances_; }
  const RollCall& roll_call() const { return roll_call_; }
  const Failure& failure() const { return failure_; }

  bool tolerates_new_links() const { return tolerates_.new_links; }
  // A part that lost the only initiator would wait for ever.
  bool tolerates_failed_links() const { return tolerates_.failed_links && !needs_.single_initiator; }
  bool tolerates_leaving() const { return tolerates_failed_links() && !needs_.size; }

 private:
  struct Link {
    std::uint64_t incarnation = 0;
    std::deque<std::optional<std::string>> unacknowledged{};
    // This end has sent Close; and has received it.
    bool closing = false;
    bool closed = false;
    TACET_FIELDS(incarnation, unacknowledged, closing, closed);
  };
  struct Held {
    NodeId from = 0;
    std::variant<Control, Data> message;
    TACET_FIELDS(from, message);
  };
  struct Knocked {
    std::uint64_t number = 0;
    // Where the answer goes, until it has gone.
    NodeId via = no_node;
    TACET_FIELDS(number, via);
  };

  void on(const Site& site, const Send& send, Out& out);
  void on(const Site& site, Idle idle, Out& out);
  void on(const Site& site, Start start, Out& out);
  void on(const Site& site, Wake wake, Out& out);
  void on(const Site& site, const Expect& expect, Out& out);
  void on(const Site& site, Disconnect disconnect, Out& out);
  void on(const Site& site, Depart depart, Out& out);
  void on(const Site& site, const Abort& abort, Out& out);
  void on(const Site& site, LinkUp up, Out& out);
  void on(const Site& site, const LinkDown& down, Out& out);

  void receive(const Site& site, NodeId from, const Data& data, Out& out);
  void receive(const Site& site, NodeId from, Ack ack, Out& out);
  void receive(const Site& site, NodeId from, const Control& control, Out& out);
  void receive(const Site& site, NodeId from, Knock knock, Out& out);
  void receive(const Site& site, NodeId from, Close close, Out& out);
  void receive(const Site& site, NodeId from, const Leave& leave, Out& out);
  void receive(const Site& site, NodeId from, const Refusal& refusal, Out& out);
  void receive(const Site& site, NodeId from, const Report& report, Out& out);
  void receive(const Site& site, NodeId from, const Failure& failure, Out& out);

  void transmit(const Site& site, NodeId to, const std::optional<std::string>& text, Out& out);
  void deliver(const Site& site, NodeId from, const Data& data, Out& out);
  void answer_knocks(const Site& site, Out& out);
  void settle(const Site& site, Out& out);
  bool awaits_acks() const;

  void add_link(Identity peer);
  void close_if_drained(const Site& site, NodeId peer, Out& out);
  void drop_link(const Site& site, NodeId peer, const std::string& reason, bool in_doubt, Out& out);

  Site inner(const Site& site) const;
  termination::Contract::Status status(const Site& site) const;
  termination::Contract::Outputs step(const Site& site, const Event& event, Out& out);
  termination::Contract::Outputs give(const Site& site, const termination::Contract::Input& input, Out& out);

  void stop(const Site& site, NodeId informant, Out& out);
  void report(Out& out);
  void read_roll(Out& out);
  void fail(Failure failure, Out& out);
  void end(Stage stage, Out& out);
  void flood(NodeId except, const Message& message, Out& out) const;

  Needs needs_;
  Tolerates tolerates_;
  Identity self_;

  Stage stage_ = Stage::running;
  bool joined_;
  bool working_;
  // As the detector sees it.
  bool active_ = true;
  std::map<NodeId, Link> links_;
  // The keys of `links_`.
  std::vector<NodeId> neighbours_;
  std::uint64_t backlog_ = 0;
  // What waits until this peer is passive.
  std::deque<Held> held_;
  std::set<TimerId> due_;
  std::optional<std::vector<NodeId>> expected_;
  bool knocking_ = false;
  std::map<NodeId, Knocked> knocks_;
  Acquaintances acquaintances_;
  // It waits for the last acknowledgement, which only a wrong detector can keep from coming.
  std::optional<Report> unreported_;
  RollCall roll_call_;
  Failure failure_;
  AnyMachine detector_;

 public:
  TACET_FIELDS(stage_, joined_, working_, active_, links_, neighbours_, backlog_, held_, due_, expected_,
               knocking_, knocks_, acquaintances_, unreported_, roll_call_, failure_, detector_);
};

}  // namespace tacet::peer
