// All that one run of `tacet agent` decides.
#pragma once

#include <deque>

#include "tacet/protocol/lease/admission.hpp"
#include "tacet/protocol/lease/agent.hpp"
#include "tacet/protocol/lease/proposer.hpp"

namespace tacet::lease {

// An Agent, behind the rules on who the members are. Its peers are links, numbered as its driver likes, of
// which it passes on those that both ends welcome under one membership.
//
// A change of membership is chosen by Paxos. Each member that learns of it stops voting, and hands its
// standing votes to the members of the next, who vote once they have those of every old majority.
//
// Safety needs nothing of the links, but a greeting is not repeated: a link that loses or reorders one must
// break sooner or later. Its one timer may fire early.
class Node {
 public:
  struct Setup {
    // Node fills in `self`, `members`, `version` and `has_disk`.
    Config config;
    // The members, unless the disk or they themselves know better.
    std::vector<std::string> peers;
    // Its own. Empty for a non-voting agent.
    std::string address;
    // How long an operator's change may take.
    Span patience = 20 * second;
  };

  // The process on a link has been reached by dialing this address.
  struct Reached {
    static constexpr std::string_view kind = "reached";
    NodeId link = 0;
    std::string address;
  };
  // An operator's order. Each leads to one Answer.
  struct Order {
    static constexpr std::string_view kind = "order";
    Session session = 0;
    local::Order order;
  };
  struct Answer {
    Session session = 0;
    local::Answer answer;
    // The address at which no agent answered, if that is the cause. The driver may know why.
    std::string unreached{};
  };

  using Message = lease::Message;
  using Input = std::variant<Agent::Call, Agent::Hangup, Stop, Reached, Order>;
  static constexpr Needs needs = LeasedMajority::needs;

  struct Out : Agent::Out {
    std::vector<Answer> answers;
    // The links, the membership or the phase may have changed.
    bool reviewed = false;

    [[nodiscard]] bool any() const { return reviewed || !replies.empty() || Agent::Out::any(); }
    void clear() {
      Agent::Out::clear();
      answers.clear();
      reviewed = false;
    }
  };

  explicit Node(Setup setup);

  void on_start(const Site& site, Out& out) { on_restart(site, std::nullopt, out); }
  void on_restart(const Site& site, const std::optional<Stored>& stored, Out& out);

  void on(const Site& site, Agent::Call call, Out& out) {
    step(site, out, [&] { agent_.on(site, std::move(call), out); });
  }
  void on(const Site& site, const Agent::Rename& rename, Out& out) {
    step(site, out, [&] { agent_.on(site, rename, out); });
  }
  void on(const Site& site, Agent::Hangup hangup, Out& out);
  // What it stores must be written after any write still under way.
  void on(const Site& site, Stop stop, Out& out);
  void on(const Site& site, const Reached& reached, Out& out);
  void on(const Site& site, const Order& order, Out& out);

  // These throw BadMessage, and change nothing, if no correct agent could have sent the message.
  void on(const Site& site, NodeId from, const Greeting& greeting, Out& out);
  void on(const Site& site, NodeId from, const Handover& handover, Out& out);
  void on(const Site& site, NodeId from, const Proposal& proposal, Out& out);
  void on(const Site& site, NodeId from, const Promise& promise, Out& out);
  template <class Kind>
  void on(const Site& site, NodeId from, const Kind& message, Out& out) {
    const Peer peer = peer_on(from);
    // Until greetings have crossed, the two ends may disagree on which of them votes.
    if (peer == nobody || (!is_one_of<Kind, Request, Release> && peer >= config().members)) return;
    if (is_one_of<Kind, Request, Release, RecoveryQuery, Report> && !config().is_member()) return;
    step(site, out, [&] { agent_.drive(site, out, [&](auto& lock) { lock.on(site, peer, message, out); }); });
  }
  void link_up(const Site& site, NodeId link, Out& out);
  void link_down(const Site& site, NodeId link, Out& out);
  void on_stored(const Site& site, Out& out);
  void on_timer(const Site& site, Out& out);

  [[nodiscard]] const Agent& agent() const { return agent_; }
  [[nodiscard]] const LeasedMajority& lock() const { return agent_.lock(); }
  [[nodiscard]] const Config& config() const { return lock().config(); }
  [[nodiscard]] Phase phase() const;
  [[nodiscard]] const Membership& membership() const { return membership_; }
  [[nodiscard]] const Links& links() const { return links_; }
  // Why it is Phase::refused.
  [[nodiscard]] std::optional<Verdict> refusal() const { return refusal_; }
  // The members that it can ask for a vote, itself included, and that say that they vote.
  [[nodiscard]] MemberSet voting() const;
  // Those that its driver must keep dialing, perhaps with repeats.
  [[nodiscard]] std::vector<std::string> addresses() const;
  [[nodiscard]] bool dials(std::string_view address) const;

 private:
  // A part of what is stored.
  struct Part {
    bool changed = false;
    bool writing = false;
    TACET_FIELDS(changed, writing);
  };
  struct Change {
    Session session = 0;
    local::Order order;
    Time deadline = 0;
    TACET_FIELDS(session, order, deadline);
  };

  // The lock's names for this agent when it is no member, and for those on links that are none.
  static constexpr Peer self_as_guest = max_members;
  static constexpr Peer first_guest = max_members + 1;

  void step(const Site& site, Out& out, const auto& action) {
    const std::size_t first = out.sends.size();
    action();
    collect(out, first);
    if (unreviewed_ || time_at(site) >= due_ || progress() != reviewed_at_) review(site, out);
    finish(site, out);
  }
  void drive(const Site& site, Out& out, const auto& action) {
    const std::size_t first = out.sends.size();
    agent_.drive(site, out, action);
    collect(out, first);
  }
  void for_each_address(const auto& visit) const;
  void collect(Out& out, std::size_t first);
  void finish(const Site& site, Out& out);
  [[nodiscard]] Member::Progress progress() const { return lock().member().progress(config()); }
  [[nodiscard]] Peer peer_on(NodeId link) const;
  [[nodiscard]] std::uint64_t identity() const;
  [[nodiscard]] Peer own_seat() const;
  [[nodiscard]] bool belongs() const { return stored_.membership.formed(); }
  [[nodiscard]] bool is_written() const { return !agreed_.changed && !agreed_.writing; }

  void review(const Site& site, Out& out);
  [[nodiscard]] std::optional<Membership> learn() const;
  [[nodiscard]] const Membership* likeliest_cluster() const;
  [[nodiscard]] bool is_cluster_gone() const;
  void adopt(const Site& site, Membership next, Out& out);
  void hear_of_init(const Site& site, Out& out);
  void heed_objections(const Site& site, Out& out);
  void greet(Out& out);
  void connect(const Site& site, NodeId id, Link& link, Peer peer, Out& out);
  [[nodiscard]] Peer peer_for(NodeId id, const Link& link) const;

  // node_changes.cpp
  [[nodiscard]] bool is_behind() const;
  [[nodiscard]] bool is_predecessor(std::uint64_t identity) const;
  void hand_over(const Site& site, Out& out);
  void catch_up(const Site& site, Out& out);
  void pursue_changes(const Site& site, Out& out);
  // The membership that it asks for, or else why there is none to propose now.
  [[nodiscard]] std::variant<Membership, local::Answer> plan(const local::Order& order) const;
  void settle_half_made(const Site& site, Out& out);
  [[nodiscard]] std::string why_undecided() const;
  [[nodiscard]] bool in_reach(const Seat& seat) const;
  [[nodiscard]] bool could_vote(const Membership& next) const;
  void propose_if_due(const Site& site, Proposer::Wish wish, Out& out);
  void send_proposal(const Proposal& proposal, Out& out);
  void consider(NodeId from, const Proposal& proposal);
  void send_promises(Out& out);
  void hear_promise(Peer from, const AcceptorState& state, Out& out);

  Setup setup_;
  Agent agent_;
  Membership membership_;
  Links links_;
  Admission admission_;
  // The link to each seat that the lock can reach.
  std::array<NodeId, max_members> seat_links_{};
  // What all links were last told.
  Greeting greeting_;
  std::optional<Verdict> refusal_;
  bool initialized_ = false;

  // As it will be once all is written.
  Stored stored_;
  Part voted_;
  Part agreed_;

  std::deque<Change> changes_;
  Proposer proposer_;
  // When this agent takes up a change that it has accepted, and that has not been chosen.
  Time settle_change_at_ = never;
  // The links that wait for the acceptor's state to be written. `no_node` is this agent.
  std::vector<NodeId> owed_promises_;
  // By the identity of the sender.
  std::map<std::uint64_t, Handover> handovers_;
  Time enough_handovers_at_ = never;

  // review() is due now, at that time, or at any other progress().
  bool unreviewed_ = true;
  Time due_ = never;
  Member::Progress reviewed_at_;

 public:
  TACET_FIELDS(agent_, membership_, links_, admission_, seat_links_, greeting_, refusal_, initialized_,
               stored_, voted_, agreed_, changes_, proposer_, settle_change_at_, owed_promises_, handovers_,
               enough_handovers_at_, unreviewed_, due_, reviewed_at_);
};

}  // namespace tacet::lease
