#pragma once

// EchoLayer's members. Only the source file of each rider includes this, so each is compiled once.

#include "tacet/base/error.hpp"
#include "tacet/protocol/termination/echo_layer.hpp"

namespace tacet::termination {

template <class Rider>
void EchoLayer<Rider>::start(const Site& site, Out& out) {
  step(site, out, [&](auto& inner) { waves_.start(site, inner); });
}

template <class Rider>
void EchoLayer<Rider>::on(const Site& site, NodeId from, const NotedQuery& query, Out& out) {
  if (stopped() || query.body.wave < waves_.clock()) return;
  if (rider_.accepts(from, query.body.wave, query.note)) {
    step(site, out, [&](auto& inner) { waves_.on(site, from, query.body, inner); });
  } else {
    out.note("held");
    held_queries_.emplace_back(from, query);
  }
}

template <class Rider>
void EchoLayer<Rider>::on(const Site& site, NodeId from, const NotedEcho& echo, Out& out) {
  if (stopped() || echo.body.wave != waves_.clock()) return;
  if (rider_.accepts(from, echo.body.wave, echo.note)) {
    rider_.absorb(echo.note);
    step(site, out, [&](auto& inner) { waves_.on(site, from, echo.body, inner); });
  } else {
    out.note("held");
    held_echoes_.emplace_back(from, echo);
  }
}

template <class Rider>
void EchoLayer<Rider>::on(const Site& site, NodeId from, const Done& done, Out& out) {
  step(site, out, [&](auto& inner) { waves_.on(site, from, done, inner); });
}

template <class Rider>
void EchoLayer<Rider>::on(const Site& site, NodeId from, const EchoTime::Ask& ask, Out& out) {
  step(site, out, [&](auto& inner) { waves_.on(site, from, ask, inner); });
}

template <class Rider>
void EchoLayer<Rider>::on(const Site& site, NodeId from, const CutOff& cut_off, Out& out) {
  if (stopped()) return;
  cut_off_ = cut_off;
  out.findings.cut_off = cut_off.reached;
  flood(site, from, cut_off, out);
}

template <class Rider>
auto EchoLayer<Rider>::sent(const Site& /*site*/, NodeId to, Out& /*out*/) -> Tag {
  waves_.count(1, 0);
  return rider_.sent(to);
}

template <class Rider>
void EchoLayer<Rider>::received(const Site& /*site*/, NodeId from, Tag tag, Out& out) {
  waves_.count(0, 1);
  rider_.received(from, tag, out.findings);
}

// Only a basic message can make a held message acceptable, and it leaves the node active until now.
template <class Rider>
void EchoLayer<Rider>::idle(const Site& site, Out& out) {
  rider_.idle();
  for (const auto& [from, query] : std::exchange(held_queries_, {})) on(site, from, query, out);
  for (const auto& [from, echo] : std::exchange(held_echoes_, {})) on(site, from, echo, out);
}

template <class Rider>
WaveView EchoLayer<Rider>::wave() const {
  WaveView view = waves_.wave();
  view.engaged = view.engaged && !stopped();
  return view;
}

template <class Rider>
void EchoLayer<Rider>::relay(const Site& site, Wave before, EchoTime::Out& inner, Out& out) {
  if (waves_.clock() != before) rider_.enter(site, waves_.clock(), out.findings);
  for (const auto& [to, message] : inner.sends) forward(site, to, message, out);
  for (const std::string_view note : inner.notes) out.note(note);
  if (inner.wave_begun) out.begin_wave();
  if (inner.terminated) out.announce();
  if (inner.wave_won) {
    const bool trusted = rider_.conclude(site, out.findings);
    if (out.findings.cut_off) return on(site, no_node, CutOff{*out.findings.cut_off}, out);
    out.win_wave();
    step(site, out, [&](auto& next) { waves_.conclude(site, trusted, next); });
  }
}

template <class Rider>
void EchoLayer<Rider>::forward(const Site& site, NodeId to, const EchoTime::Message& message, Out& out) {
  if (const auto* query = std::get_if<Query>(&message)) {
    out.send(to, NotedQuery{*query, rider_.query_note(to)});
  } else if (const auto* echo = std::get_if<EchoTime::Echo>(&message)) {
    out.send(to, NotedEcho{*echo, rider_.echo_note(site, to)});
  } else if (const auto* ask = std::get_if<EchoTime::Ask>(&message)) {
    out.send(to, *ask);
  } else {
    ensure(std::holds_alternative<Done>(message), "a layer's restart rule is to eliminate or to ask");
    out.send(to, Done{});
  }
}

}  // namespace tacet::termination
