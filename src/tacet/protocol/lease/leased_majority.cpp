#include "tacet/protocol/lease/leased_majority.hpp"

#include <algorithm>
#include <string>
#include <utility>
#include <variant>

#include "tacet/base/error.hpp"

namespace tacet::lease {
namespace {

template <class... Handlers>
struct Overloaded : Handlers... {
  using Handlers::operator()...;
};
template <class... Handlers>
Overloaded(Handlers...) -> Overloaded<Handlers...>;

bool in_range(Span span) { return span >= 0 && static_cast<std::uint64_t>(span) < number_limit; }

bool is_sound(const Place& place, Mode mode, Token token) {
  return place.stamp < number_limit && mode <= Mode::shared && token < number_limit;
}

bool allows_lease(const Config& config, Span lease) { return lease > 0 && lease <= config.longest_lease; }

bool is_sound(const Config& config, Peer from, const Message& message) {
  const bool to_member = config.is_member();
  const bool from_member = from < config.members;
  const auto sound_vote = [](const StandingVote& vote) {
    return is_sound(vote.place, vote.mode, vote.token) && in_range(vote.lease) && in_range(vote.remaining);
  };
  return from != config.self &&
         std::visit(Overloaded{[&](const Request& m) {
                                 return to_member && is_sound(m.place, m.mode, m.token) &&
                                        m.intent <= Intent::probe && allows_lease(config, m.lease) &&
                                        in_range(m.keep);
                               },
                               [&](const Vote& m) {
                                 return from_member && m.above < number_limit && m.upto < number_limit;
                               },
                               [&](const Queued& m) { return from_member && m.clock < number_limit; },
                               [&](const Inquire&) { return from_member; },
                               [&](const Release& m) { return to_member && m.token < number_limit; },
                               [&](const Hello& m) { return from_member && m.clock < number_limit; },
                               [&](const Survey&) { return to_member && from_member; },
                               [&](const Report& m) {
                                 return to_member && from_member && m.highest < number_limit &&
                                        std::all_of(m.votes.begin(), m.votes.end(), sound_vote);
                               }},
                    message);
}

Config checked(const Config& config) {
  if (config.members < 1 || config.members > max_members) {
    throw UsageError("a cluster has 1 to " + std::to_string(max_members) + " voting members");
  }
  if (config.token_floor >= number_limit / 2) throw UsageError("the token floor is too high");
  if (config.longest_lease <= 0 || !in_range(config.longest_lease) || !in_range(config.longest_round_trip)) {
    throw UsageError("the longest lease or round trip is out of range");
  }
  ensure(config.run != 0 && config.token_block >= 2, "a run has a name, and a block has several tokens");
  return config;
}

}  // namespace

LeasedMajority::LeasedMajority(const Config& config, const Stored& stored, Time now)
    : config_(checked(config)),
      links_(config.is_member() ? only(config.self) : 0),
      member_(config, stored, now) {
  requester_.observe(member_.voter().clock(), member_.voter().highest());
}

// Runs `action`, then whatever follows from it here: this agent's messages to itself take effect at
// once, and never reach the driver.
template <class Action>
void LeasedMajority::run(Time now, Effects& out, Action action) {
  std::size_t kept = out.sends.size();
  std::size_t next = kept;
  const Turn turn{config_, now, links_, out};
  action(turn);
  do {
    for (; next < out.sends.size(); ++next) {
      if (out.sends[next].to == config_.self) {
        const Message message = std::move(out.sends[next].message);
        dispatch(turn, config_.self, message);
      } else if (kept++ != next) {
        out.sends[kept - 1] = std::move(out.sends[next]);
      }
    }
    member_.advance(turn);
  } while (next < out.sends.size());
  out.sends.resize(kept);
}

RequestId LeasedMajority::acquire(Time now, Ask ask, Effects& out) {
  if (!allows_lease(config_, ask.lease)) {
    throw UsageError("the lease must be more than 0 and at most the cluster's longest, " +
                     std::to_string(config_.longest_lease / millisecond) + " ms");
  }
  if (ask.wait < 0 || !in_range(ask.hold_at_least) || !is_sound({ask.stamp, {}}, ask.mode, 0)) {
    throw UsageError("the request's mode, wait, hold or stamp is out of range");
  }
  RequestId id;
  run(now, out, [&](const Turn& turn) { id = requester_.acquire(turn, std::move(ask)); });
  return id;
}

void LeasedMajority::release(Time now, RequestId id, Effects& out) {
  run(now, out, [&](const Turn& turn) { requester_.release(turn, id); });
}

void LeasedMajority::adopt(Time now, const Ticket& ticket, Effects& out) {
  if (ticket.token == 0 || !is_sound(ticket.place, ticket.mode, ticket.token) ||
      !allows_lease(config_, ticket.lease) || !in_range(ticket.hold_until) ||
      ticket.valid_until > now + ticket.lease) {
    throw UsageError("the ticket is not one that this cluster granted");
  }
  run(now, out, [&](const Turn& turn) { requester_.adopt(turn, ticket); });
}

void LeasedMajority::receive(Time now, Peer from, const Message& message, Effects& out) {
  if (!is_sound(config_, from, message)) throw PeerError("a lock message is out of place or out of range");
  run(now, out, [&](const Turn& turn) { dispatch(turn, from, message); });
}

void LeasedMajority::link_up(Time now, Peer peer, Effects& out) {
  const bool is_member = peer < config_.members;
  if (is_member) links_ |= only(peer);
  run(now, out, [&](const Turn& turn) {
    member_.link_up(turn, peer);
    if (is_member) requester_.link_up(turn);
  });
}

void LeasedMajority::link_down(Time now, Peer peer, Effects& out) {
  if (peer < config_.members) links_ &= ~only(peer);
  run(now, out, [&](const Turn& turn) { member_.voter().link_down(turn, peer); });
}

void LeasedMajority::stored(Time now, Effects& out) {
  run(now, out, [&](const Turn&) { member_.stored(); });
}

void LeasedMajority::tick(Time now, Effects& out) {
  run(now, out, [&](const Turn& turn) {
    member_.tick(turn);
    requester_.tick(turn);
  });
}

Time LeasedMajority::next_tick() const { return std::min(requester_.next_tick(), member_.next_tick()); }

std::optional<Stored> LeasedMajority::stop(Time now, Effects& out) {
  run(now, out, [&](const Turn& turn) { requester_.withdraw_waiters(turn); });
  return member_.stop({config_, now, links_, out});
}

Phase LeasedMajority::phase() const { return member_.phase(); }

WaitView LeasedMajority::waiting(RequestId id) const { return requester_.waiting(config_, links_, id); }

void LeasedMajority::dispatch(const Turn& turn, Peer from, const Message& message) {
  std::visit(Overloaded{[&](const Request& m) {
                          requester_.observe(m.place.stamp, m.token);
                          member_.voter().on(turn, from, m);
                        },
                        [&](const Release& m) {
                          requester_.observe(0, m.token);
                          member_.voter().on(turn, m);
                        },
                        [&](const Hello& m) { requester_.observe(m.clock, 0); },
                        [&](const Survey& m) { member_.on(turn, from, m); },
                        [&](const Report& m) { member_.on(turn, from, m); },
                        [&](const auto& m) { requester_.on(turn, from, m); }},
             message);
}

}  // namespace tacet::lease
