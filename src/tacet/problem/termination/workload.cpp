#include "tacet/problem/termination/workload.hpp"

#include <algorithm>

#include "tacet/problem/termination/view.hpp"

namespace tacet::sim::detection {

Run::Run(const Experiment& experiment, const RunOptions& options)
    : experiment_(experiment),
      setup_(experiment.setup),
      options_(options),
      traits_(traits_of(experiment.algorithm)),
      simulation_(experiment.algorithm,
                  {.graph = &experiment.graph,
                   .random_ids = setup_.random_ids,
                   .fifo = setup_.fifo,
                   .delay = setup_.delay,
                   .slow_parcels = setup_.slow_basic,
                   .routes = experiment.routes ? &*experiment.routes : nullptr,
                   .queue_ticks = setup_.delay.mean(),
                   .seed = options.seed,
                   .trace = options.trace},
                  *this),
      network_(simulation_.network()),
      nodes_(network_.size() + setup_.faults.joins),
      work_random_(options.seed, work_times),
      fault_random_(options.seed, faults),
      mean_work_(setup_.delay.to_ticks(setup_.work.value())),
      truth_{.nodes = network_.size()},
      began_late_(nodes_.size()) {
  if (traits_.takes_snapshots) snapshots_.emplace(network_.size());
  MayWake waits;
  if (traits_.waits_for) waits = [this](NodeId from, NodeId to) { return may_wake(from, to); };
  computation_ = make_computation(setup_, network_, std::move(waits), Random(options.seed, workload));
}

TerminationOutcome Run::complete() && {
  simulation_.attempt([this] {
    begin();
    simulation_.run();
    if (simulation_.failure().empty()) judge_end();
  });
  outcome_.failure = simulation_.failure();
  outcome_.threw = simulation_.threw();
  count_messages();
  outcome_.end_time = simulation_.time();
  if (computation_) outcome_.distance_sum = computation_->distance_sum();
  return std::move(outcome_);
}

void Run::begin() {
  if (computation_) {
    if (!computation_->hot_words().empty())
      simulation_.prefetch(nodes_.data(), computation_->hot_words().data());
    for (const NodeId source : computation_->begin()) activate(source);
  }
  const std::vector<NodeId> chosen = choose_initiators();
  work_changed();
  if (options_.undisturbed != nullptr) schedule_faults(*options_.undisturbed);
  simulation_.start();
  if (traits_.waits_for) choose_who_waits_for_whom();
  simulation_.prime_unwatched(AnyRef::to(Input(termination::Idle())), "has no work");
  for (const NodeId node : chosen) simulation_.watch(node);
}

std::vector<NodeId> Run::choose_initiators() {
  Random random(options_.seed, initiators);
  std::vector<NodeId> chosen{0};
  if (!experiment_.algorithm.info.needs.single_initiator) {
    chosen = setup_.start_at;
    for (NodeId& node : chosen) node = network_.id(node);
    if (chosen.empty()) chosen = draw_distinct(setup_.initiators, network_.size(), random);
  }
  initiator_count_ = static_cast<NodeId>(chosen.size());
  const Ticks stagger = setup_.delay.to_ticks(setup_.stagger);
  for (const NodeId node : chosen) {
    nodes_[node].initiator = nodes_[node].resting = true;
    simulation_.schedule(random.between(0, stagger), node, rested);
  }
  return chosen;
}

// A fixed wait-for graph with two thirds of the arcs, so that some nodes deadlock while others still work.
bool Run::may_wake(NodeId from, NodeId to) const {
  return Random(scramble(options_.seed + wait_for), (std::uint64_t{from} << 32U) | to).below(3) != 0;
}

void Run::choose_who_waits_for_whom() {
  for (NodeId node = 0; node < network_.size(); ++node) {
    std::vector<NodeId>& wakers =
        waits_for_.emplace_back(network_.neighbours(node).begin(), network_.neighbours(node).end());
    std::erase_if(wakers, [&](NodeId peer) { return !may_wake(peer, node); });
    simulation_.prime(node, AnyRef::to(Input(termination::WaitFor{wakers})), "");
  }
}

void Run::handle(const Pending& event) {
  if (event.kind == Pending::Kind::parcel) {
    deliver_basic(event);
  } else if (event.label == rested) {
    nodes_[event.to].resting = false;
    start_if_able(event.to);
  } else if (simulation_.up(event.to)) {
    finish_work(event.to);
  }
}

// Mattern's nodes take control messages and timers only when passive.
bool Run::intercept(const Pending& event) {
  if (!nodes_[event.to].active) return false;
  simulation_.hold(event);
  return true;
}

void Run::stepped(NodeId node, Event::Kind kind) {
  // Both ends hear of a link before either starts.
  if (kind != Event::Kind::link_up && kind != Event::Kind::link_down) start_if_able(node);
}

void Run::show(NodeId node, model::Trace::View& view) {
  view = model::termination_view(status(node).wave, std::move(view.variables), nodes_[node].active,
                                 nodes_[node].informed);
}

void Run::activate(NodeId node) {
  nodes_[node].active = true;
  simulation_.watch(node);
  ++truth_.active;
  simulation_.schedule(work_random_.between(0, 2 * mean_work_), node, work_done);
}

void Run::finish_work(NodeId node) {
  parcels_.clear();
  computation_->finish(node, parcels_);
  simulation_.begin(node, "finishes its work");
  for (const Parcel& parcel : parcels_) send_basic(node, parcel);
  outcome_.most_basic_in_flight = std::max(outcome_.most_basic_in_flight, truth_.basic_in_flight);
  if (!handed_over_.empty()) {
    simulation_.end(node);
    for (const Pending& message : handed_over_) deliver_basic(message);
    handed_over_.clear();
    simulation_.begin(node, "turns passive");
  }
  nodes_[node].active = false;
  simulation_.watch(node, nodes_[node].initiator);
  if (--truth_.active <= died_active_) work_changed();
  simulation_.give(node, Input(termination::Idle()));
  simulation_.end(node);
  simulation_.release(node);
  if (nodes_[node].initiator) start_if_able(node);
}

void Run::send_basic(NodeId from, const Parcel& parcel) {
  ++truth_.basic_in_flight;
  ++outcome_.basic_messages;
  sending_.tag_size = 0;
  simulation_.give(from, Input(termination::Sent{parcel.to}), traits_.tagged);
  Pending& message =
      experiment_.algorithm.info.needs.synchronous
          ? handed_over_.emplace_back(Pending{parcel.to, Pending::Kind::parcel, 0, 0, from, 0, {}})
          : simulation_.post(from, parcel.to);
  if (simulation_.recording()) {
    const std::string tag = traits_.tagged ? " tag=" + traits_.tag.describe(tag_of(sending_, false)) : "";
    message.number =
        simulation_.record_parcel(parcel.to, "basic " + computation_->describe(parcel.content) + tag);
  }
  message.write(
      Basic{parcel.content, snapshots_ ? snapshots_->send(from) : 0, sending_.tag_size, sending_.tag});
}

void Run::keep_tag(std::span<const std::byte> tag) {
  sending_.tag_size = static_cast<std::uint32_t>(tag.size());
  if (tag.size() <= sending_.tag.size()) {
    std::memcpy(sending_.tag.data(), tag.data(), tag.size());
    return;
  }
  const std::uint32_t slot = long_tags_.reserve();
  long_tags_[slot].assign(tag.begin(), tag.end());
  std::memcpy(sending_.tag.data(), &slot, sizeof slot);
}

inline std::span<const std::byte> Run::tag_of(const Basic& basic, bool arrived) {
  if (basic.tag_size <= basic.tag.size()) return {basic.tag.data(), basic.tag_size};
  std::uint32_t slot = 0;
  std::memcpy(&slot, basic.tag.data(), sizeof slot);
  return arrived ? long_tags_.take(slot) : long_tags_[slot];
}

void Run::deliver_basic(const Pending& message) {
  const auto basic = message.read<Basic>();
  simulation_.begin_delivery(message);
  --truth_.basic_in_flight;
  if (!nodes_[message.to].active) activate(message.to);
  computation_->receive(message.to, message.from, basic.content);
  if (snapshots_) snapshots_->arrive(basic.epoch);
  simulation_.give(message.to, Input(termination::Received{message.from, tag_of(basic, true)}),
                   snapshots_.has_value());
  simulation_.end(message.to);
}

void Run::start_if_able(NodeId node) {
  const Flags flags = nodes_[node];
  if (!flags.initiator || flags.active || flags.resting || !status(node).may_start) return;
  const std::uint64_t waves = outcome_.waves;
  simulation_.begin(node, "");
  simulation_.give(node, Input(termination::Start()));
  if (outcome_.waves == waves) simulation_.note("asks for a test");
  simulation_.end(node);
  // A wave that fails on the spot must not be repeated for ever within one tick.
  if (status(node).may_start) {
    nodes_[node].resting = true;
    simulation_.schedule(setup_.delay.mean(), node, rested);
  }
}

}  // namespace tacet::sim::detection
