#include "tacet/sim/lease/cluster.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tacet/base/detail/describe.hpp"
#include "tacet/machine/detail/step.hpp"

namespace tacet::sim {
namespace {

constexpr std::int64_t million = 1'000'000;

std::int64_t scaled(std::int64_t value, std::int64_t times, std::int64_t over) {
  return (value / over * times) + (value % over * times / over);
}

std::string words_for(const lease::Notice& event) {
  constexpr std::array words{"enters", "has its lease extended", "is told busy", "finds no majority",
                             "loses the lock"};
  const char* what = words.at(static_cast<std::size_t>(event.outcome));
  return event.outcome == lease::Outcome::granted ? fmt::format("{} with token {}", what, event.token) : what;
}

}  // namespace

LeaseCluster::LeaseCluster(const Setup& setup, Random& random, model::Trace* trace)
    : setup_(setup), random_(random), trace_(trace), hosts_(setup.hosts) {
  for (NodeId host = 0; host < setup.hosts; ++host) {
    Host& at = hosts_[host];
    const bool is_member = host < setup.config.members;
    at.links.resize(is_member ? setup.hosts : setup.config.members);
    at.clock_offset = static_cast<lease::Time>(random.below(lease::second));
    // The extremes are what a margin for drift must survive.
    at.drift_ppm = random.chance(0.5) ? setup.drift_ppm : 0;
    if (is_member && !setup.fresh) at.disk = {host + 1, true, {}, 0, 0, {}};
    if (trace == nullptr) continue;
    trace->names.push_back(std::to_string(host));
    trace->initial.push_back(view_of(host));
  }
  for (NodeId host = 0; host < setup.hosts; ++host) start(host);
}

bool LeaseCluster::step() {
  if (queue_.empty()) return false;
  Event event = queue_.pop();
  const NodeId host = event.host;
  if (host != no_node && hosts_[host].paused_until > now()) {
    if (std::holds_alternative<Alarm>(event.what)) hosts_[host].alarm = hosts_[host].paused_until;
    queue_.push(hosts_[host].paused_until, std::move(event));
    return true;
  }
  if (const auto* delivery = std::get_if<Delivery>(&event.what)) {
    deliver(host, *delivery);
  } else if (const auto* action = std::get_if<std::function<void()>>(&event.what)) {
    (*action)();
  } else {
    ring(host);
  }
  return true;
}

void LeaseCluster::run_for(Ticks span) {
  bool over = false;
  later(span, no_node, [&] { over = true; });
  while (!over) step();
}

void LeaseCluster::later(Ticks delay, NodeId host, std::function<void()> action) {
  queue_.push(now() + delay, {host, std::move(action)});
}

const lease::LeasedMajority* LeaseCluster::agent(NodeId host) const {
  return hosts_[host].agent ? &*hosts_[host].agent : nullptr;
}

lease::Time LeaseCluster::clock(NodeId host) const {
  const Host& at = hosts_[host];
  return at.clock_offset +
         scaled(static_cast<lease::Time>(now()) * tick_span, million + at.drift_ppm, million);
}

lease::Time LeaseCluster::true_time(NodeId host, lease::Time reading) const {
  const Host& at = hosts_[host];
  return scaled(reading - at.clock_offset + 1, million, million + at.drift_ppm) + (at.drift_ppm > 0 ? 1 : -1);
}

lease::RequestId LeaseCluster::acquire(NodeId host, lease::Ask ask) {
  begin(host, "asks");
  hosts_[host].agent->on(lease::site_at(clock(host)), std::move(ask), out_);
  const lease::RequestId id = hosts_[host].agent->last_request();
  carry_out(host);
  return id;
}

void LeaseCluster::release(NodeId host, lease::RequestId id) {
  begin(host, "leaves");
  hosts_[host].agent->on(lease::site_at(clock(host)), lease::Leave{id}, out_);
  carry_out(host);
}

void LeaseCluster::adopt(NodeId host, const lease::Ticket& ticket) {
  begin(host, "takes over a holder");
  hosts_[host].agent->on(lease::site_at(clock(host)), lease::Adopt{ticket}, out_);
  carry_out(host);
}

void LeaseCluster::crash(NodeId host, Ticks unnoticed) {
  Host& at = hosts_[host];
  begin(host, "crashes");
  if (at.writing && random_.chance(0.5)) at.disk = *at.writing;
  go_down(host, unnoticed);
}

void LeaseCluster::stop(NodeId host) {
  Host& at = hosts_[host];
  begin(host, "stops");
  at.agent->on(lease::site_at(clock(host)), lease::Stop{}, out_);
  at.disk = out_.stored.value_or(at.writing.value_or(at.disk));
  for (lease::Out::Outgoing& send : out_.sends) transmit(host, send);
  out_.clear();
  go_down(host, 2 * setup_.delay.mean());
}

void LeaseCluster::start(NodeId host) {
  Host& at = hosts_[host];
  lease::Config config = setup_.config;
  config.self = host;
  config.run = at.run = random_.between(1, std::uint64_t{1} << 48U);
  begin(host, "starts");
  at.agent.emplace(config).on_restart(lease::site_at(clock(host)), at.disk, out_);
  carry_out(host);
  for (NodeId peer = 0; peer < at.links.size(); ++peer) connect(host, peer);
  if (on_start) on_start(host);
}

void LeaseCluster::pause(NodeId host, Ticks span) {
  hosts_[host].paused_until = std::max(hosts_[host].paused_until, now() + span);
}

void LeaseCluster::stall_disk(NodeId host, Ticks span) { hosts_[host].disk_stalled_until = now() + span; }

void LeaseCluster::block(NodeId from, NodeId to, Ticks span) {
  if (to < hosts_[from].links.size()) hosts_[from].links[to].blocked_until = now() + span;
}

void LeaseCluster::reset_link(NodeId a, NodeId b, Ticks span) {
  if (a == b || b >= hosts_[a].links.size()) return;
  for (const auto& ends : {std::pair{a, b}, std::pair{b, a}}) {
    // A paused host may hear of the break only after it has the next connection.
    later(0, ends.first, [this, ends, newest = connections_] {
      if (hosts_[ends.first].links[ends.second].connection <= newest) set_link(ends.first, ends.second, 0);
    });
  }
  later(span, no_node, [=, this] { connect(a, b); });
}

void LeaseCluster::deliver(NodeId host, const Delivery& delivery) {
  Host& at = hosts_[host];
  const bool arrives = at.links[delivery.from].connection == delivery.connection;
  if (trace_ != nullptr) {
    const double time = setup_.delay.to_units(now());
    arrives ? trace_->begin_delivery(time, delivery.traced) : trace_->lose(time, delivery.traced);
  }
  if (!arrives) return;
  tacet::deliver(*at.agent, lease::site_at(clock(host)), delivery.from, delivery.message, out_);
  carry_out(host);
}

void LeaseCluster::ring(NodeId host) {
  Host& at = hosts_[host];
  if (at.alarm != now()) return;
  at.alarm.reset();
  if (!at.agent) return;
  begin(host, "timer");
  at.agent->on_timer(lease::site_at(clock(host)), out_);
  carry_out(host);
}

void LeaseCluster::connect(NodeId a, NodeId b) {
  if (a == b || !hosts_[a].agent || !hosts_[b].agent) return;
  const std::uint64_t connection = ++connections_;
  for (const auto& ends : {std::pair{a, b}, std::pair{b, a}}) {
    later(0, ends.first, [this, ends, connection, run = hosts_[ends.first].run] {
      if (hosts_[ends.first].run == run) set_link(ends.first, ends.second, connection);
    });
  }
}

void LeaseCluster::set_link(NodeId host, NodeId peer, std::uint64_t connection) {
  Host& at = hosts_[host];
  if (!at.agent || (connection != 0 && connection < at.links[peer].connection)) return;
  begin(host, connection == 0 ? "a link goes down" : "a link comes up");
  if (std::exchange(at.links[peer].connection, connection) != 0)
    at.agent->link_down(lease::site_at(clock(host)), peer, out_);
  if (connection != 0) at.agent->link_up(lease::site_at(clock(host)), peer, out_);
  carry_out(host);
}

void LeaseCluster::go_down(NodeId host, Ticks unnoticed) {
  Host& at = hosts_[host];
  at.agent.reset();
  at.writing.reset();
  at.run = 0;
  if (trace_ != nullptr) trace_->end_step(view_of(host));
  for (NodeId peer = 0; peer < at.links.size(); ++peer) {
    const std::uint64_t connection = std::exchange(at.links[peer].connection, 0);
    if (connection == 0) continue;
    later(unnoticed, peer, [=, this] {
      if (hosts_[peer].links[host].connection == connection) set_link(peer, host, 0);
    });
  }
}

void LeaseCluster::begin(NodeId host, const char* what) {
  if (trace_ != nullptr) trace_->begin_step(setup_.delay.to_units(now()), host, what);
}

void LeaseCluster::carry_out(NodeId host) {
  Host& at = hosts_[host];
  for (lease::Out::Outgoing& send : out_.sends) transmit(host, send);
  if (out_.stored) {
    at.writing = std::move(out_.stored);
    write_soon(host);
  }
  for (const lease::Notice& event : out_.notices) {
    if (trace_ != nullptr) trace_->note(words_for(event));
    if (on_event) on_event(host, event);
  }
  out_.clear();
  if (trace_ != nullptr) trace_->end_step(view_of(host));

  const lease::Time next = at.agent->next_tick();
  if (next == lease::never) return;
  const auto due =
      static_cast<Ticks>(std::max<lease::Time>(true_time(host, next) + tick_span - 1, 0) / tick_span);
  const Ticks time = std::max(due, now());
  if (at.alarm && *at.alarm <= time) return;
  at.alarm = time;
  queue_.push(time, {host, Alarm{}});
}

void LeaseCluster::transmit(NodeId from, lease::Out::Outgoing& send) {
  ++tallies_.at(send.message.index());
  const Link& link = hosts_[from].links[send.to];
  Delivery delivery{from, link.connection, 0, std::move(send.message)};
  if (trace_ != nullptr) delivery.traced = trace_->send(send.to, describe(delivery.message));
  if (link.connection == 0 || link.blocked_until > now() || (noise.loss > 0 && random_.chance(noise.loss))) {
    delivery.connection = ~std::uint64_t{0};  // It travels only so that a trace can show its loss.
  }
  Ticks arrival = now() + setup_.delay.draw(random_);
  if (noise.lateness > 0 && random_.chance(noise.lateness)) {
    if (random_.chance(0.5)) queue_.push(arrival, {send.to, delivery});
    arrival += random_.below(noise.longest);
  } else if (setup_.fifo) {
    arrival = order_.arrival(from, send.to, now(), arrival);
  }
  queue_.push(arrival, {send.to, std::move(delivery)});
}

void LeaseCluster::write_soon(NodeId host) {
  const Ticks stalled = std::max(hosts_[host].disk_stalled_until, now()) - now();
  later(stalled + setup_.delay.draw(random_), host, [this, host, run = hosts_[host].run] {
    Host& at = hosts_[host];
    if (at.run != run) return;
    begin(host, "a write reaches the disk");
    at.disk = *std::exchange(at.writing, std::nullopt);
    at.agent->on_stored(lease::site_at(clock(host)), out_);
    carry_out(host);
  });
}

model::Trace::View LeaseCluster::view_of(NodeId host) const {
  using Status = model::Trace::Status;
  const lease::LeasedMajority* shown = agent(host);
  if (shown == nullptr) return {.status = Status::down};
  model::Trace::View view{.status = Status::idle};
  view.variables.emplace_back("phase", to_text(shown->phase()));
  for (const lease::Ticket& ticket : shown->tickets()) {
    const bool holds = ticket.valid_until > clock(host);
    if (holds || (ticket.token == 0 && view.status == Status::idle))
      view.status = holds ? Status::holding : Status::waiting;
  }
  for (const lease::LockView& lock : shown->locks()) {
    std::string claims;
    for (const lease::ClaimView& claim : lock.claims) {
      claims += fmt::format("{}{}{}", claims.empty() ? "" : ", ", claim.who, claim.voted ? " (voted)" : "");
    }
    view.variables.emplace_back("lock " + lock.name, claims);
  }
  return view;
}

}  // namespace tacet::sim
