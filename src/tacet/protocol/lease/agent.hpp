// What `tacet agent` decides, apart from its I/O.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "tacet/protocol/lease/leased_majority.hpp"
#include "tacet/protocol/lease/local_messages.hpp"

namespace tacet::lease {

// One connection from a client.
using Session = std::uint64_t;

// `leased-majority`, and the agent's end of the local socket: it turns claims into requests, and notices into
// replies.
class Agent {
 public:
  struct Call {
    static constexpr std::string_view kind = "call";
    Session session = 0;
    local::Call call;
    // Names the client to those who look at the lock.
    std::string_view who;
  };
  // The last process that had the connection open is gone.
  struct Hangup {
    static constexpr std::string_view kind = "hangup";
    Session session = 0;
  };

  // The client's requests are shown under another name from now on.
  struct Rename {
    static constexpr std::string_view kind = "rename";
    Session session = 0;
    std::string who;
  };

  struct Reply {
    Session session = 0;
    local::Reply reply;
    // If it says that there is no majority, the driver gives the reason, and names these as not answering.
    MemberSet silent = 0;
  };

  struct Out : lease::Out {
    std::vector<Reply> replies;

    void clear() {
      lease::Out::clear();
      replies.clear();
    }
  };

  explicit Agent(const Config& config) : lock_(config) {}

  // Throws PeerError for a claim's number that is in use. Any other bad request is refused in a reply.
  void on(const Site& site, Call&& call, Out& out);
  void on(const Site& site, Hangup hangup, Out& out);
  void on(const Site& site, const Rename& rename, Out& out);
  // Tells each waiter its place in the queue, for it to take up again with the next run.
  void on(const Site& site, Stop stop, Out& out);

  // Calls `step` with the lock, for anything else that happens to it.
  void drive(const Site& site, Out& out, const auto& step) {
    relay(site, out, [&] { step(lock_); });
  }

  [[nodiscard]] const LeasedMajority& lock() const { return lock_; }
  [[nodiscard]] bool serves(Session session, local::ClaimId id) const {
    return requests_.contains({session, id});
  }

 private:
  using Claimant = std::pair<Session, local::ClaimId>;
  struct Owner {
    Claimant claimant;
    Span lease = 0;
    TACET_FIELDS(claimant, lease);
  };

  void relay(const Site& site, Out& out, const auto& step) {
    std::size_t next = out.notices.size();
    step();
    for (; next < out.notices.size(); ++next) pass_on(site, out.notices[next], out);
  }
  void pass_on(const Site& site, const Notice& notice, Out& out);
  void serve(const Site& site, const Call& call, local::Acquire& acquire, Out& out);
  void serve(const Site& site, const Call& call, local::Resume& resume, Out& out);
  void serve(const Site& site, const Call& call, local::Release& release, Out& out);
  void serve(const Site& site, const Call& call, local::Explain& explain, Out& out) const;
  void tell_place(const Claimant& claimant, RequestId request, Out& out) const;
  void check_room(const Claimant& claimant) const;
  void check_lease(Span lease) const;
  void remember(RequestId request, const Owner& owner);
  void forget_owner(RequestId request);

  LeasedMajority lock_;
  std::map<Claimant, RequestId> requests_;
  std::map<RequestId, Owner> owners_;
  // For all of those.
  std::int64_t renewals_an_hour_ = 0;

 public:
  TACET_FIELDS(lock_, requests_, owners_, renewals_an_hour_);
};

}  // namespace tacet::lease
