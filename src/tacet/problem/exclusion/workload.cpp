#include "tacet/problem/exclusion/workload.hpp"

#include <fmt/core.h>

#include <numeric>

#include "tacet/problem/judge.hpp"
#include "tacet/protocol/faulty/quorums.hpp"
#include "tacet/sim/lee_scheduler.hpp"
#include "tacet/sim/nemesis.hpp"

namespace tacet::sim {
namespace {

using exclusion::Contract;
using Status = model::Trace::Status;

class Trial final : private AnyWorkload {
 public:
  Trial(const Protocol& protocol, const MutexSetup& setup, const Layout& layout)
      : setup_(setup),
        random_(layout.seed),
        lee_(setup.timing ? 0 : setup.nodes, layout.fifo, random_),
        simulation_(protocol, scheduled(layout), *this),
        accountant_(setup.nodes),
        statuses_(setup.nodes, Status::idle),
        idle_(setup.nodes),
        requests_left_(setup.entries),
        hold_(setup.timing ? setup.timing->delay.to_ticks(setup.timing->hold) : 0) {
    std::iota(idle_.begin(), idle_.end(), 0);
  }

  // Faults strike among that many events.
  MutexOutcome run(std::optional<std::uint64_t> fault_window) {
    if (fault_window)
      nemesis_.emplace(simulation_, setup_.fault_counts, *fault_window,
                       [this](NodeId node) { went_down(node); });
    simulation_.attempt([this] {
      renew_patience();
      simulation_.start();
      keep_load();
      nemesis_ ? run_with_faults() : simulation_.run();
      judge(simulation_.stopped() && !served_all() ? model::Fault::livelock : truth_.judge_end());
    });
    outcome_.fault = simulation_.failure();
    outcome_.threw = simulation_.threw();
    for (std::size_t kind = 0; kind < simulation_.sent().size(); ++kind)
      outcome_.tallies.push_back({simulation_.protocol().type->kinds[kind], simulation_.sent()[kind]});
    if (nemesis_) outcome_.lease.faults = nemesis_->struck();
    if (!nemesis_ && outcome_.fault.empty()) outcome_.figures = accountant_.figures();
    return outcome_;
  }

 private:
  Layout scheduled(Layout layout) {
    if (!setup_.timing) layout.scheduler = &lee_;
    return layout;
  }

  // A lock that starts by itself, such as a circling token, need not come to rest.
  bool served_all() const {
    return simulation_.protocol().type->handlers.start && requests_left_ == 0 &&
           truth_.holders + truth_.waiting == 0;
  }

  void run_with_faults() {
    do {
      nemesis_->tick(busy_);
      keep_load();
    } while (simulation_.step());
  }

  // So many steps may pass with no entry before the run counts as stuck.
  void renew_patience() {
    simulation_.stop_after(1'000'000 + (std::uint64_t{100} * setup_.nodes * setup_.load));
  }

  void judge(model::Fault fault) {
    if (fault == model::Fault::none || !simulation_.failure().empty()) return;
    outcome_.stuck = is_stall(fault);
    simulation_.fail(std::string(to_text(fault)));
  }

  void keep_load() {
    while (!simulation_.stopped() && requests_left_ > 0 && truth_.holders + truth_.waiting < setup_.load &&
           !idle_.empty()) {
      const NodeId node = std::exchange(idle_[random_.below(idle_.size())], idle_.back());
      idle_.pop_back();
      --requests_left_;
      ++truth_.waiting;
      statuses_[node] = Status::waiting;
      accountant_.requested(node, simulation_.time());
      give(node, exclusion::Acquire(), "asks for the lock");
      check_in_flight(simulation_.events());
    }
  }

  void give(NodeId node, Contract::Input input, std::string_view text) {
    simulation_.begin(node, text);
    simulation_.give(node, input);
    simulation_.end(node);
  }

  void hear(NodeId node, AnyRef outputs) override {
    if (!outputs.as<Contract::Outputs>().granted) return;
    ensure(statuses_[node] == Status::waiting, "only a waiting node is granted the lock");
    simulation_.note("enters");
    statuses_[node] = Status::holding;
    --truth_.waiting;
    ++truth_.holders;
    ++outcome_.entries;
    renew_patience();
    accountant_.entered(node, simulation_.time());
    simulation_.schedule(hold_, node, 0);
    leaves_at_ = simulation_.now() + hold_;
    judge(truth_.judge_step());
  }

  // The holder's time is up, unless it has crashed since it entered.
  void handle(const Pending& chore) override {
    const NodeId node = chore.to;
    if (statuses_[node] != Status::holding || simulation_.now() != leaves_at_) return;
    --truth_.holders;
    statuses_[node] = Status::idle;
    idle_.push_back(node);
    accountant_.left(simulation_.time());
    give(node, exclusion::Release(), "leaves");
    keep_load();
    if (served_all()) simulation_.stop_after(0);
  }

  bool intercept(const Pending& event) override { return nemesis_ && nemesis_->intercept(event); }

  // A crash ends the node's request or its stay.
  void went_down(NodeId node) {
    truth_.holders -= statuses_[node] == Status::holding ? 1 : 0;
    truth_.waiting -= statuses_[node] == Status::waiting ? 1 : 0;
    statuses_[node] = Status::idle;
    std::erase(idle_, node);
  }

  void stepped(NodeId node, Event::Kind kind) override {
    busy_ = node;
    if (kind == Event::Kind::restart) idle_.push_back(node);
  }

  void show(NodeId node, model::Trace::View& view) override {
    auto status = simulation_.status<Contract::Status>(node);
    view.status = statuses_[node];
    view.points_to = status.vote;
    view.queue = std::move(status.queue);
  }

  const MutexSetup& setup_;
  Random random_;
  LeeScheduler lee_;
  Simulation simulation_;
  std::optional<Nemesis> nemesis_;
  Accountant accountant_;
  std::vector<Status> statuses_;
  std::vector<NodeId> idle_;
  std::uint64_t requests_left_;
  Ticks hold_;
  Ticks leaves_at_ = 0;
  NodeId busy_ = 0;
  model::ExclusionTruth truth_;
  MutexOutcome outcome_;
};

class Experiment final : public MutexExperiment {
 public:
  Experiment(Protocol protocol, const MutexSetup& setup) : protocol_(std::move(protocol)), setup_(setup) {
    const Info& info = protocol_.info;
    if (setup.members || setup.faults.any()) {
      throw UsageError(fmt::format(
          "--faults and --members are for leased-majority; {} takes counts, such as --crashes 1", info.name));
    }
    if (info.needs.fifo && setup.fifo == false)
      throw UsageError(fmt::format("{} needs FIFO links", info.name));
    if (info.needs.links)
      throw UsageError(fmt::format("{} needs a graph, but any two nodes of a lock are linked", info.name));
    const quorum::Kind& kind = quorum::find_kind(setup.quorums, faulty::quorum_kinds());
    if (info.needs.quorums) quorums_ = quorum::build(kind, setup.nodes);
    layout_ = {.nodes = setup.nodes, .fifo = setup.fifo.value_or(info.needs.fifo), .quorums = quorums_};
    if (!setup.timing) return;
    layout_.delay = setup.timing->delay;
    if (setup.timing->delay_bound) layout_.delay_bound = layout_.delay.to_ticks(*setup.timing->delay_bound);
  }

  MutexOutcome run(std::uint64_t seed, model::Trace* trace) const override {
    Layout layout = layout_;
    layout.seed = seed;
    std::optional<std::uint64_t> window;
    if (setup_.fault_counts != tacet::Faults{}) {
      const MutexOutcome undisturbed = Trial(protocol_, setup_, layout).run(std::nullopt);
      window = undisturbed.entries;
      for (const KindTally& tally : undisturbed.tallies) *window += tally.sent;
      layout.watch_all = true;
    }
    layout.trace = trace;
    MutexOutcome outcome = Trial(protocol_, setup_, layout).run(window);
    if (trace != nullptr)
      trace->outcome = fmt::format("all {} requests were served, one at a time", outcome.entries);
    return outcome;
  }

  double mean_quorum_size() const override {
    std::size_t members = 0;
    for (const std::vector<NodeId>& quorum : quorums_) members += quorum.size();
    return static_cast<double>(members) / setup_.nodes;
  }

 private:
  Protocol protocol_;
  const MutexSetup& setup_;
  quorum::Quorums quorums_;
  Layout layout_;
};

}  // namespace

MutexAlgorithm lock_algorithm(const Protocol& protocol) {
  MutexAlgorithm algorithm{.info = protocol.info, .most_nodes = 100'000, .takes_fault_counts = true};
  if (protocol.info.needs.bounded_delay || protocol.info.needs.clock || protocol.type->handlers.stored)
    algorithm.usual_timing = MutexTiming{};
  algorithm.prepare = [protocol](const MutexSetup& setup) {
    return std::make_unique<Experiment>(protocol, setup);
  };
  return algorithm;
}

}  // namespace tacet::sim
