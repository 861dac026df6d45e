#include "tacet/sim/termination/run.hpp"

#include <algorithm>

#include "tacet/base/error.hpp"
#include "tacet/model/termination_view.hpp"

namespace tacet::sim::detection {

Run::Run(const Experiment& experiment, const RunOptions& options)
    : Host(experiment.graph, experiment.setup, experiment.routes ? &*experiment.routes : nullptr,
           Random(options.seed, ids), Random(options.seed, delays)),
      experiment_(experiment),
      setup_(experiment.setup),
      options_(options),
      detectors_(experiment.algorithm.make(*this)),

      work_random_(options.seed, work_times),
      fault_random_(options.seed, faults),
      mean_work_(setup_.delay.to_ticks(setup_.work.value())),
      truth_{.nodes = network_.size()},
      began_late_(network_.size() + setup_.faults.joins) {
  if (experiment.algorithm.takes_snapshots) snapshots_.emplace(network_.size());
  MayWake waits;
  if (experiment.algorithm.waits_for) waits = [this](NodeId from, NodeId to) { return may_wake(from, to); };
  computation_ = make_computation(setup_, network_, std::move(waits), Random(options.seed, workload));
  if (options.trace != nullptr) {
    recorder_.emplace(*options.trace, experiment.graph, network_, setup_.faults.joins,
                      [this](NodeId node) { return view(node); });
    recording_ = true;
  }
}

TerminationOutcome Run::complete() && {
  try {
    begin();
    run_events();
    if (outcome_.failure.empty()) judge_end();
  } catch (const BrokenInvariant& error) {
    judge(error.what());
  } catch (const PeerError& error) {
    judge(error.what());
  }
  count_messages();
  outcome_.end_time = now();
  if (computation_) outcome_.distance_sum = computation_->distance_sum();
  return std::move(outcome_);
}

void Run::begin() {
  detectors_->add_nodes();
  if (experiment_.algorithm.waits_for) choose_who_waits_for_whom();
  if (computation_) {
    work_ = computation_->hot_words();
    for (const NodeId source : computation_->begin()) activate(source);
  }
  choose_initiators();
  work_changed();
  if (options_.undisturbed != nullptr) schedule_faults(*options_.undisturbed);
  if (!recorder_) {
    detectors_->idle_the_passive();
    return;
  }
  for (NodeId node = 0; node < network_.size(); ++node) recorder_->introduce(node);
  for (NodeId node = 0; node < network_.size(); ++node) {
    if (nodes_[node].active) continue;
    recorder_->begin(0, node, "has no work");
    detectors_->call(node, Call::idle);
    recorder_->end_or_drop(node);
  }
}

void Run::choose_initiators() {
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
    transit_.schedule(random.between(0, stagger), Event::Kind::start, node);
  }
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
    detectors_->wait_for(node, wakers);
  }
}

void Run::run_events() {
  while (const Event* event = recorder_ ? next_event() : detectors_->deliver_while_routine())
    handle(Event(*event));
}

void Run::handle(const Event& event) {
  const NodeFlags node = nodes_[event.to];
  if (event.kind == Event::Kind::control || event.kind == Event::Kind::timer) {
    if (node.active) {
      inboxes_.hold(event);
      nodes_[event.to].inbox_filled = true;
    } else {
      handle_while_passive(event);
    }
  } else if (event.kind == Event::Kind::basic) {
    deliver_basic(event);
  } else if (event.kind == Event::Kind::work_done && !node.gone) {
    finish_work(event.to);
  } else if (event.kind == Event::Kind::start) {
    nodes_[event.to].resting = false;
    start_if_able(event.to);
  } else if (event.kind == Event::Kind::fault) {
    strike(static_cast<FaultKind>(event.number));
  }
}

void Run::handle_while_passive(const Event& event) {
  if (event.kind == Event::Kind::control) {
    if (recorder_) recorder_->begin_delivery(now(), event);
    detectors_->deliver(event);
    if (recorder_) recorder_->end(event.to);
  } else if (event.kind == Event::Kind::timer && event.number == timer_generations_[event.to] &&
             !nodes_[event.to].gone) {
    step(event.to, "times out", Call::timer);
  }
  start_if_able(event.to);
}

void Run::deliver_basic(const Event& message) {
  if (recorder_) recorder_->begin_delivery(now(), message);
  --truth_.basic_in_flight;
  if (!nodes_[message.to].active) activate(message.to);
  computation_->receive(message.to, message.from, message.read<std::uint64_t>(Event::content_at));
  if (snapshots_) snapshots_->arrive(message.read<model::Epoch>(Event::epoch_at));
  detectors_->received(message);
  if (recorder_) recorder_->end(message.to);
}

void Run::activate(NodeId node) {
  nodes_[node].active = true;
  ++truth_.active;
  transit_.schedule(work_random_.between(0, 2 * mean_work_), Event::Kind::work_done, node);
}

void Run::finish_work(NodeId node) {
  parcels_.clear();
  computation_->finish(node, parcels_);
  if (recorder_) recorder_->begin(now(), node, "finishes its work");
  for (const Parcel& parcel : parcels_) send_basic(node, parcel);
  outcome_.most_basic_in_flight = std::max(outcome_.most_basic_in_flight, truth_.basic_in_flight);
  if (!handed_over_.empty()) {
    if (recorder_) recorder_->end(node);
    for (const Event& message : handed_over_) deliver_basic(message);
    handed_over_.clear();
    if (recorder_) recorder_->begin(now(), node, "turns passive");
  }
  nodes_[node].active = false;
  --truth_.active;
  work_changed();
  detectors_->call(node, Call::idle);
  if (recorder_) recorder_->end(node);
  if (nodes_[node].inbox_filled) {
    nodes_[node].inbox_filled = false;
    for (const Event& event : inboxes_.release(node)) handle_while_passive(event);
  }
  if (nodes_[node].initiator) start_if_able(node);
}

void Run::send_basic(NodeId from, const Parcel& parcel) {
  Event message{.to = parcel.to, .from = from, .number = 0, .kind = Event::Kind::basic, .payload = {}};
  ++truth_.basic_in_flight;
  ++outcome_.basic_messages;
  detectors_->sent(message);
  message.write(parcel.content, Event::content_at);
  if (snapshots_) message.write(snapshots_->send(from), Event::epoch_at);
  if (recorder_ && !recorder_->full()) {
    const std::string tag = detectors_->describe_tag(message);
    const std::string text =
        "basic " + computation_->describe(parcel.content) + (tag.empty() ? "" : " tag=" + tag);
    message.number = recorder_->send(parcel.to, text, model::Trace::Tone::basic);
  }
  if (experiment_.algorithm.info.needs.synchronous) {
    handed_over_.push_back(message);
  } else {
    transit_.send(Event::Kind::basic, from, parcel.to) = message;
  }
}

void Run::start_if_able(NodeId node) {
  const NodeFlags flags = nodes_[node];
  if (!flags.initiator || flags.active || flags.resting || !detectors_->may_start(node)) return;
  const std::uint64_t waves = outcome_.waves;
  if (recorder_) recorder_->begin(now(), node, "");
  detectors_->call(node, Call::start);
  if (outcome_.waves == waves) note("asks for a test");
  if (recorder_) recorder_->end(node);
  // A wave that fails on the spot must not be repeated for ever within one tick.
  if (detectors_->may_start(node)) {
    nodes_[node].resting = true;
    transit_.schedule(setup_.delay.mean(), Event::Kind::start, node);
  }
}

void Run::step(NodeId node, const char* text, Call call, NodeId peer) {
  if (recorder_) recorder_->begin(now(), node, text);
  detectors_->call(node, call, peer);
  if (recorder_) recorder_->end(node);
}

std::uint32_t Run::record_send(NodeId to, std::string_view kind, std::string text) {
  recording_ = !recorder_->full();
  return recorder_->send(to, std::move(text), model::tone_of(kind));
}

// A machine's tick is one mean delay.
void Run::set_timer(NodeId node, std::optional<Ticks> after) {
  constexpr Ticks longest = Ticks{1} << 44U;
  timer_generations_.resize(network_.size());
  const std::uint32_t generation = ++timer_generations_[node];
  if (after)
    transit_.schedule(std::min(*after, longest) * setup_.delay.mean(), Event::Kind::timer, node, generation);
}

model::Trace::View Run::view(NodeId node) const {
  const NodeFlags flags = nodes_[node];
  if (flags.gone) return {.status = model::Trace::Status::down};
  return model::termination_view(detectors_->wave(node), detectors_->variables(node), flags.active,
                                 flags.informed);
}

}  // namespace tacet::sim::detection
