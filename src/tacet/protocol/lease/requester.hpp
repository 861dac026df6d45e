#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "tacet/base/fields.hpp"
#include "tacet/protocol/lease/guards.hpp"

namespace tacet::lease {

// A request that has yet to enter.
struct Waiter {
  // It is out of the queues, until a majority shows that it is there.
  bool probing = false;
  std::uint32_t epoch = 0;
  Token proposal = 0;
  Span hold_at_least = 0;
  // A voter wants to hear when it enters.
  bool watched = false;
  // Those that had not answered when a round was last repeated, and have not since.
  MemberSet silent = 0;

  // Those that have queued it behind another, and those that know that other to be a holder.
  MemberSet refused = 0;
  MemberSet held = 0;
  std::string holder;

  // From this time on, a last round decides between `busy` and `no_majority`.
  Time wait_until = never;
  bool last_round = false;
  // When a majority had answered the last round.
  Time heard_at = never;
  TACET_FIELDS(probing, epoch, proposal, hold_at_least, watched, silent, refused, held, holder, wait_until,
               last_round, heard_at);
};

// One that has entered.
struct Holder {
  // A receipt from a voter that was in doubt. It is good once a majority has renewed a request sent after
  // `heard`, since no rival had entered by then.
  struct Unproven {
    Receipt receipt;
    Time heard = 0;
    TACET_FIELDS(receipt, heard);
  };

  // The client has left, and only `hold_until` keeps the request.
  bool released = false;
  // Its lease has lapsed, which is final.
  bool lost = false;
  // Until this time, the grant waits for a majority to have the minimum hold on their disks.
  std::optional<Time> recording{};
  MemberSet recorded = 0;
  // The epoch in which it entered, whose votes may still arrive.
  std::uint32_t entered_in = 0;
  std::vector<Unproven> unproven{};
  // Those whose doubt only a renewal can end.
  MemberSet doubters = 0;
  TACET_FIELDS(released, lost, recording, recorded, entered_in, unproven, doubters);
};

// The half of an agent that collects votes for its clients.
//
// One rule governs both entry and renewal: a majority counts only if each of its votes answers a
// request sent within a short window, and the lease runs from the earliest of those
// sendings. So a vote is harmless soon after it is sent, which is what lets voters recover quickly.
class Requester {
 public:
  void acquire(const Context& context, Ask&& ask);
  void adopt(const Context& context, const Ticket& ticket);
  // With `unused`, a minimum hold ends too.
  void release(const Context& context, RequestId id, bool unused);
  void relabel(const Context& context, RequestId id, std::string_view who);
  void withdraw_waiters(const Context& context);

  void on(const Context& context, Peer from, const Vote& vote);
  void on(const Context& context, Peer from, const Queued& queued);
  void on(const Context& context, Peer from, const Inquire& inquire);
  // Later requests get a higher stamp, and propose a higher token, than these.
  void observe(std::uint64_t stamp, Token token);
  void link_up(const Context& context);
  // The seats are numbered anew, and no earlier vote counts.
  void reseat();
  void tick(const Context& context);

  // The number of requests made in this run.
  [[nodiscard]] std::uint64_t serial() const { return serial_; }
  [[nodiscard]] std::size_t size() const { return requests_.size(); }
  [[nodiscard]] Time next_tick() const;
  [[nodiscard]] const Ticket* ticket(RequestId id) const;
  [[nodiscard]] std::vector<Ticket> tickets() const;
  [[nodiscard]] WaitView waiting(const Config& config, MemberSet links, RequestId id) const;

 private:
  // One request, repeated until a majority answers.
  struct Round {
    Time began = 0;
    Time last_sent = 0;
    MemberSet answered = 0;
    TACET_FIELDS(began, last_sent, answered);
  };

  struct Pending {
    Ticket ticket;
    // Asked with no wait at all.
    bool attempt = false;
    Round round;
    Votes votes;
    // Request::window, of the requests sent since that time.
    Span window = 0;
    Time window_since = 0;
    Time due = never;
    std::variant<Waiter, Holder> stage;
    TACET_FIELDS(ticket, attempt, round, votes, window, window_since, due, stage);

    // Null in the other stage.
    Waiter* waiter() { return std::get_if<Waiter>(&stage); }
    Holder* holder() { return std::get_if<Holder>(&stage); }
    [[nodiscard]] std::uint32_t epoch() const;
    [[nodiscard]] bool is_lost() const;
  };

  static void send(const Context& context, Pending& request, bool quietly = false);
  static void disown_votes(Pending& request, Waiter& waiter);
  static MemberSet fresh_votes(const Context& context, const Pending& request);
  static Time lease_end(const Context& context, const Pending& request, MemberSet votes);
  static void note_answer(const Context& context, Round& round, Waiter& waiter, Peer from, Time sent);
  static Time next_duty(const Context& context, const Pending& request);
  static Span silence_for_busy(const Config& config, const Round& round, const Waiter& waiter);
  static Time give_up_at(const Config& config, const Round& round, const Waiter& waiter);

  // requester_holding.cpp
  static void take_receipt(const Context& context, Pending& request, const Receipt& receipt, bool sure);
  static bool hear_standing(const Context& context, Pending& request, Peer from, const Vote& vote);
  static void tell_granted(const Context& context, const Ticket& ticket);
  static Time next_duty(const Pending& request, const Holder& holder, Time send_at);
  static void extend(const Context& context, Pending& request, Holder& holder);
  static void lose(const Context& context, const Ticket& ticket, Holder& holder);
  void enter(const Context& context, Pending& request, const Guards::Entry& entry);
  void on_timer(const Context& context, Pending& request, Holder& holder);

  void begin_round(const Context& context, Pending& request, bool quietly = false);
  void join_queues(const Context& context, Pending& request, Waiter& waiter);
  void try_to_enter(const Context& context, Pending& request, Waiter& waiter);
  bool widen_window(const Context& context, Pending& request, Peer from, const Vote& vote);
  bool give_up_if_decided(const Context& context, Pending& request, const Waiter& waiter);
  void on_timer(const Context& context, Pending& request, Waiter& waiter);
  void repeat(const Context& context, Pending& request, Waiter& waiter);
  void schedule(const Context& context, Pending& request);
  void finish(const Context& context, const Pending& request);
  Pending* find(RequestId id);

  std::map<RequestId, Pending> requests_;
  // Requests of earlier runs that this run took over. It may speak for no others: their holders
  // may still be at work.
  std::set<RequestId> adopted_;
  std::uint64_t serial_ = 0;
  std::uint64_t clock_ = 0;
  Token highest_ = 0;
  // The window that new requests begin with.
  Span window_ = 0;
  // Each request's `due`, in order.
  std::set<std::pair<Time, RequestId>> timers_;
  // Timers are served in batches, so that their messages share packets.
  Time resting_until_ = 0;

 public:
  TACET_FIELDS(requests_, adopted_, serial_, clock_, highest_, window_, timers_, resting_until_);
};

}  // namespace tacet::lease
