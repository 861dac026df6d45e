#pragma once

// Termination detection: a computation sends basic messages and goes idle at any time, under a detector.

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "tacet/check/family.hpp"
#include "tacet/check/process.hpp"
#include "tacet/model/termination_view.hpp"
#include "tacet/protocol/termination/contract.hpp"

namespace tacet::check {

class TerminationProcess : public Process {
 public:
  struct Input {
    enum Kind : std::uint8_t {
      start,
      idle,
      timer,
      send,
      basic,
      control,
      link_up,
      link_down,
      control_lost,
      basic_lost,
    } kind;
    NodeId peer = no_node;
    wire::Bytes body;
  };
  using Output = termination::Out<wire::Bytes>;

  virtual Output handle(const termination::Site& site, const Input& input) = 0;
  virtual bool may_start(const termination::Site& site) const = 0;
  virtual termination::WaveView wave() const = 0;
  virtual const Codec& tag_codec() const = 0;
  // False if the machine has no use for a wait-for graph.
  virtual bool wait_for(std::span<const NodeId> peers) = 0;
};

template <termination::Machine M>
class TerminationAdapter final : public ProcessAdapter<M, TerminationProcess> {
 public:
  using ProcessAdapter<M, TerminationProcess>::ProcessAdapter;
  using Input = TerminationProcess::Input;
  using Output = TerminationProcess::Output;

  Output handle(const termination::Site& site, const Input& input) override {
    M& machine = this->machine();
    typename M::Out out;
    Output encoded;
    if (input.kind == Input::start) machine.start(site, out);
    if (input.kind == Input::idle) machine.idle(site, out);
    if (input.kind == Input::send) encoded.tag = wire::to_bytes(machine.sent(site, input.peer, out));
    if (input.kind == Input::basic) {
      machine.received(site, input.peer, wire::from_bytes<typename M::Tag>(input.body), out);
    }
    if (input.kind == Input::control) {
      deliver(machine, site, input.peer, wire::from_bytes<typename M::Message>(input.body), out);
    }
    if (input.kind == Input::timer) fire_timer(machine, site, 0, out);
    if constexpr (handlers_of<M>.links) {
      if (input.kind == Input::link_up) machine.link_up(site, input.peer, out);
      if (input.kind == Input::link_down) machine.link_down(site, input.peer, out);
      if (input.kind == Input::control_lost) machine.control_lost(site, input.peer, out);
      if (input.kind == Input::basic_lost) machine.basic_lost(site, input.peer, out);
    }
    this->encode_effects(out, encoded);
    encoded.wave_begun = out.wave_begun;
    encoded.wave_won = out.wave_won;
    encoded.terminated = out.terminated;
    encoded.findings = out.findings;
    return encoded;
  }

  bool may_start(const termination::Site& site) const override { return this->machine().may_start(site); }
  termination::WaveView wave() const override { return model::wave_of(this->machine()); }
  const Codec& tag_codec() const override { return codec_of<typename M::Tag>; }
  model::Trace::View view() const override { return {.variables = variables_of(this->machine())}; }

  bool wait_for([[maybe_unused]] std::span<const NodeId> peers) override {
    if constexpr (termination::WaitsFor<M>) this->machine().wait_for(peers);
    return termination::WaitsFor<M>;
  }
};

struct TerminationAlgorithm {
  termination::Info info;
  std::function<std::unique_ptr<TerminationProcess>(const termination::Site&)> make;
};

template <class M>
void add_algorithms(std::vector<TerminationAlgorithm>& list,
                    std::span<const termination::Algorithm<M>> variants) {
  for (const auto& [info, make] : variants) {
    list.push_back({info, [make = make](const termination::Site& site) {
                      return std::make_unique<TerminationAdapter<M>>(make(site));
                    }});
  }
}

// Those of the catalogue, with the known-faulty ones.
std::vector<TerminationAlgorithm> termination_algorithms();

Family termination_family(std::vector<TerminationAlgorithm> algorithms);

}  // namespace tacet::check
