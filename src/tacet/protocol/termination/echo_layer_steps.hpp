#pragma once

// EchoLayer's members. Only the source file of each piggyback includes this, so each is compiled once.

#include "tacet/base/error.hpp"
#include "tacet/protocol/termination/echo_layer.hpp"

namespace tacet::termination {

template <class Piggyback>
void EchoLayer<Piggyback>::start(const Site& site, Out& out) {
  step(site, out, [&](auto& inner) { return waves_.initiate_or_ask(site, inner); });
}

template <class Piggyback>
void EchoLayer<Piggyback>::on(const Site& site, NodeId from, const CarrierQuery& query, Out& out) {
  if (stopped() || query.body.wave < waves_.clock()) return;
  // Only a link that is newer than this node's echo can bring the same wave again.
  if (query.body.wave == waves_.clock() && !wave().engaged) return;
  if (piggyback_.accepts(from, query.body.wave, query.payload)) {
    step(site, out, [&](auto& inner) { return waves_.receive(site, from, query.body, inner); });
  } else {
    out.note("held");
    held_queries_.emplace_back(from, query);
  }
}

template <class Piggyback>
void EchoLayer<Piggyback>::on(const Site& site, NodeId from, const CarrierEcho& echo, Out& out) {
  if (stopped() || echo.body.wave != waves_.clock()) return;
  if (piggyback_.accepts(from, echo.body.wave, echo.payload)) {
    piggyback_.absorb(echo.payload);
    step(site, out, [&](auto& inner) { return waves_.receive(site, from, echo.body, inner); });
  } else {
    out.note("held");
    held_echoes_.emplace_back(from, echo);
  }
}

template <class Piggyback>
void EchoLayer<Piggyback>::on(const Site& site, NodeId from, const Done& done, Out& out) {
  step(site, out, [&](auto& inner) { waves_.on(site, from, done, inner); });
}

template <class Piggyback>
void EchoLayer<Piggyback>::on(const Site& site, NodeId from, const EchoTime::Ask& ask, Out& out) {
  step(site, out, [&](auto& inner) { waves_.on(site, from, ask, inner); });
}

template <class Piggyback>
void EchoLayer<Piggyback>::on(const Site& site, NodeId from, const CutOff& cut_off, Out& out) {
  if (stopped()) return;
  cut_off_ = cut_off;
  out.findings.cut_off = cut_off.reached;
  flood(site, from, cut_off, out);
}

template <class Piggyback>
auto EchoLayer<Piggyback>::sent(const Site& /*site*/, NodeId to, Out& /*out*/) -> Tag {
  waves_.count(1, 0);
  return piggyback_.sent(to);
}

template <class Piggyback>
void EchoLayer<Piggyback>::received(const Site& /*site*/, NodeId from, Tag tag, Out& out) {
  waves_.count(0, 1);
  piggyback_.received(from, tag, out.findings);
}

// Only a basic message can make a held message acceptable, and it leaves the node active until now.
template <class Piggyback>
void EchoLayer<Piggyback>::idle(const Site& site, Out& out) {
  piggyback_.idle();
  for (const auto& [from, query] : std::exchange(held_queries_, {})) on(site, from, query, out);
  for (const auto& [from, echo] : std::exchange(held_echoes_, {})) on(site, from, echo, out);
}

template <class Piggyback>
WaveView EchoLayer<Piggyback>::wave() const {
  WaveView view = waves_.wave();
  view.engaged = view.engaged && !stopped();
  return view;
}

template <class Piggyback>
void EchoLayer<Piggyback>::relay(const Site& site, Wave before, EchoTime::Out& inner, Out& out) {
  if (waves_.clock() != before) piggyback_.enter(site, waves_.clock(), out.findings);
  for (const auto& [to, message] : inner.sends) forward(site, to, message, out);
  for (const std::string_view note : inner.notes) out.note(note);
  if (inner.wave_begun) out.begin_wave();
  if (inner.terminated) out.announce();
  if (inner.wave_won) out.win_wave();
}

// This node's wave has won. The piggyback has its say before the wave's own verdict counts.
template <class Piggyback>
void EchoLayer<Piggyback>::conclude(const Site& site, EchoTime::Outcome outcome, Out& out) {
  const bool trusted = piggyback_.conclude(site, out.findings);
  if (out.findings.cut_off) return on(site, no_node, CutOff{*out.findings.cut_off}, out);
  if (!trusted) outcome = EchoTime::Outcome::failed;
  step(site, out, [&](auto& inner) { waves_.conclude(site, outcome, inner); });
}

template <class Piggyback>
void EchoLayer<Piggyback>::forward(const Site& site, NodeId to, const EchoTime::Message& message, Out& out) {
  if (const auto* query = std::get_if<Query>(&message)) {
    out.send(to, CarrierQuery{*query, piggyback_.query_payload(to)});
  } else if (const auto* echo = std::get_if<EchoTime::Echo>(&message)) {
    out.send(to, CarrierEcho{*echo, piggyback_.echo_payload(site, to)});
  } else if (const auto* ask = std::get_if<EchoTime::Ask>(&message)) {
    out.send(to, *ask);
  } else {
    ensure(std::holds_alternative<Done>(message), "a layer's restart rule is to eliminate or to ask");
    out.send(to, Done{});
  }
}

}  // namespace tacet::termination
