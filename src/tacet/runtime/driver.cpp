#include "tacet/runtime/driver.hpp"

#include <algorithm>

namespace tacet::runtime {

Site Driver::Place::site_for(const Needs& needs) const {
  Site site{.self = self, .size = needs.size_told(size)};
  if (needs.links) site.neighbours = neighbours;
  if (needs.quorums) site.quorum = quorum;
  if (needs.bounded_delay) site.delay_bound = delay_bound;
  return site;
}

Driver::Driver(const AnyAlgorithm& algorithm, Place place, Clock clock, Sinks sinks)
    : needs_(algorithm.info.needs),
      place_(std::move(place)),
      clock_(std::move(clock)),
      sinks_(std::move(sinks)) {
  std::ranges::sort(place_.neighbours);
  std::ranges::sort(place_.quorum);
  machine_ = algorithm.make(update_site());
}

void Driver::restart(std::optional<wire::Bytes> stored) {
  stored_ = std::move(stored);
  Event event{.kind = Event::Kind::restart};
  if (stored_) event.bytes = *stored_;
  step(event);
}

void Driver::step(const Event& event) {
  const bool link_up = event.kind == Event::Kind::link_up;
  if ((link_up || event.kind == Event::Kind::link_down) && !change_link(event.peer, link_up)) return;
  if (event.kind == Event::Kind::timer) timers_.cancel(event.timer);
  apply(event);
  while (out_.stored && machine_.type().handlers.stored) apply({.kind = Event::Kind::stored});
}

std::optional<Seconds> Driver::next_timer(std::uint32_t among) const {
  return timers_.any(among) ? std::optional(timers_.due(timers_.first(among))) : std::nullopt;
}

std::optional<TimerId> Driver::due_timer(std::uint32_t among) const {
  const std::optional<Seconds> due = next_timer(among);
  return due && *due <= clock_.now() ? std::optional(timers_.first(among)) : std::nullopt;
}

const Site& Driver::update_site() {
  site_ = place_.site_for(needs_);
  if (needs_.clock) site_.now = static_cast<Ticks>(clock_.now() / clock_.tick);
  return site_;
}

bool Driver::change_link(NodeId peer, bool up) {
  std::vector<NodeId>& neighbours = place_.neighbours;
  const auto place = std::ranges::lower_bound(neighbours, peer);
  if (up == (place != neighbours.end() && *place == peer)) return false;
  if (up) {
    neighbours.insert(place, peer);
  } else {
    neighbours.erase(place);
  }
  return true;
}

void Driver::apply(const Event& event) {
  machine_.step(update_site(), event, out_);
  if (out_.stored) {
    if (sinks_.store) sinks_.store(*out_.stored);
    stored_ = out_.stored;
  }
  for (const auto& [to, message] : out_.sends) {
    sinks_.send(to, message);
    ++messages_sent_;
  }
  // A timer that waits for answers runs from when the questions have left.
  for (const auto& [id, after] : out_.timers) {
    after ? timers_.set(id, clock_.now() + static_cast<double>(*after) * clock_.tick) : timers_.cancel(id);
  }
  if (sinks_.stepped) sinks_.stepped(event, out_);
}

}  // namespace tacet::runtime
