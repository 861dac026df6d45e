#include "tacet/sim/simulation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "tacet/base/crash.hpp"

namespace tacet::sim {
namespace {

// Streams of a trial's seed. Those between are left to workloads.
constexpr std::uint64_t id_stream = 0;
constexpr std::uint64_t delay_stream = 1;
constexpr std::uint64_t fault_stream = 100;

constexpr __int128_t million = 1'000'000;
constexpr __int128_t longest_span = __int128_t{1} << 53U;

Network network_for(const Layout& layout) {
  if (layout.graph == nullptr) return Network(layout.nodes);
  return {*layout.graph, layout.random_ids, Random(layout.seed, id_stream)};
}

// Machines that a crash has interrupted can be neither used nor destroyed.
void abandon(std::unique_ptr<Nodes> nodes) {
  static std::mutex mutex;
  static auto* const wrecks = new std::vector<std::unique_ptr<Nodes>>;
  const std::scoped_lock lock(mutex);
  wrecks->push_back(std::move(nodes));
}

}  // namespace

Simulation::Simulation(const Protocol& protocol, const Layout& layout, AnyWorkload& workload)
    : protocol_(protocol),
      layout_(layout),
      workload_(workload),
      network_(network_for(layout)),
      delay_random_(layout.seed, delay_stream),
      fault_random_(layout.seed, fault_stream) {
  const Needs& needs = protocol.info.needs;
  marks_.assign(size(), (layout.watch_all ? watched : 0) | (layout.unlinked ? relinked : 0));
  sent_.resize(protocol.type->kinds.size());
  site_.size = needs.size_told(size());
  site_changes_ = needs.clock;
  if (needs.links) {
    ensure(layout.graph != nullptr, "an algorithm that follows links is simulated on a graph");
    first_arcs_ = network_.graph().first_arcs().data();
    heads_ = network_.graph().neighbours(0).data();
  }
  if (needs.quorums) {
    ensure(layout.quorums.size() == size(), "an algorithm that needs quorums is given them");
    quorums_ = layout.quorums.data();
  }
  if (needs.bounded_delay) {
    const Ticks bound = layout.delay_bound.value_or(layout.delay.longest()) * layout.machine_ticks;
    site_.delay_bound = (bound + layout.queue_ticks - 1) / layout.queue_ticks;
  }
  scheduler_ = layout.scheduler;
  if (scheduler_ != nullptr) own_messages_ = OwnMessages::queued;
  direct_ = layout.scheduler == nullptr && !layout.unlinked && !layout.fifo && layout.routes == nullptr &&
            layout.slow_parcels == 1;
  if (layout.trace != nullptr) recorder_.emplace(*layout.trace, layout.graph, network_);
  recording_ = recorder_.has_value();
  // A machine of ours that sent off its links would do so in small networks too, where looking costs little.
  const bool checked = recording_ || (needs.links && (!protocol.trusted || size() <= 256));
  unchecked_below_ = checked ? 0 : size();
  nodes_ = protocol.populate(*this);
}

Simulation::~Simulation() {
  if (crashed_) abandon(std::move(nodes_));
}

void Simulation::attempt(const std::function<void()>& act) {
  const auto report = [&](const std::string& what) {
    threw_ = threw_ || failure_.empty();
    fail(culprit() + what);
  };
  try {
    guarded(act, [this] { return (patience_ << 32U) + acting_.node; });
  } catch (const Refusal&) {
    throw;
  } catch (const UsageError& error) {
    if (acting_.node == no_node) throw;
    report(error.what());
  } catch (const Crash& crash) {
    crashed_ = true;
    report(crash.what());
  } catch (const BrokenInvariant& error) {
    report(error.what());
  } catch (const std::exception& error) {
    report(std::string("an exception: ") + error.what());
  } catch (...) {
    report("an exception that is not a std::exception");
  }
}

std::string Simulation::culprit() const {
  if (acting_.node == no_node) return "";
  const bool arrives = acting_.kind == Event::Kind::message;
  const std::string handler =
      !arrives && acting_.label == Acting::constructor
          ? "its constructor"
          : handler_name(acting_.kind, arrives ? protocol_.type->kinds[acting_.label] : "");
  const NodeId place = network_.position(acting_.node);
  return fmt::format(
      "node {}, in {}: ", layout_.graph == nullptr ? std::to_string(place) : node_name(*layout_.graph, place),
      handler);
}

void Simulation::fail(std::string cause) {
  if (failure_.empty()) failure_ = std::move(cause);
  patience_ = 0;
}

void Simulation::start() {
  nodes_->make(0, size());
  acting_.node = no_node;
  for (NodeId node = 0; recorder_ && node < size(); ++node) recorder_->introduce(node, view(node));
  if (!protocol_.type->handlers.start && hosts_.empty()) return;
  for (NodeId node = 0; node < size() && failure_.empty(); ++node) {
    if (node < hosts_.size() && hosts_[node].disk) {
      driven(node, {.kind = Event::Kind::restart, .bytes = *hosts_[node].disk}, "starts");
    } else if (protocol_.type->handlers.start) {
      driven(node, {.kind = Event::Kind::start}, "starts");
    }
  }
}

bool Simulation::step() {
  const Pending* event = next();
  if (event == nullptr) return false;
  dispatch(Pending(*event));
  dispatch_released(0);
  return true;
}

void Simulation::run() {
  if (!recorder_ && !troubled()) nodes_->run();
  acting_.node = no_node;
  while (step()) {
  }
}

bool Simulation::divert(const Pending& event) {
  acting_.node = no_node;
  const Pending kept = event;
  if ((kept.kind == Pending::Kind::parcel || kept.kind == Pending::Kind::chore) &&
      marks_[kept.to] <= watched) {
    workload_.handle(kept);
    return true;
  }
  dispatch(kept);
  if (!released_.empty()) dispatch_released(0);
  return !troubled();
}

void Simulation::run_for(Ticks span) {
  const auto over = std::make_shared<bool>();
  later(span, no_node, [over] { *over = true; });
  while (!*over && step()) {
  }
}

void Simulation::dispatch(const Pending& event) {
  const NodeId node = event.to;
  const std::uint8_t marks = event.from == no_node ? 0 : marks_[node];
  if ((marks & paused) != 0) return hold(event);
  switch (event.kind) {
    case Pending::Kind::message:
    case Pending::Kind::parcel:
      if (((marks & (down | relinked)) != 0 || troubled()) && !survives(event)) return;
      if (event.kind == Pending::Kind::parcel) return workload_.handle(event);
      if ((marks & watched) != 0 && workload_.intercept(event)) return;
      begin_delivery(event);
      nodes_->deliver(event);
      acting_.node = no_node;
      end(node);
      if ((marks & watched) != 0) workload_.stepped(node, Event::Kind::message);
      return;
    case Pending::Kind::timer:
      if (event.number != generations_.at(event.label)[node]) return;
      if ((marks & watched) != 0 && workload_.intercept(event)) return;
      return driven(
          node, Event::timeout(event.label),
          event.label == 0 || !recorder_ ? "times out" : fmt::format("times out (timer {})", event.label));
    case Pending::Kind::chore:
      return workload_.handle(event);
    case Pending::Kind::action:
      return std::exchange(actions_.take(event.number), nullptr)();
    case Pending::Kind::cancelled:
      return;
  }
}

void Simulation::release_held(NodeId node) {
  const std::size_t others = released_.size();
  const std::span<const Pending> events = inboxes_.at(node);
  released_.insert(released_.end(), events.rbegin(), events.rend());
  inboxes_.clear(node);
  dispatch_released(others);
}

void Simulation::dispatch_released(std::size_t leave) {
  while (released_.size() > leave && failure_.empty()) {
    const Pending event = released_.back();
    released_.pop_back();
    dispatch(event);
  }
}

void Simulation::step(NodeId node, const Event& event, std::string_view text) {
  ensure(up(node), "only a node that is up takes a step");
  begin(node, text);
  if (recorder_ && (event.kind == Event::Kind::link_up || event.kind == Event::Kind::link_down))
    recorder_->link_changed(node, event.peer, event.kind == Event::Kind::link_up);
  nodes_->step(node, event);
  acting_.node = no_node;
  end(node);
}

void Simulation::driven(NodeId node, const Event& event, std::string_view text) {
  step(node, event, text);
  if ((marks_[node] & watched) != 0) workload_.stepped(node, event.kind);
}

void Simulation::prime(NodeId node, AnyRef input, std::string_view text) {
  begin(node, text);
  nodes_->give(node, input, false);
  acting_.node = no_node;
  if (recorder_ && recorder_->drop_if_empty(text)) return recorder_->introduce(node, view(node));
  end(node);
}

void Simulation::prime_unwatched(AnyRef input, std::string_view text) {
  if (!recorder_) nodes_->give_to_unwatched(input);
  acting_.node = no_node;
  for (NodeId node = 0; recorder_ && node < size(); ++node) {
    if ((marks_[node] & watched) == 0) prime(node, input, text);
  }
}

void Simulation::later(Ticks after, NodeId node, std::function<void()> action) {
  plan(after, Pending::Kind::action, node).number = actions_.put(std::move(action));
}

std::vector<Pending*> Simulation::in_flight(bool with_held) {
  std::vector<Pending*> messages;
  const auto collect = [&](Pending& event) {
    if (event.travels()) messages.push_back(&event);
  };
  if (with_held) inboxes_.for_each(collect);
  std::ranges::for_each(released_, collect);
  queue_.for_each(collect);
  return messages;
}

void Simulation::for_each_message(const MessageVisitor& visit) const {
  for (const Pending* message : const_cast<Simulation*>(this)->in_flight()) {
    if (message->kind == Pending::Kind::message) visit(message->from, message->to, encode(*message));
  }
}

Site Simulation::changed_site(NodeId node) const {
  Site site = site_;
  fill_in(site, node);
  if (protocol_.info.needs.links) site.neighbours = network_.neighbours(node);
  if (protocol_.info.needs.clock) site.now = reading(node);
  return site;
}

Pending& Simulation::send_indirectly(Pending::Kind kind, NodeId from, NodeId to) {
  Ticks arrival = now() + (next_delay() * (kind == Pending::Kind::parcel ? layout_.slow_parcels : 1));
  if (layout_.routes != nullptr && kind == Pending::Kind::message) {
    for (NodeId hops = layout_.routes->hops(network_.position(from), network_.position(to)); hops > 1;
         --hops) {
      arrival += next_delay();
      ++extra_hops_;
    }
  }
  if (layout_.fifo) arrival = fifo_links_.arrival(from, to, now(), arrival);
  Pending& event = address(queue_.place(arrival), kind, from, to);
  if ((marks_[from] & relinked) != 0) event.connection = connection_for(from, to);
  return event;
}

void Simulation::draw_delays() {
  // Fixed delays need be drawn only once.
  if (delays_[0] == 0 || !layout_.delay.fixed()) layout_.delay.draw_many(delay_random_, delays_);
  undrawn_ = delays_.size();
}

void Simulation::check_route(NodeId from, NodeId to) const {
  if (to >= size())
    throw BrokenInvariant(fmt::format("it sends to node {}, but the nodes are 0 to {}", to, size() - 1));
  if (protocol_.info.needs.links && !network_.linked(from, to))
    throw BrokenInvariant(fmt::format("it sends to node {}, which is not its neighbour", to));
}

void Simulation::count_note(std::string_view what) {
  // A literal nearly always has one address.
  const auto found = std::ranges::find_if(notes_, [&](const auto& note) {
    return note.first.size() == what.size() && (note.first.data() == what.data() || note.first == what);
  });
  ++(found == notes_.end() ? notes_.emplace_back(what, 0) : *found).second;
  if (recorder_) recorder_->note(fmt::format("({})", what));
}

void Simulation::set_timer(NodeId node, const TimerChange& change) {
  std::vector<std::uint32_t>& generations = generations_[change.id];
  if (node >= generations.size()) generations.resize(size());
  ++generations[node];
  if (!change.after) return;
  // Most runs need no division.
  const bool plain = hosts_.empty() && layout_.machine_ticks == 1 && *change.after < (Ticks{1} << 32U);
  Pending& timer = plan(plain ? *change.after * layout_.queue_ticks : span_of(node, *change.after),
                        Pending::Kind::timer, node);
  timer.label = change.id;
  timer.number = generations[node];
}

Simulation::Host& Simulation::host(NodeId node) {
  hosts_.resize(size());
  return hosts_.at(node);
}

// Rounded up, so that a timer never fires before its clock shows that the time has passed.
Ticks Simulation::span_of(NodeId node, Ticks machine_ticks) const {
  const __int128_t rate = layout_.machine_ticks * (million + clock_of(node).drift_ppm);
  return static_cast<Ticks>(
      std::min(longest_span, ((million * machine_ticks * layout_.queue_ticks) + rate - 1) / rate));
}

Ticks Simulation::reading(NodeId node) const {
  const Clock clock = clock_of(node);
  return clock.offset + static_cast<Ticks>((million + clock.drift_ppm) * now() * layout_.machine_ticks /
                                           (million * layout_.queue_ticks));
}

Ticks Simulation::time_of(NodeId node, Ticks reading) const {
  return span_of(node, reading - std::min(reading, clock_of(node).offset));
}

std::uint32_t Simulation::record_send(NodeId to, std::size_t kind, std::string text) {
  recording_ = !recorder_->full();
  if (to != no_node) return recorder_->send(to, std::move(text), model::tone_of(protocol_.type->kinds[kind]));
  recorder_->note("tells itself " + text);
  return 0;
}

std::uint32_t Simulation::record_parcel(NodeId to, std::string text) {
  recording_ = !recorder_->full();
  return recorder_->send(to, std::move(text), model::Trace::Tone::basic);
}

void Simulation::record_end(NodeId node) {
  if (!recorder_->full()) recorder_->end(node, view(node));
}

model::Trace::View Simulation::view(NodeId node) {
  if (!up(node)) return {.status = model::Trace::Status::down};
  model::Trace::View view{.variables = nodes_->variables(node)};
  workload_.show(node, view);
  return view;
}

}  // namespace tacet::sim
