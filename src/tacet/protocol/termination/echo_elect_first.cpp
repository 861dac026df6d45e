#include "tacet/protocol/termination/echo_elect_first.hpp"

#include "tacet/base/error.hpp"

namespace tacet::termination {
namespace {

void pass_messages(const auto& step, EchoElectFirst::Out& out) {
  for (const auto& outgoing : step.sends) {
    const auto send = [&]<class Kind>(const Kind& message) {
      if constexpr (std::is_constructible_v<EchoElectFirst::Message, Kind>) {
        out.send(outgoing.to, message);
      } else {
        throw_broken_invariant("the rule to ask needs no grant and no wake-up");
      }
    };
    std::visit(send, outgoing.message);
  }
  for (const std::string_view note : step.notes) out.note(note);
}

void pass_on(const EchoTime::Out& step, EchoElectFirst::Out& out) {
  pass_messages(step, out);
  if (step.wave_begun) out.begin_wave();
  if (step.wave_won) out.win_wave();
  if (step.terminated) out.announce();
}

}  // namespace

std::span<const Algorithm<EchoElectFirst>> EchoElectFirst::variants() {
  static constexpr Algorithm<EchoElectFirst> all[] = {
      {{"echo-elect-first",
        "echo-time with one initiator, chosen by a separate election",
        {.links = true, .fifo = true}},
       [](const Site&) { return EchoElectFirst(); }},
  };
  return all;
}

bool EchoElectFirst::may_start(const Site& site) const {
  return !election_.awake() || (waves_.clock().exists() && waves_.may_start(site));
}

void EchoElectFirst::start(const Site& site, Out& out) {
  if (election_.awake()) {
    EchoTime::Out step;
    waves_.start(site, step);
    pass_on(step, out);
  } else {
    Election::Out step;
    election_.wake(site, step);
    follow(site, step, out);
  }
}

void EchoElectFirst::on_election(const Site& site, NodeId from, const Election::Message& message, Out& out) {
  Election::Out step;
  election_.receive(site, from, message, step);
  follow(site, step, out);
}

void EchoElectFirst::on_wave(const Site& site, NodeId from, const EchoTime::Message& message, Out& out) {
  EchoTime::Out step;
  deliver(waves_, site, from, message, step);
  pass_on(step, out);
}

void EchoElectFirst::follow(const Site& site, const Election::Out& step, Out& out) {
  pass_messages(step, out);
  if (!step.elected) return;
  EchoTime::Out first_wave;
  waves_.conclude(site, waves_.initiate(site, first_wave), first_wave);
  pass_on(first_wave, out);
}

}  // namespace tacet::termination
