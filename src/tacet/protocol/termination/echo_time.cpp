#include "tacet/protocol/termination/echo_time.hpp"

#include <bit>
#include <utility>

#include "tacet/base/error.hpp"

namespace tacet::termination {
namespace {

template <EchoTime::Policy policy>
EchoTime make(const Site& /*site*/) {
  return EchoTime(policy);
}

std::uint32_t link_bit(std::size_t link) { return std::uint32_t{1} << (link % 32); }

}  // namespace

static_assert(Machine<EchoTime> && Tallies<EchoTime> && ShowsWave<EchoTime>);
static_assert(sizeof(EchoTime) <= 56 && sizeof(EchoTime::Message) <= 32, "ten million nodes must fit");

std::span<const Algorithm<EchoTime>> EchoTime::variants() {
  static constexpr Needs links{.links = true};
  static constexpr Algorithm<EchoTime> all[] = {
      {{"echo-time", "Mattern's first algorithm: newer waves extinguish older ones, and losers retire",
        links},
       make<Policy{}>},
      {{"echo-time-ask", "echo-time whose losers may ask the winner for a test", links},
       make<Policy{.restart = Restart::ask}>},
      {{"echo-time-wake-up", "echo-time whose losers sleep until the winner wakes them", links},
       make<Policy{.restart = Restart::wake_up}>},
      {{"echo-time-backoff", "echo-time whose losers rest for a random, growing time", links},
       make<Policy{.restart = Restart::back_off}>},
      {{"echo-flag-free", "echo-time with a counter and no flag", links},
       make<Policy{.criterion = Criterion::counter_alone}>},
      {{"echo-synchronous", "echo-time with a flag and no counter", {.links = true, .synchronous = true}},
       make<Policy{.criterion = Criterion::flag_alone}>},
      {{"echo-tree-election", "echo-time whose next initiator is elected over the last wave's tree", links},
       make<Policy{.restart = Restart::elect_on_tree}>},
  };
  return all;
}

void EchoTime::initiate(const Site& site, Out& out) {
  out.begin_wave();
  restrained_ = false;
  join(site, clock_.next(site.self), no_node, out);
}

void EchoTime::on(const Site& site, NodeId from, const Query& query, Out& out) {
  if (query.wave == clock_ && engaged()) {  // Line 10: a secondary query.
    check_completed(site, out);
  } else if (query.wave > clock_) {  // Line 1: a primary query.
    if (engaged()) out.note("collision");
    restrain(site, out);
    join(site, query.wave, from, out);
  }
}

// Lines 2 to 8. A terminal node needs no case of its own: it has heard from every link at once. Line 5, as
// printed, forgets to say so.
void EchoTime::join(const Site& site, Wave wave, NodeId pred, Out& out) {
  clock_ = wave;
  pred_ = pred;
  missing_ = degree(site) - (pred == no_node ? 0 : 1);
  accu_ = 0;
  com_ = false;
  children_ = 0;
  claimant_ = no_node;
  flood(site, pred, Query{wave}, out);
  if (!engaged()) complete(site, out);
}

void EchoTime::extend(NodeId peer, Out& out) {
  ++missing_;
  out.send(peer, Query{clock_});
}

// Lines 12 to 16.
void EchoTime::on(const Site& site, NodeId from, const Echo& echo, Out& out) {
  if (echo.wave != clock_) return;
  accu_ += echo.sum;
  com_ = com_ || echo.failed;
  if (has_one_winner()) children_ |= link_bit(link_to(site, from));
  check_completed(site, out);
}

// Lines 17 and 18.
void EchoTime::check_completed(const Site& site, Out& out) {
  ensure(engaged(), "a wave crosses each link once in each direction");
  if (--missing_ == 0) complete(site, out);
}

void EchoTime::complete(const Site& site, Out& out) {
  if (pred_ != no_node) {  // Line 19.
    out.send(pred_,
             Echo{.wave = clock_, .failed = std::exchange(com_, false), .sum = std::exchange(accu_, 0) + s_});
  } else {
    out.win_wave();
    if (!policy_.supervised) conclude(site, true, out);
  }
}

// Lines 20 and 21.
void EchoTime::conclude(const Site& site, bool trusted, Out& out) {
  const bool balanced = std::exchange(accu_, 0) + s_ == 0;
  const bool stirred = std::exchange(com_, false);
  if (trusted && balanced && !stirred) {
    spread_verdict(site, no_node, out);
  } else {
    out.note("failed wave");
    after_failure(site, out);
  }
}

void EchoTime::on(const Site& site, NodeId from, const Done& /*done*/, Out& out) {
  spread_verdict(site, from, out);
}

// The winning wave's tree costs n - 1 messages, but serves only where no later wave can replace it.
void EchoTime::spread_verdict(const Site& site, NodeId from, Out& out) {
  if (!has_one_winner()) {
    if (policy_.restart == Restart::back_off) out.cancel_timer();
    flood_verdict(site, from, informed_, out);
  } else if (!std::exchange(informed_, true)) {
    out.announce();
    for (std::uint32_t bits = std::exchange(children_, 0); bits != 0; bits &= bits - 1) {
      for (std::size_t link = std::countr_zero(bits); link < site.neighbours.size(); link += 32) {
        if (site.neighbours[link] != from) out.send(site.neighbours[link], Done{});
      }
    }
  }
}

}  // namespace tacet::termination
