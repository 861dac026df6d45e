#pragma once

// Mutual exclusion: nodes ask for the lock and leave it, at any time.

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "tacet/check/family.hpp"
#include "tacet/check/process.hpp"
#include "tacet/model/exclusion_view.hpp"
#include "tacet/protocol/exclusion/contract.hpp"

namespace tacet::check {

class ExclusionProcess : public Process {
 public:
  struct Input {
    enum Kind : std::uint8_t { acquire, release, timer, message } kind;
    NodeId from = no_node;
    wire::Bytes body;
  };
  virtual exclusion::Out<wire::Bytes> handle(const exclusion::Site& site, const Input& input) = 0;
};

template <exclusion::Machine M>
class ExclusionAdapter final : public ProcessAdapter<M, ExclusionProcess> {
 public:
  using ProcessAdapter<M, ExclusionProcess>::ProcessAdapter;
  using Input = ExclusionProcess::Input;

  exclusion::Out<wire::Bytes> handle(const exclusion::Site& site, const Input& input) override {
    M& machine = this->machine();
    typename M::Out out;
    switch (input.kind) {
      case Input::acquire:
        machine.acquire(site, out);
        break;
      case Input::release:
        machine.release(site, out);
        break;
      case Input::timer:
        fire_timer(machine, site, 0, out);
        break;
      case Input::message:
        deliver(machine, site, input.from, wire::from_bytes<typename M::Message>(input.body), out);
        break;
    }
    exclusion::Out<wire::Bytes> encoded;
    this->encode_effects(out, encoded);
    encoded.granted = out.granted;
    return encoded;
  }

  model::Trace::View view() const override { return model::exclusion_view(this->machine()); }
};

struct ExclusionAlgorithm {
  exclusion::Info info;
  std::function<std::unique_ptr<ExclusionProcess>(const exclusion::Site&)> make;
};

template <class M>
void add_algorithms(std::vector<ExclusionAlgorithm>& list,
                    std::span<const exclusion::Algorithm<M>> variants) {
  for (const auto& [info, make] : variants) {
    list.push_back({info, [make = make](const exclusion::Site& site) {
                      return std::make_unique<ExclusionAdapter<M>>(make(site));
                    }});
  }
}

// Those of the catalogue, with the known-faulty ones.
std::vector<ExclusionAlgorithm> exclusion_algorithms();

Family exclusion_family(std::vector<ExclusionAlgorithm> algorithms);

}  // namespace tacet::check
