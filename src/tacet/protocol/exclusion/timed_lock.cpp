#include "tacet/protocol/exclusion/timed_lock.hpp"

#include "tacet/protocol/exclusion/contract.hpp"

namespace tacet::exclusion {

void TimedLock::on_start(const Site& site, Out& out) { step(site, {.kind = Event::Kind::start}, out); }

void TimedLock::on(const Site& site, Lock /*input*/, Out& out) {
  ensure(stage_ == Stage::idle || stage_ == Stage::abandoned, "a node has one caller at a time");
  if (std::exchange(stage_, Stage::waiting) == Stage::abandoned) {
    out.note(taken_over);
  } else {
    step(site, Event::given(Contract::Input(Acquire{})), out);
  }
}

void TimedLock::on(const Site& /*site*/, GiveUp /*input*/, Out& /*out*/) {
  ensure(stage_ == Stage::waiting, "only a caller that waits gives up");
  stage_ = Stage::abandoned;
}

void TimedLock::on(const Site& site, Unlock /*input*/, Out& out) {
  ensure(holds(), "only the holder unlocks");
  release(site, out);
}

void TimedLock::receive(const Site& site, NodeId from, std::span<const std::byte> inner, Out& out) {
  step(site, Event::message(from, inner), out);
}

void TimedLock::on_timer(const Site& site, TimerId id, Out& out) { step(site, Event::timeout(id), out); }

void TimedLock::step(const Site& site, const Event& event, Out& out) {
  if (!relay(site, event, out)) return;
  if (stage_ == Stage::abandoned) {
    out.note(unwanted_grant);
    return release(site, out);
  }
  ensure(stage_ == Stage::waiting, "a lock grants only what was asked for");
  stage_ = Stage::holding;
}

void TimedLock::release(const Site& site, Out& out) {
  stage_ = Stage::idle;
  ensure(!relay(site, Event::given(Contract::Input(Release{})), out), "a lock grants nothing on release");
}

// Runs the lock inside. Returns whether it granted.
bool TimedLock::relay(const Site& site, const Event& event, Out& out) {
  lock_.step(site, event, out.inner);
  for (auto& [to, bytes] : out.inner.sends) out.send(to, Inner{std::move(bytes)});
  for (const std::string_view note : out.inner.notes) out.note(note);
  out.relay_timers(out.inner);
  return out.inner.outputs.as<Contract::Outputs>().granted;
}

}  // namespace tacet::exclusion
