#include <algorithm>
#include <deque>
#include <set>
#include <utility>

#include "tacet/base/detail/random.hpp"
#include "tacet/protocol/quorum/quorums.hpp"
#include "tacet/runtime/detail/any_runner.hpp"
#include "tacet/runtime/driver.hpp"
#include "tacet/runtime/mailbox.hpp"
#include "tacet/runtime/run_limits.hpp"

namespace tacet::runtime {
namespace {

// At one rank. A protocol that multiplies its messages is stopped before it fills the memory.
constexpr std::size_t most_waiting = std::size_t{1} << 21U;

struct Arrival {
  NodeId from = 0;
  wire::Bytes message;
  TACET_FIELDS(from, message);
};

// A node has seen a violation, so all stop where they are.
struct Halt {};

// What a rank has when all is quiet.
struct Remains {
  wire::Bytes machine;
  std::vector<Arrival> waiting;
  std::uint64_t inputs = 0;
  std::uint64_t messages = 0;
  std::string violation;
  TACET_FIELDS(machine, waiting, inputs, messages, violation);
};

class FinalWorld final : public AnyWorld {
 public:
  FinalWorld(const std::vector<AnyMachine>& machines, const std::vector<Remains>& remains)
      : machines_(machines), remains_(remains) {}

  NodeId size() const override { return static_cast<NodeId>(machines_.size()); }
  AnyRef node(NodeId node) const override { return machines_[node].value(); }
  bool up(NodeId /*node*/) const override { return true; }
  void for_each_message(const MessageVisitor& visit) const override {
    for (NodeId to = 0; to < size(); ++to) {
      for (const auto& [from, message] : remains_[to].waiting) visit(from, to, message);
    }
  }

 private:
  const std::vector<AnyMachine>& machines_;
  const std::vector<Remains>& remains_;
};

void check_links(const std::vector<std::vector<NodeId>>& neighbours, NodeId size) {
  if (!neighbours.empty() && neighbours.size() != size) {
    throw UsageError("the graph has " + std::to_string(neighbours.size()) + " nodes, and there are " +
                     std::to_string(size) + " ranks");
  }
  for (NodeId node = 0; node < neighbours.size(); ++node) {
    for (const NodeId peer : neighbours[node]) {
      if (peer < size && peer != node && std::ranges::count(neighbours[peer], node) == 1) continue;
      throw UsageError("node " + std::to_string(node) + " lists " + std::to_string(peer) +
                       " as a neighbour, which must be another node that lists it once in turn");
    }
  }
}

RunnerOptions checked(const RunnerOptions& options, const Specification& specification, NodeId size) {
  const Info& info = specification.algorithm.info;
  const auto refuse = [&](const char* why) { throw UsageError(std::string(info.name) + why); };
  if (info.needs.synchronous) refuse(" needs synchronous messages, which real ranks do not have");
  // Messages wait in batches, so a timer could fire ahead of an answer that came in time.
  if (info.needs.bounded_delay) refuse(" needs a bound on delays, which only a Mutex can keep");
  if (!specification.receive && std::ranges::count(specification.algorithm.type->basic, true) > 0)
    refuse(" has Basic messages, and no problem that says how they are received");
  if (!(options.tick.count() > 0)) throw UsageError("a tick must be longer than 0");
  check_links(options.neighbours, size);
  return options;
}

}  // namespace

class AnyRunner::State {
 public:
  State(Transport& transport, Specification specification, const RunnerOptions& options,
        std::optional<Choices> choices);

  void give(AnyRef input);
  // Takes the steps that can be taken now, and says whether there were any.
  bool work();
  RunOutcome judge();

  MailboxCore& mailbox() { return mailbox_; }
  const AnyMachine& machine() const { return driver_.machine(); }

 private:
  Driver::Place place_of(NodeId node) const;
  Driver::Clock clock() const;
  void send(NodeId to, std::span<const std::byte> message);
  void step(const Event& event);
  void halt(const std::string& violation);
  std::uint32_t timers_taken() const;
  bool deliver_arrivals();
  bool deliver(const Arrival& arrival);
  bool take_input();
  const Offer& pick(const std::vector<Offer>& offers) { return offers[random_.below(offers.size())]; }
  RunOutcome outcome_of(const std::vector<Remains>& all) const;

  Transport& transport_;
  const NodeId self_;
  const NodeId size_;
  const Specification specification_;
  const RunnerOptions options_;
  const double began_;
  const quorum::Quorums quorums_;
  std::optional<Choices> choices_;
  Random random_;
  std::uint64_t inputs_ = 0;
  std::string violation_;
  bool halted_ = false;
  // A send may run the mailbox's handlers in the middle of a step, so they only add to this.
  std::deque<Arrival> arrivals_;
  Mailbox<wire::Bytes, InputLimits::Notice, Halt, Remains> mailbox_;
  std::optional<Detector::Hold> timer_hold_;
  InputLimits limits_;
  Driver driver_;
};

AnyRunner::State::State(Transport& transport, Specification specification, const RunnerOptions& options,
                        std::optional<Choices> choices)
    : transport_(transport),
      self_(transport.rank()),
      size_(transport.size()),
      specification_(std::move(specification)),
      options_(checked(options, specification_, size_)),
      began_(transport.now()),
      quorums_(specification_.algorithm.info.needs.quorums
                   ? quorum::build(quorum::find_kind(options.quorums), size_)
                   : quorum::Quorums()),
      choices_(choices),
      random_(choices ? choices->seed : 0, self_),
      mailbox_(transport),
      limits_(specification_, [this](Rank to, InputLimits::Notice notice) { mailbox_.send(to, notice); }),
      driver_(specification_.algorithm, place_of(self_), clock(),
              {.send = [this](NodeId to, std::span<const std::byte> message) { send(to, message); }}) {
  transport.declare("a Runner of " + std::string(specification_.algorithm.info.name));
  mailbox_.on([this](InputLimits::Notice notice, Rank from) { limits_.on(from, notice); });
  mailbox_.on([this](wire::Bytes message, Rank from) {
    if (arrivals_.size() == most_waiting) {
      throw Error("more than " + std::to_string(most_waiting) + " messages wait at node " +
                  std::to_string(self_));
    }
    arrivals_.push_back({static_cast<NodeId>(from), std::move(message)});
  });
  mailbox_.on([this](Halt /*halt*/) { halted_ = true; });
  step({.kind = Event::Kind::start});
}

Driver::Place AnyRunner::State::place_of(NodeId node) const {
  Driver::Place place{.self = node, .size = size_};
  if (!quorums_.empty()) place.quorum = quorums_[node];
  if (!options_.neighbours.empty()) {
    place.neighbours = options_.neighbours[node];
  } else if (specification_.algorithm.info.needs.links) {
    for (NodeId peer = 0; peer < size_; ++peer) {
      if (peer != node) place.neighbours.push_back(peer);
    }
  }
  return place;
}

Driver::Clock AnyRunner::State::clock() const {
  return {[this] { return Seconds(transport_.now() - began_); }, options_.tick};
}

void AnyRunner::State::send(NodeId to, std::span<const std::byte> message) {
  ensure(to < size_, "a message goes to a node that exists");
  ensure(!specification_.algorithm.info.needs.links || to == self_ ||
             std::ranges::binary_search(driver_.neighbours(), to),
         "a message follows a link");
  mailbox_.send(static_cast<Rank>(to), wire::Bytes(message.begin(), message.end()));
}

void AnyRunner::State::step(const Event& event) {
  if (halted_) return;
  if (event.kind == Event::Kind::input) ++inputs_;
  try {
    driver_.step(event);
  } catch (const BrokenInvariant& error) {
    if (!choices_) throw;
    return halt("node " + std::to_string(self_) + ": " + error.what());
  }
  for (const Property& property : specification_.properties) {
    if (property.kind == Property::Kind::always && property.of_node && !property.of_node(machine().value()))
      return halt('"' + property.name + "\" does not hold at node " + std::to_string(self_));
  }
}

void AnyRunner::State::halt(const std::string& violation) {
  violation_ = violation;
  halted_ = true;
  mailbox_.broadcast(Halt{});
}

void AnyRunner::State::give(AnyRef input) { step({.kind = Event::Kind::input, .input = input}); }

// A bit for each timer that may fire now.
std::uint32_t AnyRunner::State::timers_taken() const {
  if (halted_) return 0;
  std::uint32_t taken = ~0U;
  for (TimerId id = 0; specification_.takes_timer && id < max_timers; ++id) {
    if (!specification_.takes_timer(machine().value(), id)) taken &= ~(1U << id);
  }
  return taken;
}

bool AnyRunner::State::work() {
  bool worked = deliver_arrivals();
  worked = take_input() || worked;
  if (const std::optional<TimerId> timer = driver_.due_timer(timers_taken())) {
    step(Event::timeout(*timer));
    worked = true;
  }
  // The hold outlives the step of the last timer, which it permits.
  if (worked) return true;
  if (!driver_.next_timer(timers_taken())) {
    timer_hold_.reset();
  } else if (!timer_hold_) {
    timer_hold_ = mailbox_.hold("a timer");
  }
  return false;
}

bool AnyRunner::State::deliver_arrivals() {
  if (arrivals_.empty()) return false;
  std::deque<Arrival> waiting;
  std::set<NodeId> blocked;
  bool delivered = false;
  for (Arrival& arrival : std::exchange(arrivals_, {})) {
    if (!blocked.contains(arrival.from) && deliver(arrival)) {
      delivered = true;
      continue;
    }
    if (specification_.algorithm.info.needs.fifo) blocked.insert(arrival.from);
    waiting.push_back(std::move(arrival));
  }
  if (!waiting.empty())
    arrivals_.insert(arrivals_.begin(), std::move_iterator(waiting.begin()),
                     std::move_iterator(waiting.end()));
  return delivered;
}

bool AnyRunner::State::deliver(const Arrival& arrival) {
  const std::span<const bool> basic = machine().type().basic;
  const std::size_t kind = MachineType::kind_of(arrival.message);
  if (kind >= basic.size() || !basic[kind]) {
    step(Event::message(arrival.from, arrival.message));
    return true;
  }
  std::vector<Offer> offers;
  specification_.receive(machine().value(), driver_.site(), arrival.from, arrival.message, offers);
  if (!offers.empty()) give(pick(offers).input);
  return !offers.empty();
}

bool AnyRunner::State::take_input() {
  if (halted_ || !choices_ || !specification_.inputs || limits_.asking()) return false;
  std::vector<Offer> offers;
  specification_.inputs(machine().value(), driver_.site(), offers);
  const std::optional<std::uint32_t> permit = limits_.take_permit();
  std::erase_if(offers, [&](const Offer& offer) {
    const std::optional<std::uint32_t> limit = limits_.limit_on(offer.kind);
    if (permit) return limit != permit;
    return limit ? limits_.used_up(*limit) : !offer.obligatory && choices_->optional_inputs == 0;
  });
  if (offers.empty()) {
    if (permit) limits_.give_back(*permit);
    return permit.has_value();
  }
  const Offer& offer = pick(offers);
  const std::optional<std::uint32_t> limit = limits_.limit_on(offer.kind);
  if (limit && !permit) {
    limits_.ask(*limit);
  } else {
    if (!limit && !offer.obligatory) --choices_->optional_inputs;
    give(offer.input);
  }
  return true;
}

RunOutcome AnyRunner::State::judge() {
  std::vector<Remains> all(self_ == 0 ? size_ : 0);
  mailbox_.on([&all](Remains remains, Rank from) { all.at(from) = std::move(remains); });
  mailbox_.send(0, Remains{wire::to_bytes(machine()),
                           {arrivals_.begin(), arrivals_.end()},
                           inputs_,
                           driver_.messages_sent(),
                           violation_});
  mailbox_.wait();

  RunOutcome outcome = self_ == 0 ? outcome_of(all) : RunOutcome();
  mailbox_.contribute(Reduce::max, outcome.broken ? static_cast<int>(*outcome.broken) : -1);
  mailbox_.wait();
  if (const int broken = mailbox_.result<int>(Reduce::max); broken >= 0)
    outcome.broken = static_cast<Property::Kind>(broken);
  return outcome;
}

RunOutcome AnyRunner::State::outcome_of(const std::vector<Remains>& all) const {
  RunOutcome outcome;
  const auto blame = [&](Property::Kind kind, const std::string& why) {
    outcome.broken = kind;
    outcome.why = why;
  };
  std::vector<AnyMachine> machines;
  for (NodeId node = 0; node < size_; ++node) {
    machines.push_back(Driver(specification_.algorithm, place_of(node), clock(), {}).machine());
    wire::Reader in(all[node].machine);
    machines.back().load(in);
    outcome.nodes.push_back(machines.back().variables());
    outcome.inputs += all[node].inputs;
    outcome.messages += all[node].messages;
    if (!outcome.broken && !all[node].violation.empty()) blame(Property::Kind::always, all[node].violation);
  }
  const FinalWorld world(machines, all);
  for (const Property::Kind kind : {Property::Kind::always, Property::Kind::eventually}) {
    for (const Property& property : specification_.properties) {
      if (!outcome.broken && property.kind == kind && !property.holds(world))
        blame(kind, property.complaint(world));
    }
  }
  return outcome;
}

AnyRunner::AnyRunner(Transport& transport, Specification specification, const RunnerOptions& options,
                     std::optional<Choices> choices)
    : state_(std::make_unique<State>(transport, std::move(specification), options, choices)) {}

AnyRunner::~AnyRunner() = default;

void AnyRunner::give(AnyRef input) { state_->give(input); }

void AnyRunner::wait() {
  state_->mailbox().wait([this] { return state_->work(); });
}

std::optional<StallReport> AnyRunner::wait_for(std::chrono::duration<double> timeout) {
  return state_->mailbox().wait_for(timeout, [this] { return state_->work(); });
}

const AnyMachine& AnyRunner::machine() const { return state_->machine(); }

RunOutcome AnyRunner::judge() { return state_->judge(); }

}  // namespace tacet::runtime
