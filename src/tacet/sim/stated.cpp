#include "tacet/sim/stated.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "tacet/protocol/faulty/quorums.hpp"
#include "tacet/sim/nemesis.hpp"

namespace tacet::sim {
namespace {

constexpr NodeId most_nodes = 100'000;

struct Outcome {
  std::string failure;
  bool stuck = false;
  bool endless = false;
  std::uint64_t events = 0;
  std::uint64_t inputs = 0;
  std::uint64_t faults_struck = 0;
  double time = 0;
  std::vector<std::uint64_t> sent;
  Tally notes;
  // By property: whether a `sometimes` has held, or an `eventually` has since the run was taken for endless.
  std::vector<bool> reached;
};

// What all the trials of one setup share.
struct Experiment {
  Experiment(const Specification& stated, const StatedSetup& asked)
      : specification(stated), setup(asked), protocol(protocol_of(stated.algorithm)) {
    const Info& info = protocol.info;
    if (setup.graph != nullptr) setup.nodes = setup.graph->node_count();
    if (setup.nodes == 0 || setup.nodes > most_nodes)
      throw UsageError(
          fmt::format("{} is simulated on 1 to {} nodes, not {}", info.name, most_nodes, setup.nodes));
    if (info.needs.fifo && setup.fifo == false)
      throw UsageError(fmt::format("{} needs FIFO links", info.name));
    if (setup.steps == 0U) throw UsageError("a trial needs at least one step");
    if (info.needs.quorums)
      quorums = quorum::build(quorum::find_kind("billiard", faulty::quorum_kinds()), setup.nodes);
    pairs = setup.graph != nullptr ? setup.graph->edge_count()
                                   : std::uint64_t{setup.nodes} * (setup.nodes - 1) / 2;
  }

  Outcome run(std::uint64_t seed, model::Trace* trace) const;

  const Specification& specification;
  StatedSetup setup;
  Protocol protocol;
  quorum::Quorums quorums;
  std::uint64_t pairs = 0;
};

class Trial final : private AnyWorkload {
 public:
  Trial(const Experiment& experiment, const tacet::Faults& faults, std::uint64_t fault_window,
        std::uint64_t seed, model::Trace* trace)
      : stated_(experiment.specification),
        setup_(experiment.setup),
        simulation_(experiment.protocol,
                    {.nodes = setup_.nodes,
                     .graph = setup_.graph,
                     .fifo = setup_.fifo.value_or(experiment.protocol.info.needs.fifo),
                     .delay = setup_.delay,
                     .quorums = experiment.quorums,
                     .queue_ticks = setup_.delay.mean(),
                     .watch_all = true,
                     .seed = seed,
                     .trace = trace},
                    *this),
        nemesis_(simulation_, faults, fault_window,
                 [this](NodeId node) { stepped(node, Event::Kind::restart); }),
        random_(seed, 2),
        patience_(setup_.steps.value_or(5'000 + (100 * experiment.pairs))),
        optional_left_(setup_.inputs.value_or(std::uint64_t{8} * setup_.nodes)),
        haste_(random_.below(6)),
        limits_(stated_.limits),
        called_(setup_.nodes) {
    outcome_.reached.resize(stated_.properties.size());
    for (NodeId node = 0; experiment.protocol.info.needs.clock && node < setup_.nodes; ++node)
      simulation_.clock(node).offset = random_.below(1000);
  }

  Outcome complete() && {
    simulation_.attempt([this] { run(); });
    outcome_.failure = simulation_.failure();
    outcome_.faults_struck = nemesis_.struck();
    outcome_.sent.assign(simulation_.sent().begin(), simulation_.sent().end());
    outcome_.notes = simulation_.notes();
    return std::move(outcome_);
  }

 private:
  void run() {
    simulation_.start();
    for (NodeId node = 0; node < setup_.nodes; ++node) stepped(node, Event::Kind::start);
    do {
      do {
        nemesis_.tick(busy_);
        attend();
        if (++outcome_.events > patience_ && !outcome_.endless) {
          outcome_.endless = true;
          optional_left_ = 0;
        }
        if (outcome_.endless && (outcome_.events > 2 * patience_ || missing(true) == nullptr))
          return judge_end();
      } while (simulation_.step());
      judge_end();
    } while (simulation_.failure().empty() && nemesis_.hurry(busy_));
  }

  // The first `eventually` property that does not hold and, with `remember`, has not since that was first
  // given.
  const Property* missing(bool remember) {
    const Property* first = nullptr;
    for (std::size_t i = 0; i < stated_.properties.size(); ++i) {
      const Property& property = stated_.properties[i];
      if (property.kind != Property::Kind::eventually || (remember && outcome_.reached[i])) continue;
      const bool holds = property.holds(simulation_);
      outcome_.reached[i] = remember && holds;
      if (!holds && first == nullptr) first = &property;
    }
    return first;
  }

  void judge_end() {
    if (!simulation_.failure().empty()) return;
    const bool at_rest = simulation_.at_rest();
    outcome_.endless = !at_rest;
    const Property* property = missing(!at_rest);
    if (property == nullptr) return;
    outcome_.stuck = true;
    simulation_.fail(
        property->complaint(simulation_) +
        (at_rest ? ", and nothing more has to happen"
                 : fmt::format(", and the run goes on after {} steps (see --most-steps)", 2 * patience_)));
  }

  void stepped(NodeId node, Event::Kind /*kind*/) override {
    busy_ = node;
    changed_.push_back(node);
    outcome_.time = simulation_.time();
    for (std::size_t i = 0; i < stated_.properties.size() && simulation_.failure().empty(); ++i) {
      const Property& property = stated_.properties[i];
      if (property.kind == Property::Kind::eventually || outcome_.reached[i]) continue;
      if (property.of_node && !simulation_.up(node)) continue;
      const bool holds =
          property.of_node ? property.of_node(simulation_.node(node)) : property.of_world(simulation_);
      if (property.kind == Property::Kind::sometimes) {
        outcome_.reached[i] = holds;
      } else if (!holds) {
        simulation_.fail(property.complaint(simulation_));
      }
    }
  }

  // A node that has changed may take what waits for it, and may be offered inputs. So may one that the whole
  // network held back.
  void attend() {
    while (!changed_.empty() && simulation_.failure().empty()) {
      std::set<NodeId> nodes = std::exchange(refused_, {});
      nodes.insert(changed_.begin(), changed_.end());
      changed_.clear();
      for (const NodeId node : nodes) {
        if (!simulation_.up(node)) continue;
        simulation_.release(node);
        if (called_[node] || !gather_inputs(node)) continue;
        called_[node] = true;
        simulation_.schedule(random_.below((8 * setup_.delay.mean()) >> haste_), node, 0);
      }
    }
  }

  bool gather_inputs(NodeId node) {
    offers_.clear();
    if (stated_.inputs) stated_.inputs(simulation_.node(node), simulation_.site(node), offers_);
    if (optional_left_ == 0) std::erase_if(offers_, [](const Offer& offer) { return !offer.obligatory; });
    return sift(node);
  }

  // Keeps the offers that may be taken now, and says whether there is one.
  bool sift(NodeId node) {
    std::erase_if(offers_, [&](const Offer& offer) {
      if (std::ranges::count(limits_, std::pair(offer.kind, 0U)) > 0) return true;
      if (!stated_.admits || stated_.admits(simulation_, node, offer.input)) return false;
      refused_.insert(node);
      return true;
    });
    return !offers_.empty();
  }

  // The time for an input has come. If none must be given, the node may be left alone until it next changes.
  void handle(const Pending& chore) override {
    const NodeId node = chore.to;
    called_[node] = false;
    if (!simulation_.up(node) || !gather_inputs(node)) return;
    if (std::ranges::none_of(offers_, &Offer::obligatory) && random_.chance(0.2)) return;
    const Offer offer = choose();
    optional_left_ -= offer.obligatory ? 0 : 1;
    ++outcome_.inputs;
    simulation_.begin(node, "");
    give(node, offer);
  }

  // The kind is drawn first, so that one with many values does not crowd out the others.
  Offer choose() {
    std::set<std::string_view> kinds;
    for (const Offer& offer : offers_) kinds.insert(offer.kind);
    const std::string_view kind =
        *std::next(kinds.begin(), static_cast<std::ptrdiff_t>(random_.below(kinds.size())));
    std::erase_if(offers_, [&](const Offer& offer) { return offer.kind != kind; });
    return offers_[random_.below(offers_.size())];
  }

  void give(NodeId node, const Offer& offer) {
    for (auto& [kind, left] : limits_) left -= kind == offer.kind ? 1 : 0;
    if (simulation_.recording()) simulation_.note(offer.describe(offer.input));
    simulation_.give(node, offer.input);
    simulation_.end(node);
    stepped(node, Event::Kind::input);
  }

  bool intercept(const Pending& event) override {
    const NodeId node = event.to;
    if (event.kind == Pending::Kind::timer)
      return stated_.takes_timer && !stated_.takes_timer(simulation_.node(node), event.label) && hold(event);
    const auto ahead = [&](const Pending& other) { return other.travels() && other.from == event.from; };
    if (simulation_.layout().fifo && std::ranges::any_of(simulation_.held(node), ahead)) return hold(event);
    if (!simulation_.protocol().type->basic[event.label]) return nemesis_.intercept(event);
    offers_.clear();
    if (stated_.receive) {
      const wire::Bytes message = simulation_.encode(event);
      stated_.receive(simulation_.node(node), simulation_.site(node), event.from, message, offers_);
    }
    if (!sift(node)) return hold(event);
    if (nemesis_.intercept(event)) return true;
    simulation_.discard(event);
    simulation_.begin_delivery(event);
    give(node, choose());
    return true;
  }

  bool hold(const Pending& event) {
    simulation_.hold(event);
    return true;
  }

  const Specification& stated_;
  const StatedSetup& setup_;
  Simulation simulation_;
  Nemesis nemesis_;
  Random random_;
  std::uint64_t patience_;
  std::uint64_t optional_left_;
  // Inputs come much sooner than messages in some trials, and much later in others.
  std::uint64_t haste_;
  std::vector<std::pair<std::string_view, std::uint32_t>> limits_;
  // Whether the time for a node's next input is set.
  std::vector<bool> called_;
  std::vector<NodeId> changed_;
  std::set<NodeId> refused_;
  std::vector<Offer> offers_;
  NodeId busy_ = 0;
  Outcome outcome_;
};

Outcome Experiment::run(std::uint64_t seed, model::Trace* trace) const {
  std::uint64_t window = 0;
  if (setup.faults != tacet::Faults{}) {
    const Outcome undisturbed = Trial(*this, {}, 0, seed, nullptr).complete();
    // An endless run needs most of its steps to recover in.
    window = undisturbed.events / (undisturbed.endless ? 20 : 1);
  }
  return Trial(*this, setup.faults, window, seed, trace).complete();
}

void add(StatedResult& result, const Experiment& experiment, std::uint64_t seed, const Outcome& outcome) {
  const std::vector<Property>& properties = experiment.specification.properties;
  for (std::size_t i = 0, shown = 0; i < properties.size(); ++i) {
    if (properties[i].kind != Property::Kind::sometimes) continue;
    if (shown == result.sometimes.size()) result.sometimes.emplace_back(properties[i].name, 0);
    result.sometimes[shown++].second += outcome.reached[i] ? 1 : 0;
  }
  result.endless += outcome.endless ? 1 : 0;
  if (!outcome.failure.empty()) {
    ++(outcome.stuck ? result.stuck : result.violations);
    if (!result.first_failure) result.first_failure = {seed, outcome.failure, true};
    return;
  }
  std::uint64_t messages = 0;
  for (std::size_t kind = 0; kind < outcome.sent.size(); ++kind) {
    if (outcome.sent[kind] > 0) result.by_type[experiment.protocol.type->kinds[kind]] += outcome.sent[kind];
    messages += outcome.sent[kind];
  }
  for (const auto& [what, count] : outcome.notes) result.notes[what] += count;
  result.messages.add(static_cast<double>(messages));
  result.inputs.add(static_cast<double>(outcome.inputs));
  result.faults_struck.add(static_cast<double>(outcome.faults_struck));
  result.time.add(outcome.time);
}

}  // namespace

StatedResult simulate_stated(const Specification& specification, const StatedSetup& setup,
                             const Trials& trials) {
  const Experiment experiment(specification, setup);
  StatedResult result;
  run_trials(
      trials, [&](std::uint64_t seed) { return experiment.run(seed, nullptr); },
      [&](std::uint64_t seed, const Outcome& outcome) { add(result, experiment, seed, outcome); });
  return result;
}

model::Trace trace_stated(const Specification& specification, const StatedSetup& setup, std::uint64_t seed) {
  const Experiment experiment(specification, setup);
  model::Trace trace{
      .title = fmt::format("{} on {} nodes", experiment.protocol.info.name, experiment.setup.nodes)};
  const Outcome outcome = experiment.run(seed, &trace);
  trace.fault = !outcome.failure.empty();
  trace.outcome = trace.fault ? outcome.failure : "every property held";
  return trace;
}

}  // namespace tacet::sim
