#include "tacet/problem/lease/move.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tacet/base/detail/describe.hpp"

namespace tacet::check {

using Client = LeaseHost::Client;
using Kind = LeaseInput::Kind;
using Letter = LeaseLetter;
using lease::Outcome;
using lease::Peer;

void LeaseMove::give(Peer node, LeaseInput input) {
  const LeaseHost& before = host(node);
  const LeaseHosts::Transition& transition = hosts_.step(world.hosts[node], input, world.now);
  world.hosts[node] = transition.host;
  if (input.kind == Kind::release) world.judge.leave(node);
  for (const auto& [to, message] : transition.sends) post({node, to, message});
  for (const lease::Notice& event : transition.events) judge(node, event);
  if (input.kind == Kind::receive && before.phase == lease::Phase::recovering &&
      host(node).phase == lease::Phase::voting) {
    see(votes_learned);
  }
}

void LeaseMove::deliver(std::size_t index) {
  const Letter letter = world.letters[index];
  world.letters.erase(world.letters.begin() + static_cast<std::ptrdiff_t>(index));
  const auto* inquire = std::get_if<lease::Inquire>(&hosts_.message(letter.message));
  if (inquire != nullptr && inquire->yield && host(letter.to).client == Client::waiting) see(yield);
  if (narrating_) step.received = transfer(letter);
  give(letter.to, {Kind::receive, letter.from, letter.message});
}

void LeaseMove::take_down(Peer node, Kind how) {
  std::erase_if(world.letters, [&](const Letter& letter) {
    return letter.to == node || (letter.from == node && how == Kind::crash);
  });
  give(node, {how});
}

void LeaseMove::start(Peer node) {
  std::erase_if(world.letters, [&](const Letter& letter) { return letter.from == node; });
  give(node, {Kind::start});
  for (Peer other = 0; other < world.hosts.size(); ++other) {
    if (other == node || !host(other).up() || world.is_cut(node, other)) continue;
    give(other, {Kind::link_down, node});
    tell_both(node, other, Kind::link_up);
  }
}

void LeaseMove::cut(Peer a, Peer b) {
  world.cut |= LeaseWorld::pair_bit(a, b);
  std::erase_if(world.letters, [&](const Letter& letter) { return letter.touches(a) && letter.touches(b); });
  tell_both(a, b, Kind::link_down);
}

void LeaseMove::mend(Peer a, Peer b) {
  world.cut &= ~LeaseWorld::pair_bit(a, b);
  if (host(a).up() && host(b).up()) tell_both(a, b, Kind::link_up);
}

void LeaseMove::tick(Peer stalled) {
  ++world.now;
  for (Peer node = 0; node < world.hosts.size(); ++node) {
    if (node != stalled) give(node, {Kind::tick});
  }
}

Transfer LeaseMove::transfer(const Letter& letter) const {
  return {letter.from, letter.to, describe(hosts_.message(letter.message))};
}

void LeaseMove::tell_both(Peer a, Peer b, Kind kind) {
  give(a, {kind, b});
  give(b, {kind, a});
}

void LeaseMove::post(const Letter& letter) {
  if (!host(letter.to).up()) return;
  world.letters.insert(std::ranges::upper_bound(world.letters, letter.link(), {}, &Letter::link), letter);
  if (narrating_) step.sent.push_back(transfer(letter));
}

void LeaseMove::judge(Peer node, const lease::Notice& event) {
  auto found = model::LeaseFault::none;
  const char* words = event.outcome == Outcome::busy ? "busy" : "no majority";
  if (event.outcome == Outcome::granted) {
    found = world.judge.enter(world.now, node, host(node).ticket.mode, event.token, event.valid_until);
    see(world.judge.holders(world.now) > 1 ? sharing : grant);
    words = "granted";
  } else if (event.outcome == Outcome::extended) {
    found = world.judge.extend(world.now, node, event.valid_until);
    see(event.id.run / 10 == host(node).restarts ? renewal : adoption);
    words = "extended";
  } else if (event.outcome == Outcome::lost) {
    see(lapse);
    words = "lost";
  } else if (event.outcome == Outcome::busy) {
    see(busy);
  }
  if (found != model::LeaseFault::none) fault = found;
  if (!narrating_) return;
  step.outcomes.push_back(fmt::format("{} {}", node, words));
  if (event.token != 0)
    step.outcomes.back() += fmt::format(" token={} until={}", event.token, event.valid_until);
}

}  // namespace tacet::check
