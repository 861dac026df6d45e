#include "tacet/protocol/termination/echo_time_variants.hpp"

namespace tacet::termination {
namespace {

template <EchoTime::Policy policy>
EchoTime make(const Site& /*site*/) {
  return EchoTime(policy);
}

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

void EchoTime::start(const Site& site, Out& out) { conclude(site, initiate_or_ask(site, out), out); }

auto EchoTime::initiate(const Site& site, Out& out) -> Outcome {
  out.begin_wave();
  children_ = {};
  claimant_ = no_node;
  restrained_ = false;
  return start_wave(site, out);
}

auto EchoTime::receive(const Site& site, NodeId from, const Query& query, Out& out) -> Outcome {
  return query.wave > clock_ ? join(site, from, query, out) : upon_query(site, from, query, out);
}

auto EchoTime::receive(const Site& site, NodeId from, const Echo& echo, Out& out) -> Outcome {
  if (verdict_on_tree_ && echo.wave == clock_) children_.add(site, from);
  return upon_echo(site, echo, out);
}

void EchoTime::end_wave(const Site& site, Outcome outcome, Out& out) {
  out.win_wave();
  if (outcome == Outcome::terminated) {
    spread_verdict(site, no_node, out);
  } else {
    after_failure(site, out);
  }
}

}  // namespace tacet::termination
