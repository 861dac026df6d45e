#pragma once

// The nodes of one run behind an interface that names no algorithm, so that the schedulers compile once.

#include <functional>
#include <memory>

#include "tacet/machine/detail/step.hpp"
#include "tacet/model/exclusion_view.hpp"
#include "tacet/sim/mutex/algorithm.hpp"
#include "tacet/sim/slots.hpp"

namespace tacet::sim {

// A message in flight. Its content stays with the nodes, in `slot`.
struct Envelope {
  NodeId from = 0;
  NodeId to = 0;
  std::uint32_t slot = 0;
};

class MutexNodes {
 public:
  // What one node did in one step.
  struct Step {
    std::vector<Envelope> sent;
    std::optional<Ticks> timer;
    bool timer_cancelled = false;
    bool granted = false;
  };

  virtual ~MutexNodes() = default;
  virtual void acquire(NodeId node, Step& step) = 0;
  virtual void release(NodeId node, Step& step) = 0;
  virtual void deliver(Envelope envelope, Step& step) = 0;
  virtual void fire_timer(NodeId node, Step& step) = 0;

  // One for each kind of message that the machine has.
  virtual std::span<const KindTally> tallies() const = 0;
  virtual std::string text_of(Envelope envelope) const = 0;
  virtual model::Trace::View view_of(NodeId node) const = 0;
};

// The sites must outlive the nodes.
using MakeNodes = std::function<std::unique_ptr<MutexNodes>(std::span<const exclusion::Site>)>;

MutexAlgorithm machine_algorithm(const exclusion::Info& info, MakeNodes make_nodes);

template <exclusion::Machine M>
class MachineNodes final : public MutexNodes {
 public:
  MachineNodes(const exclusion::Algorithm<M>& algorithm, std::span<const exclusion::Site> sites)
      : sites_(sites) {
    machines_.reserve(sites.size());
    for (const exclusion::Site& site : sites) machines_.push_back(algorithm.make(site));
    for (const std::string_view kind : kinds_of<typename M::Message>) tallies_.push_back({kind});
  }

  void acquire(NodeId node, Step& step) override {
    machines_[node].acquire(sites_[node], out_);
    collect(node, step);
  }
  void release(NodeId node, Step& step) override {
    machines_[node].release(sites_[node], out_);
    collect(node, step);
  }
  void deliver(Envelope envelope, Step& step) override {
    tacet::deliver(machines_[envelope.to], sites_[envelope.to], envelope.from, slots_.take(envelope.slot),
                   out_);
    collect(envelope.to, step);
  }
  void fire_timer(NodeId node, Step& step) override {
    tacet::fire_timer(machines_[node], sites_[node], 0, out_);
    collect(node, step);
  }

  std::span<const KindTally> tallies() const override { return tallies_; }
  std::string text_of(Envelope envelope) const override { return describe(slots_[envelope.slot]); }
  model::Trace::View view_of(NodeId node) const override { return model::exclusion_view(machines_[node]); }

 private:
  void collect(NodeId node, Step& step) {
    step.sent.clear();
    for (auto& [to, message] : out_.sends) {
      ++tallies_[message.index()].sent;
      step.sent.push_back({node, to, slots_.put(std::move(message))});
    }
    step.timer = out_.timers.empty() ? std::nullopt : out_.timers.back().after;
    step.timer_cancelled = !out_.timers.empty();
    step.granted = out_.granted;
    out_.clear();
  }

  std::span<const exclusion::Site> sites_;
  std::vector<M> machines_;
  typename M::Out out_;
  Slots<typename M::Message> slots_;
  std::vector<KindTally> tallies_;
};

// Appends the simulator's form of each variant of a machine: add_algorithms(list, M::variants()).
template <exclusion::Machine M>
void add_algorithms(std::vector<MutexAlgorithm>& list, std::span<const exclusion::Algorithm<M>> variants) {
  for (const exclusion::Algorithm<M>& variant : variants) {
    list.push_back(machine_algorithm(variant.info, [variant](std::span<const exclusion::Site> sites) {
      return std::make_unique<MachineNodes<M>>(variant, sites);
    }));
  }
}

}  // namespace tacet::sim
