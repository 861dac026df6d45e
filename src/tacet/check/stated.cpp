#include "tacet/check/stated.hpp"

#include <fmt/core.h>

#include "tacet/base/crash.hpp"
#include "tacet/check/expansion.hpp"

namespace tacet::check {
namespace {

constexpr std::size_t most_properties = 32;
constexpr std::size_t most_goals = held_back_goal;
constexpr std::size_t most_ways_to_arrive = 64;

// How many inputs of each limited kind the run has had.
using Spent = std::array<std::uint8_t, 16>;

// One state of a node, as the problem reads it.
struct Known : Summary {
  AnyMachine machine;
  Site site;
  std::vector<NodeId> neighbours;
  std::vector<std::pair<Offer, FairnessClass>> offers;
  // Bit i: property i is about single nodes, and holds of this one.
  std::uint32_t holds = 0;
  // Bit i: timer i may fire.
  std::uint16_t takes_timers = 0;
  bool finished = false;
};

const Known& known(const Local& local) { return static_cast<const Known&>(*local.summary); }

class StateView final : public AnyWorld {
 public:
  StateView(const State& state, std::atomic<bool>& read_messages)
      : state_(state), read_messages_(read_messages) {}

  NodeId size() const override { return static_cast<NodeId>(state_.nodes.size()); }
  AnyRef node(NodeId node) const override { return known(*state_.nodes[node]).machine.value(); }
  bool up(NodeId node) const override { return state_.nodes.at(node)->life < Life::down; }
  void for_each_message(const MessageVisitor& visit) const override {
    if (!read_messages_) read_messages_ = true;
    for (const Envelope* envelope : state_.flight) visit(envelope->from, envelope->to, envelope->body);
  }

 private:
  const State& state_;
  std::atomic<bool>& read_messages_;
};

class StatedRules final : public Rules {
 public:
  StatedRules(Specification specification, std::vector<std::string> names)
      : spec_(std::move(specification)), names_(std::move(names)) {
    for (const Property& property : spec_.properties) {
      if (property.kind == Property::Kind::sometimes) events_.push_back(property.name);
      if (property.kind != Property::Kind::eventually) continue;
      for (NodeId node = 0; node < (property.of_node ? names_.size() : 1); ++node)
        goals_.emplace_back(&property, node);
    }
    required_events_ = events_.size();
    if (spec_.algorithm.own) events_.emplace_back("a wait for the backlog");
    const auto too_high = [](const auto& limit) { return limit.second > 255; };
    if (spec_.properties.size() > most_properties || goals_.size() > most_goals ||
        spec_.limits.size() > Spent().size() || std::ranges::any_of(spec_.limits, too_high)) {
      throw UsageError(
          "the checker takes at most 32 properties, 16 limits of at most 255 inputs, and 63 goals, where an "
          "'eventually' about single nodes is one for each node");
    }
  }

  void add_moves(Expansion& x) const override {
    if (x.add_start()) return;
    try {
      guarded([&] { expand(x); });
    } catch (const Crash& crash) {
      x.blame_state(Verdict::violation, fmt::format("a test of the problem {}", crash.what()));
    } catch (const std::logic_error& error) {
      x.blame_state(Verdict::violation, fmt::format("a test of the problem threw: {}", error.what()));
    }
  }

  std::unique_ptr<Summary> summarize(const AnyMachine& machine, const Site& site) const override {
    auto node = std::make_unique<Known>();
    node->machine = machine;
    node->neighbours.assign(site.neighbours.begin(), site.neighbours.end());
    node->site = site;
    node->site.neighbours = node->neighbours;
    std::vector<Offer> offers;
    if (spec_.inputs) spec_.inputs(machine.value(), site, offers);
    for (Offer& offer : offers) {
      const auto kind = input_kinds_.try_emplace(offer.kind, input_kinds_.size()).first->second;
      const FairnessClass fairness = offer.obligatory ? input_class(kind, site.self) : no_fairness;
      node->offers.emplace_back(std::move(offer), fairness);
    }
    for (std::size_t i = 0; i < spec_.properties.size(); ++i) {
      const auto& test = spec_.properties[i].of_node;
      if (test && test(machine.value())) node->holds |= 1U << i;
    }
    for (TimerId id = 0; id < max_timers; ++id) {
      if (!spec_.takes_timer || spec_.takes_timer(machine.value(), id)) node->takes_timers |= 1U << id;
    }
    node->finished = spec_.finished && spec_.finished(machine.value());
    return node;
  }

  void observe(const Observation& step) const override {
    if (step.out.stored) step.say("stores " + spec_.algorithm.type->stored.describe(*step.out.stored));
    for (const std::string_view note : step.out.notes) {
      if (spec_.algorithm.own) step.say(fmt::format("notes: {}", note));
    }
    const AnyRef after = step.machine.value();
    const std::string outcome =
        spec_.outcome ? spec_.outcome(known(*step.transition.previous).machine.value(), after) : "";
    if (!outcome.empty()) step.say(outcome);
    if (spec_.finished && (!step.out.sends.empty() || spec_.finished(after))) step.transition.report = true;
  }

  void judge(Expansion& x, const Transition& /*transition*/) const override {
    x.lose_all([&x](const Envelope& envelope) { return known(*x.next.nodes[envelope.to]).finished; });
  }

  bool read_messages() const override { return read_messages_; }
  std::vector<std::string> events() const override { return events_; }
  std::size_t required_events() const override { return required_events_; }
  bool has_goals() const override { return !goals_.empty() || held_back_; }

  std::string starved(unsigned goal) const override {
    if (goal == held_back_goal)
      return "messages can fill a link for ever, while a timer or an input waits for it to drain; raise "
             "--backlog";
    const auto& [property, node] = goals_[goal];
    return fmt::format("\"{}\" never comes true{}, although every message arrives and every timer fires",
                       property->name, property->of_node ? " at node " + names_[node] : "");
  }

  std::string reword(std::string line) const override {
    return spec_.reword ? spec_.reword(std::move(line)) : line;
  }

 private:
  void expand(Expansion& x) const {
    const StateView world(x.now, read_messages_);
    const Property* unmet = nullptr;
    if (!judge_state(x, world, unmet)) return;

    const bool backlogged = x.backlogged();
    bool held_back = false;
    for (const Local* local : x.now.nodes) {
      if (local->life != Life::up) continue;
      const bool input_waits = !add_inputs(x, world, *local, backlogged);
      const unsigned due = local->timers & known(*local).takes_timers;
      backlogged ? x.postpone_timeouts(*local, due) : x.add_timeouts(*local, due);
      held_back = held_back || (backlogged && due != 0) || input_waits;
    }
    for (std::size_t i = 0; i < x.now.flight.size(); ++i) {
      const Envelope& envelope = *x.now.flight[i];
      if (x.now.heads_queue(i)) envelope.basic ? add_receipts(x, world, envelope) : x.add_delivery(envelope);
    }
    x.add_faults();
    if (held_back) {
      if (!held_back_) held_back_ = true;
      if (spec_.algorithm.own) x.saw(std::uint64_t{1} << required_events_);
      x.awaits(std::uint64_t{1} << held_back_goal);
      if (x.obligations() == 0)
        x.blame_state(Verdict::incomplete,
                      "a timer or an input waits for messages that cannot arrive; raise --backlog");
    }
    if (unmet == nullptr || held_back || x.obligations() > 0) return;
    x.blame_state(Verdict::deadlock, "nothing more has to happen, and " + unmet->complaint(world));
  }

  // False if the state is a violation.
  bool judge_state(Expansion& x, const StateView& world, const Property*& unmet) const {
    std::uint32_t of_all = ~0U;
    std::uint32_t of_any = 0;
    for (const Local* local : x.now.nodes) {
      if (local->life != Life::up) continue;
      of_all &= known(*local).holds;
      of_any |= known(*local).holds;
    }
    unsigned event = 0;
    unsigned goal = 0;
    for (std::size_t i = 0; i < spec_.properties.size(); ++i) {
      const Property& property = spec_.properties[i];
      const std::uint32_t of_nodes = property.kind == Property::Kind::sometimes ? of_any : of_all;
      const bool holds = property.of_world ? property.of_world(world) : (of_nodes >> i & 1U) != 0;
      if (property.kind == Property::Kind::sometimes) {
        x.saw(std::uint64_t{holds} << event++);
      } else if (property.kind == Property::Kind::eventually) {
        if (!holds) x.awaits((property.of_node ? lacking(x.now, i) : 1) << goal);
        if (!holds && unmet == nullptr) unmet = &property;
        goal += property.of_node ? x.size() : 1;
      } else if (!holds) {
        x.blame_state(Verdict::violation, property.complaint(world));
        return false;
      }
    }
    return true;
  }

  static NodeMask lacking(const State& state, std::size_t property) {
    NodeMask nodes = 0;
    for (const Local* local : state.nodes) {
      if (local->life == Life::up && (known(*local).holds >> property & 1U) == 0) nodes |= bit(local->node);
    }
    return nodes;
  }

  // False if the backlog holds one back.
  bool add_inputs(Expansion& x, const StateView& world, const Local& local, bool backlogged) const {
    std::uint32_t key = 0;
    bool all = true;
    for (const auto& [offer, fairness] : known(local).offers) {
      const Expansion::Label label{key++, offer.kind, limit_on(offer) != nullptr};
      const bool endless = !label.rationed && !offer.obligatory;
      all = all && !(endless && backlogged);
      if ((endless && backlogged) || !begin_input(x, world, local.node, offer)) continue;
      x.give(local.node, label, offer.input);
      x.commit(fairness, [&, &offer = offer] { return command_for(offer, local.node); });
    }
    return all;
  }

  void add_receipts(Expansion& x, const StateView& world, const Envelope& envelope) const {
    ensure(static_cast<bool>(spec_.receive), "a problem with basic messages says how they are received");
    if (!x.can_arrive(envelope)) return;
    const Known& receiver = known(*x.now.nodes[envelope.to]);
    std::vector<Offer> offers;
    spec_.receive(receiver.machine.value(), receiver.site, envelope.from, envelope.body, offers);
    ensure(offers.size() <= most_ways_to_arrive, "a message may arrive in at most 64 ways");
    for (std::uint32_t key = 0; key < offers.size(); ++key) {
      const Offer& offer = offers[key];
      if (!begin_input(x, world, envelope.to, offer)) continue;
      x.receive(envelope, {key, offer.kind}, offer.input);
      x.commit(offer.obligatory ? envelope.fairness : no_fairness,
               [&] { return command_for(offer, envelope.to); });
    }
  }

  const std::pair<std::string_view, std::uint32_t>* limit_on(const Offer& offer) const {
    for (const auto& limit : spec_.limits) {
      if (limit.first == offer.kind) return &limit;
    }
    return nullptr;
  }

  // Begins the move, unless the input is held back or its limit is reached.
  bool begin_input(Expansion& x, const StateView& world, NodeId node, const Offer& offer) const {
    const auto* limit = limit_on(offer);
    auto spent = x.now.ledger->record.as<Spent>();
    if (limit != nullptr && spent[limit - spec_.limits.data()]++ == limit->second) return false;
    if (spec_.admits && !spec_.admits(world, node, offer.input)) return false;
    x.begin();
    if (limit != nullptr) x.set_record(spent);
    return true;
  }

  // "vote 1 yes=true"
  std::string command_for(const Offer& offer, NodeId node) const {
    std::string words = offer.describe(offer.input);
    return words.insert(std::min(words.find(' '), words.size()), ' ' + names_[node]);
  }

  Specification spec_;
  std::vector<std::string> names_;
  std::vector<std::string> events_;
  std::size_t required_events_ = 0;
  std::vector<std::pair<const Property*, NodeId>> goals_;
  mutable std::unordered_map<std::string_view, unsigned> input_kinds_;
  mutable std::atomic<bool> read_messages_ = false;
  mutable std::atomic<bool> held_back_ = false;
};

std::unique_ptr<Model> make_model_of(const AnyProblem& problem, const Settings& settings) {
  Specification specification = problem.specify(settings);
  const Info& info = specification.algorithm.info;
  if (info.needs.clock)
    throw UsageError(
        fmt::format("{} reads the clock, which has no value in this search; use timers", info.name));
  const std::string* given = settings.find("graph");
  if (given != nullptr && !info.needs.links)
    throw UsageError(fmt::format("{} sends to any node, so it takes no graph", info.name));
  Links graph = given != nullptr ? parse_links(*given)
                                 : generated_links(info.needs.links ? problem.topology : "complete",
                                                   settings.count("nodes", 1, most_nodes));
  Layout layout = layout_for(specification.algorithm, graph, settings);
  layout.filtered = layout.filtered || specification.finished;
  return make_network(std::move(layout),
                      std::make_unique<StatedRules>(std::move(specification), graph.names));
}

}  // namespace

Family family_for(AnyProblem problem) {
  using enum Setting::Kind;
  const auto any_needs = [&](bool Needs::* need) {
    return std::ranges::any_of(problem.algorithms, [&](const Info& info) { return info.needs.*need; });
  };
  Family family{.name = problem.name, .summary = problem.summary, .examples = problem.examples};
  std::vector<Setting>& settings = family.settings;
  settings.push_back({"nodes", count, std::to_string(problem.nodes), "How many nodes", true, "graph"});
  if (any_needs(&Needs::links)) {
    settings.push_back(
        {"graph", graph, "",
         "A file, a generator, or links such as 0-1,1-2 (default " + problem.topology + ":NODES)", true});
  }
  settings.insert(settings.end(), problem.settings.begin(), problem.settings.end());
  for (Setting& setting : settings_for(problem.faults)) settings.push_back(std::move(setting));
  if (any_needs(&Needs::quorums) || any_needs(&Needs::bounded_delay)) {
    for (Setting& setting : message_settings()) settings.push_back(std::move(setting));
  }
  add_network_settings(family, problem.algorithms);
  if (!problem.shows_stamps) {
    std::erase_if(settings,
                  [](const Setting& one) { return one.name == "forever" || one.name == "stamp-gap"; });
  }
  family.make = [problem = std::move(problem)](const Settings& given) {
    return make_model_of(problem, given);
  };
  return family;
}

}  // namespace tacet::check
