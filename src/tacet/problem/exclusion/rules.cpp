#include "tacet/problem/exclusion/rules.hpp"

#include <fmt/core.h>

#include "tacet/base/detail/names.hpp"
#include "tacet/check/expansion.hpp"
#include "tacet/problem/judge.hpp"
#include "tacet/protocol/exclusion/contract.hpp"

namespace tacet::problem {
namespace {

using check::Expansion;
using check::Local;
using check::Verdict;
using exclusion::Contract;

enum class Stage : std::uint8_t { idle, waiting, holding };

// The program on one node.
struct Client {
  Stage stage = Stage::idle;
  std::uint8_t requests = 0;
};

bool waits(const Local& local) { return local.record.as<Client>().stage == Stage::waiting; }
bool holds(const Local& local) { return local.record.as<Client>().stage == Stage::holding; }

model::ExclusionTruth truth_in(const check::State& state) {
  model::ExclusionTruth truth;
  for (const Local* local : state.nodes) {
    truth.holders += holds(*local) ? 1 : 0;
    truth.waiting += waits(*local) ? 1 : 0;
  }
  return truth;
}

class ExclusionRules final : public check::Rules {
 public:
  // Without `entries`, nodes ask for ever.
  explicit ExclusionRules(std::optional<std::uint32_t> entries) : entries_(entries) {}

  void add_moves(Expansion& x) const override {
    if (x.add_start()) return;
    const model::ExclusionTruth truth = truth_in(x.now);
    if (truth.holders + truth.waiting > 1) x.saw(contention);
    const bool may_ask = entries_ || !x.backlogged();
    for (const Local* local : x.now.nodes) {
      const auto [stage, requests] = local->record.as<Client>();
      if (stage == Stage::waiting) x.awaits(check::bit(local->node));
      if (stage == Stage::idle && may_ask && requests != entries_ && local->life == check::Life::up) {
        add_input(x, local->node, exclusion::Acquire{}, check::no_fairness);
      }
      if (stage == Stage::holding)
        add_input(x, local->node, exclusion::Release{}, check::input_class(0, local->node));
      if (local->timers != 0) x.add_timeouts(*local);
    }
    for (std::size_t i = 0; i < x.now.flight.size(); ++i) {
      if (x.now.heads_queue(i)) x.add_delivery(*x.now.flight[i]);
    }
    x.add_faults();
    // That another node could still ask does not help: it need not.
    if (const model::Fault fault = truth.judge_end(); x.obligations() == 0 && fault != model::Fault::none) {
      x.blame_state(Verdict::deadlock, fmt::format("{} (waiting: {})", to_text(fault), x.list(x.now, waits)));
    }
  }

  void observe(const check::Observation& step) const override {
    auto client = step.node.record.as<Client>();
    if (step.event.kind == Event::Kind::input) {
      const bool asks = std::holds_alternative<exclusion::Acquire>(step.event.input.as<Contract::Input>());
      client.stage = asks ? Stage::waiting : Stage::idle;
      client.requests += asks && entries_ ? 1 : 0;
    }
    if (step.out.outputs.as<Contract::Outputs>().granted) {
      ensure(client.stage == Stage::waiting, "a grant answers a request");
      client.stage = Stage::holding;
      step.note("entry");
      step.say("granted");
      step.transition.report = true;
    }
    step.node.record.set(client);
  }

  // The program dies with its node.
  check::Record after_crash(const check::Record& record) const override {
    check::Record after;
    after.set(Client{.requests = record.as<Client>().requests});
    return after;
  }

  void judge(Expansion& x, const check::Transition& /*grant*/) const override {
    if (const model::Fault fault = truth_in(x.next).judge_step(); fault != model::Fault::none) {
      x.blame(Verdict::violation, fmt::format("{} ({})", to_text(fault), x.list(x.next, holds)));
    }
  }

  std::vector<std::string> events() const override { return {"entry", "contention"}; }
  bool has_goals() const override { return true; }
  std::string starved(unsigned goal) const override {
    return fmt::format("node {} waits for ever, although every message arrives and every holder leaves",
                       goal);
  }

  void show(const Local& node, const AnyMachine& machine, const Site& site,
            model::Trace::View& view) const override {
    using enum model::Trace::Status;
    auto [vote, queue] = machine.status<Contract::Status>(site);
    view.status = holds(node) ? holding : waits(node) ? waiting : idle;
    view.points_to = vote;
    view.queue = std::move(queue);
  }

 private:
  static constexpr std::uint64_t contention = 2;

  template <class Kind>
  void add_input(Expansion& x, NodeId node, Kind kind, check::FairnessClass fairness) const {
    const Contract::Input input = kind;
    x.begin();
    x.give(node, {static_cast<std::uint32_t>(input.index()), Kind::kind, fairness == check::no_fairness},
           AnyRef::to(input));
    x.commit(fairness, [&] { return x.command(Kind::kind, node); });
  }

  std::optional<std::uint32_t> entries_;
};

}  // namespace

check::Family exclusion_family(std::vector<AnyAlgorithm> algorithms) {
  using enum Setting::Kind;
  check::Family family{.name = "mutex",
                       .summary = "Search every schedule of a mutual exclusion algorithm",
                       .settings = {{"nodes", count, "3", "How many nodes", true},
                                    {"entries", count, "1", "How many times each node may ask for the lock",
                                     true, "forever"}}};
  for (Setting& setting : check::message_settings()) family.settings.push_back(std::move(setting));
  check::add_network_settings(family, infos_of(algorithms));
  for (Setting& setting : settings_for({})) family.settings.push_back(std::move(setting));
  family.make = [algorithms = std::move(algorithms)](const Settings& settings) {
    const NodeId nodes = settings.count("nodes", 1, check::most_nodes);
    const std::uint32_t entries = settings.count("entries", 1, 255);
    check::Layout layout = check::layout_for(find_named("algorithm", settings.text("algorithm"), algorithms),
                                             check::generated_links("complete", nodes), settings);
    auto rules = std::make_unique<ExclusionRules>(layout.forever() ? std::nullopt : std::optional(entries));
    return make_network(std::move(layout), std::move(rules));
  };
  return family;
}

}  // namespace tacet::problem
