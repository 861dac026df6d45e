#include "tacet/problem/lease/hosts.hpp"

#include <utility>

#include "tacet/base/detail/describe.hpp"
#include "tacet/base/error.hpp"
#include "tacet/check/encoding.hpp"
#include "tacet/machine/detail/step.hpp"

namespace tacet::check {
namespace {

using Client = LeaseHost::Client;
using Kind = LeaseInput::Kind;
using lease::Outcome;

constexpr unsigned number_bits = 24;
constexpr lease::Token token_block = 20;

void take_down(LeaseHost& host) {
  host.agent.clear();
  host.phase = lease::Phase::stopped;
  host.writing.reset();
  ++host.restarts;
  if (host.client == Client::waiting) host.client = Client::idle;
}

void tell_client(LeaseHost& host, const lease::LeasedMajority& agent, const lease::Notice& event) {
  if (event.outcome == Outcome::granted || event.outcome == Outcome::extended) {
    host.client = Client::holding;
    host.ticket = *agent.ticket(event.id);
  } else if (event.outcome != Outcome::lost) {
    host.client = Client::idle;
  }
}

}  // namespace

std::uint32_t LeaseHosts::initial(lease::Peer self) {
  LeaseHost host;
  host.self = self;
  host.entries_left = self < cluster_.requesters ? cluster_.entries : 0;
  if (!cluster_.fresh)
    host.disk = {self + 1, true, {}, cluster_.uneven && self == 0 ? 5 * token_block : 0, 0, {}};
  const std::scoped_lock lock(mutex_);
  return number_of(hosts_, std::move(host));
}

const LeaseHosts::Transition& LeaseHosts::step(std::uint32_t number, LeaseInput input, lease::Time now) {
  const std::uint64_t key = (std::uint64_t{number} << 40U) | (std::uint64_t{input.message} << 16U) |
                            (static_cast<std::uint64_t>(now) << 8U) | (input.peer << 4U) |
                            static_cast<std::uint64_t>(input.kind);
  if (const Transition* known = memo_.find(key)) return *known;

  LeaseHost next = host(number);
  lease::Out out;
  if (input.kind == Kind::crash) {
    take_down(next);
  } else if (input.kind == Kind::wipe) {
    next.disk = {};
  } else if (next.up() || input.kind == Kind::start) {
    run_agent(next, input, now, out);
  }
  if (input.kind == Kind::release) next.client = Client::idle;
  if (next.client == Client::idle) next.ticket = {};

  const std::scoped_lock lock(mutex_);
  if (const Transition* known = memo_.find(key)) return *known;
  Transition& transition = transitions_.emplace_back();
  transition.host = number_of(hosts_, std::move(next));
  for (lease::Out::Outgoing& send : out.sends) {
    transition.sends.push_back({send.to, number_of(messages_, std::move(send.message))});
  }
  transition.events = std::move(out.notices);
  memo_.add(key, &transition);
  memory_ += 4 * sizeof(Transition);  // With its lists and its slots in the memo.
  return transition;
}

model::Trace::View LeaseHosts::view(std::uint32_t number) const {
  using Status = model::Trace::Status;
  const LeaseHost& shown = host(number);
  if (!shown.up()) return {.status = Status::down};
  const Status busy = shown.client == Client::holding ? Status::holding : Status::waiting;
  return {.status = shown.client == Client::idle ? Status::idle : busy,
          .variables = variables_of(load(shown))};
}

template <class T>
std::uint32_t LeaseHosts::number_of(Numbered<T>& table, T value) {
  const auto [at, is_new] = table.numbers.try_emplace(to_state(value), table.values.size());
  if (is_new) {
    if (at->second >> number_bits != 0) throw UsageError("the model has too many states of one host");
    table.by_number.push_back(&table.values.emplace_back(std::move(value)));
    memory_ += (3 * at->first.size()) + sizeof(T) + 100;
  }
  return at->second;
}

lease::Config LeaseHosts::config_of(const LeaseHost& host) const {
  return {.self = host.self,
          .members = cluster_.members,
          .run = (host.restarts * 10) + host.self + 1,
          .longest_lease = lease_ticks,
          .longest_round_trip = 0,
          .drift_ppm = 0,
          .usual_lease = lease_ticks,
          .resend = 1,
          .patience = lease_ticks,
          .timer_step = 1,
          .token_block = token_block,
          .guards = cluster_.guards};
}

lease::LeasedMajority LeaseHosts::load(const LeaseHost& host) const {
  lease::LeasedMajority agent(config_of(host));
  wire::Reader in(host.agent);
  wire::decode(in, agent);
  return agent;
}

void LeaseHosts::run_agent(LeaseHost& host, LeaseInput input, lease::Time now, lease::Out& out) const {
  lease::LeasedMajority agent = host.up() ? load(host) : lease::LeasedMajority(config_of(host));
  if (!host.up()) agent.on_restart(lease::site_at(now), host.disk, out);
  switch (input.kind) {
    case Kind::acquire: {
      const bool shared = host.self + cluster_.shared >= cluster_.requesters;
      --host.entries_left;
      host.client = Client::waiting;
      agent.on(lease::site_at(now),
               lease::Ask{.name = "x",
                          .mode = shared ? lease::Mode::shared : lease::Mode::exclusive,
                          .lease = lease_ticks,
                          .wait = cluster_.attempts ? 0 : lease::never},
               out);
      break;
    }
    case Kind::release:
      agent.on(lease::site_at(now), lease::Leave{host.ticket.place.id}, out);
      break;
    case Kind::receive:
      tacet::deliver(agent, lease::site_at(now), input.peer, message(input.message), out);
      break;
    case Kind::link_up:
      agent.link_up(lease::site_at(now), input.peer, out);
      break;
    case Kind::link_down:
      agent.link_down(lease::site_at(now), input.peer, out);
      break;
    case Kind::write:
      host.disk = *std::exchange(host.writing, std::nullopt);
      agent.on_stored(lease::site_at(now), out);
      break;
    case Kind::stop:
      agent.on(lease::site_at(now), lease::Stop{}, out);
      host.disk = out.stored.value_or(host.writing.value_or(host.disk));
      take_down(host);
      return;
    default:
      if (input.kind == Kind::start && host.client == Client::holding)
        agent.on(lease::site_at(now), lease::Adopt{host.ticket}, out);
      agent.on_timer(lease::site_at(now), out);
  }
  while (out.stored && !cluster_.slow_disks) {
    host.disk = *std::exchange(out.stored, std::nullopt);
    agent.on_stored(lease::site_at(now), out);
  }
  if (out.stored) host.writing = std::move(out.stored);
  for (const lease::Notice& event : out.notices) tell_client(host, agent, event);
  host.phase = agent.phase();
  host.agent = wire::to_bytes(agent);
}

}  // namespace tacet::check
