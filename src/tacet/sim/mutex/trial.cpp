#include "tacet/sim/mutex/trial.hpp"

#include <numeric>

#include "tacet/base/error.hpp"

namespace tacet::sim {
namespace {

constexpr std::uint64_t most_in_flight = 30'000'000;

}  // namespace

MutexTrial::MutexTrial(std::unique_ptr<MutexNodes> nodes, const MutexSetup& setup, model::Trace* trace)
    : nodes_(std::move(nodes)),
      setup_(setup),
      accountant_(setup.nodes),
      statuses_(setup.nodes, Status::idle),
      idle_(setup.nodes),
      requests_left_(setup.entries),
      patience_(1'000'000 + std::uint64_t{100} * setup.nodes * setup.load),
      trace_(trace) {
  std::iota(idle_.begin(), idle_.end(), 0);
  for (NodeId node = 0; trace != nullptr && node < setup.nodes; ++node) {
    trace->names.push_back(std::to_string(node));
    trace->initial.push_back(nodes_->view_of(node));
  }
}

NodeId MutexTrial::pick_idle_node(Random& random) {
  const NodeId node = std::exchange(idle_[random.below(idle_.size())], idle_.back());
  idle_.pop_back();
  return node;
}

const MutexTrial::Step& MutexTrial::request(NodeId node, double now) {
  if (trace_ != nullptr) trace_->begin_step(now, node, "asks for the lock");
  --requests_left_;
  ++truth_.waiting;
  statuses_[node] = Status::waiting;
  accountant_.requested(node, now);
  nodes_->acquire(node, step_);
  return settle(node, now);
}

const MutexTrial::Step& MutexTrial::release(double now) {
  const NodeId node = *std::exchange(holder_, std::nullopt);
  if (trace_ != nullptr) trace_->begin_step(now, node, "leaves");
  --truth_.holders;
  statuses_[node] = Status::idle;
  idle_.push_back(node);
  accountant_.left(now);
  nodes_->release(node, step_);
  return settle(node, now);
}

const MutexTrial::Step& MutexTrial::deliver(Envelope envelope, double now) {
  if (trace_ != nullptr) trace_->begin_delivery(now, traced_ids_[envelope.slot]);
  --in_flight_;
  nodes_->deliver(envelope, step_);
  return settle(envelope.to, now);
}

const MutexTrial::Step& MutexTrial::fire_timer(NodeId node, double now) {
  if (trace_ != nullptr) trace_->begin_step(now, node, "its timer fires");
  nodes_->fire_timer(node, step_);
  return settle(node, now);
}

void MutexTrial::judge_end() {
  if (fault_ == model::Fault::none) fault_ = truth_.judge_end();
}

const MutexTrial::Step& MutexTrial::settle(NodeId node, double now) {
  for (const Envelope& envelope : step_.sent)
    ensure(envelope.to < setup_.nodes, "a message goes to a node that exists");
  in_flight_ += step_.sent.size();
  if (in_flight_ > most_in_flight) {
    throw UsageError("more than " + std::to_string(most_in_flight) +
                     " messages are in flight; lower --nodes or --load");
  }
  if (step_.granted) enter(node, now);
  if (++steps_since_entry_ > patience_) fault_ = model::Fault::livelock;
  if (trace_ != nullptr) record(node);
  return step_;
}

void MutexTrial::enter(NodeId node, double now) {
  ensure(statuses_[node] == Status::waiting, "only a waiting node is granted the lock");
  statuses_[node] = Status::holding;
  --truth_.waiting;
  ++truth_.holders;
  holder_ = node;
  steps_since_entry_ = 0;
  accountant_.entered(node, now);
  fault_ = truth_.judge_step();
}

void MutexTrial::record(NodeId node) {
  for (const Envelope& envelope : step_.sent) {
    if (envelope.slot >= traced_ids_.size()) traced_ids_.resize(envelope.slot + 1);
    traced_ids_[envelope.slot] = trace_->send(envelope.to, nodes_->text_of(envelope));
  }
  if (step_.granted) trace_->note("enters");
  model::Trace::View view = nodes_->view_of(node);
  view.status = statuses_[node];
  trace_->end_step(std::move(view));
}

}  // namespace tacet::sim
