#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "tacet/base/fields.hpp"
#include "tacet/protocol/lease/turn.hpp"

namespace tacet::lease {

// The half of an agent that collects votes for its clients.
//
// One rule governs both entry and renewal: a majority counts only if each of its votes answers a
// request sent within the longest round trip, and the lease runs from the earliest of those
// sendings. So a vote is harmless soon after it is sent, which is what lets voters recover quickly.
class Requester {
 public:
  RequestId acquire(const Turn& turn, Ask ask);
  void adopt(const Turn& turn, const Ticket& ticket);
  void release(const Turn& turn, RequestId id);
  void withdraw_waiters(const Turn& turn);

  void on(const Turn& turn, Peer from, const Vote& vote);
  void on(const Turn& turn, Peer from, const Queued& queued);
  void on(const Turn& turn, Peer from, const Inquire& inquire);
  // Later requests get a higher stamp, and propose a higher token, than these.
  void observe(std::uint64_t stamp, Token token);
  void link_up(const Turn& turn);
  void tick(const Turn& turn);

  [[nodiscard]] Time next_tick() const;
  [[nodiscard]] const Ticket* ticket(RequestId id) const;
  [[nodiscard]] std::vector<Ticket> tickets() const;
  [[nodiscard]] WaitView waiting(const Config& config, MemberSet links, RequestId id) const;

 private:
  enum class Stage : std::uint8_t {
    // Out of the queues, until a majority shows that it is there.
    probing,
    waiting,
    holding,
    lost,
  };

  struct Ballot {
    Time sent = 0;
    Token above = 0;
    Token upto = 0;
    TACET_FIELDS(sent, above, upto);
  };

  struct Pending {
    Ticket ticket;
    Stage stage = Stage::waiting;
    std::uint32_t epoch = 0;
    Token proposal = 0;
    Span hold_at_least = 0;
    // Asked with no wait at all.
    bool attempt = false;
    // The client has left, and only `hold_until` keeps the request.
    bool released = false;
    // A voter wants to hear when this request enters.
    bool watched = false;

    // A round is one request, repeated until a majority answers.
    Time round_began = 0;
    Time last_sent = 0;
    Time due = never;
    MemberSet answered = 0;
    // Those that had not answered when a round was last repeated, and have not since.
    MemberSet silent = 0;

    MemberSet voted = 0;
    std::array<Ballot, max_members> ballots{};
    // Those that have queued it behind another, and those that know that other to be a holder.
    MemberSet refused = 0;
    MemberSet held = 0;
    std::string holder;

    // From this time on, a last round decides between `busy` and `no_majority`.
    Time wait_until = never;
    bool last_round = false;
    // When a majority had answered the last round.
    Time heard_at = never;

    TACET_FIELDS(ticket, stage, epoch, proposal, hold_at_least, attempt, released, watched, round_began,
                 last_sent, due, answered, silent, voted, ballots, refused, held, holder, wait_until,
                 last_round, heard_at);
  };

  static void send(const Turn& turn, Pending& request, bool quietly = false);
  static void disown_votes(Pending& request);
  static MemberSet fresh_votes(const Turn& turn, const Pending& request);
  static MemberSet vouching(const Pending& request, MemberSet among, Token token);
  static Time lease_end(const Turn& turn, const Pending& request, MemberSet votes);
  static void note_answer(const Turn& turn, Pending& request, Peer from, Time sent);
  static Time next_duty(const Turn& turn, const Pending& request);
  static void extend(const Turn& turn, Pending& request);
  static void lose(const Turn& turn, Pending& request);

  void begin_round(const Turn& turn, Pending& request, bool quietly = false);
  void join_queues(const Turn& turn, Pending& request);
  void try_to_enter(const Turn& turn, Pending& request);
  void enter(const Turn& turn, Pending& request, Token token, MemberSet votes);
  bool give_up_if_decided(const Turn& turn, Pending& request);
  void serve_timer(const Turn& turn, Pending& request);
  void repeat_or_renew(const Turn& turn, Pending& request);
  void schedule(const Turn& turn, Pending& request);
  void finish(const Turn& turn, const Pending& request);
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
