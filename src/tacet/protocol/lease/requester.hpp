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
  // The client has left, and only `hold_until` keeps the request.
  bool released = false;
  // Its lease has lapsed, which is final.
  bool lost = false;
  TACET_FIELDS(released, lost);
};

// The half of an agent that collects votes for its clients.
//
// One rule governs both entry and renewal: a majority counts only if each of its votes answers a
// request sent within the longest round trip, and the lease runs from the earliest of those
// sendings. So a vote is harmless soon after it is sent, which is what lets voters recover quickly.
class Requester {
 public:
  void acquire(const Context& context, Ask&& ask);
  void adopt(const Context& context, const Ticket& ticket);
  void release(const Context& context, RequestId id);
  void withdraw_waiters(const Context& context);

  void on(const Context& context, Peer from, const Vote& vote);
  void on(const Context& context, Peer from, const Queued& queued);
  void on(const Context& context, Peer from, const Inquire& inquire);
  // Later requests get a higher stamp, and propose a higher token, than these.
  void observe(std::uint64_t stamp, Token token);
  void link_up(const Context& context);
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
    Time due = never;
    std::variant<Waiter, Holder> stage;
    TACET_FIELDS(ticket, attempt, round, votes, due, stage);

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
  static void extend(const Context& context, Pending& request, Holder& holder);
  static void lose(const Context& context, const Ticket& ticket, Holder& holder);

  void begin_round(const Context& context, Pending& request, bool quietly = false);
  void join_queues(const Context& context, Pending& request, Waiter& waiter);
  void try_to_enter(const Context& context, Pending& request, Waiter& waiter);
  void enter(const Context& context, Pending& request, const Guards::Entry& entry);
  bool give_up_if_decided(const Context& context, Pending& request, const Waiter& waiter);
  void on_timer(const Context& context, Pending& request, Waiter& waiter);
  void on_timer(const Context& context, Pending& request, Holder& holder);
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
  // Each request's `due`, in order.
  std::set<std::pair<Time, RequestId>> timers_;
  // Timers are served in batches, so that their messages share packets.
  Time resting_until_ = 0;

 public:
  TACET_FIELDS(requests_, adopted_, serial_, clock_, highest_, timers_, resting_until_);
};

}  // namespace tacet::lease
