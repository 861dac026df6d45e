#pragma once

// The nodes of one run behind an interface that names no algorithm, so that the schedulers compile once.

#include <functional>
#include <memory>

#include "tacet/model/exclusion_view.hpp"
#include "tacet/protocol/exclusion/contract.hpp"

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
  struct Tally {
    std::string_view kind;
    std::uint64_t sent = 0;
  };

  virtual ~MutexNodes() = default;
  virtual void acquire(NodeId node, Step& step) = 0;
  virtual void release(NodeId node, Step& step) = 0;
  virtual void deliver(Envelope envelope, Step& step) = 0;
  virtual void fire_timer(NodeId node, Step& step) = 0;

  // One for each kind of message that the machine has.
  virtual std::span<const Tally> tallies() const = 0;
  virtual std::string text_of(Envelope envelope) const = 0;
  virtual model::Trace::View view_of(NodeId node) const = 0;
};

struct MutexAlgorithm {
  exclusion::Info info;
  // The sites must outlive the nodes.
  std::function<std::unique_ptr<MutexNodes>(std::span<const exclusion::Site>)> make_nodes;
};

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
    tacet::deliver(machines_[envelope.to], sites_[envelope.to], envelope.from, slots_[envelope.slot], out_);
    free_slots_.push_back(envelope.slot);
    collect(envelope.to, step);
  }
  void fire_timer(NodeId node, Step& step) override {
    tacet::fire_timer(machines_[node], sites_[node], out_);
    collect(node, step);
  }

  std::span<const Tally> tallies() const override { return tallies_; }
  std::string text_of(Envelope envelope) const override { return describe(slots_[envelope.slot]); }
  model::Trace::View view_of(NodeId node) const override { return model::exclusion_view(machines_[node]); }

 private:
  void collect(NodeId node, Step& step) {
    step.sent.clear();
    for (auto& [to, message] : out_.sends) {
      ++tallies_[message.index()].sent;
      if (free_slots_.empty()) {
        free_slots_.push_back(slots_.size());
        slots_.emplace_back();
      }
      slots_[free_slots_.back()] = std::move(message);
      step.sent.push_back({node, to, free_slots_.back()});
      free_slots_.pop_back();
    }
    step.timer = out_.timer;
    step.timer_cancelled = out_.timer_cancelled;
    step.granted = out_.granted;
    out_.clear();
  }

  std::span<const exclusion::Site> sites_;
  std::vector<M> machines_;
  typename M::Out out_;
  std::vector<typename M::Message> slots_;
  std::vector<std::uint32_t> free_slots_;
  std::vector<Tally> tallies_;
};

template <exclusion::Machine M>
MutexAlgorithm mutex_algorithm(const exclusion::Algorithm<M>& algorithm) {
  return {algorithm.info, [algorithm](std::span<const exclusion::Site> sites) {
            return std::make_unique<MachineNodes<M>>(algorithm, sites);
          }};
}

// The catalogue, known-faulty algorithms included.
const std::vector<MutexAlgorithm>& mutex_algorithms();

// Throws UsageError, with the list.
const MutexAlgorithm& find_mutex_algorithm(std::string_view name,
                                           const std::vector<MutexAlgorithm>& among = mutex_algorithms());

}  // namespace tacet::sim
