#include "tacet/check/exclusion.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "tacet/base/error.hpp"
#include "tacet/check/network.hpp"
#include "tacet/protocol/faulty/quorums.hpp"

namespace tacet::check {
namespace {

using Input = ExclusionProcess::Input;

enum class Phase : std::uint8_t { idle, waiting, holding };

struct Role {
  Phase phase = Phase::idle;
  std::uint8_t requests = 0;
  bool timer = false;
};

bool waits(const Local& local) { return role_of<Role>(local).phase == Phase::waiting; }
bool holds(const Local& local) { return role_of<Role>(local).phase == Phase::holding; }

// Where delays are bounded, a timer waits for the messages that were sent with it and for their direct
// answers. An envelope's mark says whose timer it holds back.
std::uint32_t mark_for(NodeId timer_owner, bool answer) { return (2 * (timer_owner + 1)) + (answer ? 1 : 0); }
bool holds_back(const Envelope& envelope, NodeId node) { return envelope.mark / 2 == node + 1; }
std::uint32_t mark_of_answer(const Envelope* to) {
  return to != nullptr && to->mark != 0 && to->mark % 2 == 0 ? to->mark + 1 : 0;
}

struct Rules {
  std::uint32_t entries = 0;
  bool bounded_delay = false;
  bool queue_own_messages = false;
};

// The sites point into the quorums, so the two move together.
struct Group {
  quorum::Quorums quorums;
  std::vector<exclusion::Site> sites;
};

class ExclusionModel final : public NetworkModel {
 public:
  ExclusionModel(std::vector<std::string> names, std::vector<std::unique_ptr<Process>> processes, Group group,
                 const Rules& rules, const NetworkOptions& options)
      : NetworkModel(std::move(names), std::move(processes), options),
        group_(std::move(group)),
        rules_(rules),
        entry_(space().event("entry")),
        contention_(space().event("contention")) {
    for (NodeId node = 0; node < size(); ++node) begin_with(bytes_of(Role{}));
  }

  std::string starved(unsigned goal) const override {
    return fmt::format("node {} waits for ever, although every message arrives and every holder leaves",
                       name(goal));
  }

  model::Trace::View view(std::string_view state, std::uint32_t node) const override {
    using enum model::Trace::Status;
    const Local& local = local_in(state, node);
    model::Trace::View view;
    space().inspect(local, [&] { view = process(node).view(); });
    view.status = holds(local) ? holding : waits(local) ? waiting : idle;
    return view;
  }

 private:
  void add_moves(Turn& turn) const override {
    const World& now = turn.now;
    model::ExclusionTruth truth;
    bool quiet = now.flight.empty();
    for (const Local* local : now.nodes) {
      truth.holders += holds(*local) ? 1 : 0;
      truth.waiting += waits(*local) ? 1 : 0;
      if (waits(*local)) turn.moves->awaits(std::uint64_t{1} << local->node);
      quiet = quiet && !holds(*local) && !role_of<Role>(*local).timer;
    }
    if (truth.holders + truth.waiting > 1) turn.moves->saw(contention_);
    // That another node could still ask does not help: it need not.
    if (const model::Fault fault = truth.judge_end(); quiet && fault != model::Fault::none) {
      const auto [verdict, why] = finding(fault, "waiting: " + list(now, waits));
      return turn.moves->blame_state(verdict, why);
    }

    const bool may_ask = !backlogged(now);
    for (const Local* local : now.nodes) {
      const Role role = role_of<Role>(*local);
      if (role.phase == Phase::idle && may_ask && (options().forever || role.requests < rules_.entries)) {
        act(turn, truth, *local, Input::acquire, "acquire");
      }
      if (role.phase == Phase::holding) act(turn, truth, *local, Input::release, "release");
      const auto delays = [&](const Envelope* envelope) { return holds_back(*envelope, local->node); };
      if (role.timer && std::ranges::none_of(now.flight, delays))
        act(turn, truth, *local, Input::timer, "timeout");
    }
    for (std::size_t i = 0; i < now.flight.size(); ++i) {
      if (now.heads_queue(i)) receive(turn, truth, *now.flight[i]);
    }
  }

  void act(Turn& turn, const model::ExclusionTruth& truth, const Local& local, Input::Kind kind,
           std::string_view verb) const {
    const Transition& transition = space().transition(local, kind, [&](Transition& made) {
      made.rationed = kind == Input::acquire;
      work_out({kind}, made);
    });
    const Duty duty = kind == Input::acquire ? no_duty : (kind * Space::most_nodes) + local.node;
    if (Step* step = offer(turn, transition, duty)) step->command = command(verb, local.node);
    judge(turn, truth, transition);
  }

  const Transition* delivery(const Local& local, const Envelope& envelope) const override {
    return &space().transition(local, Input::message + envelope.serial.number, [&](Transition& made) {
      made.consumed = &envelope;
      work_out({Input::message, envelope.from, envelope.body}, made);
    });
  }

  void receive(Turn& turn, const model::ExclusionTruth& truth, const Envelope& envelope) const {
    const Transition& transition = *delivery(*turn.now.nodes[envelope.to], envelope);
    if (Step* step = offer(turn, transition, envelope.duty)) step->command = command("deliver", envelope);
    judge(turn, truth, transition);
  }

  void judge(Turn& turn, model::ExclusionTruth truth, const Transition& transition) const {
    if (!holds(*transition.next) || holds(*transition.previous)) return;
    ++truth.holders;
    if (const model::Fault fault = truth.judge_step(); fault != model::Fault::none) {
      const auto [verdict, why] = finding(fault, list(turn.next, holds));
      turn.moves->blame_move(verdict, why);
    }
  }

  // Runs the real machine on the input, and then on each message that it sends to itself.
  void work_out(Input first, Transition& transition) const {
    const NodeId node = transition.previous->node;
    Role role = role_of<Role>(*transition.previous);
    if (first.kind == Input::acquire) role.phase = Phase::waiting;
    if (first.kind == Input::acquire && !options().forever) ++role.requests;
    if (first.kind == Input::release) role.phase = Phase::idle;
    if (first.kind == Input::timer) role.timer = false;

    constexpr std::size_t most_inputs = 1000;
    std::deque<Input> inputs{std::move(first)};
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      ensure(i < most_inputs, "a node stops sending to itself");
      auto out = static_cast<ExclusionProcess&>(process(node)).handle(group_.sites[node], inputs[i]);
      role.timer = note_effects(out, role.timer, transition);
      const bool timed = rules_.bounded_delay && !out.timers.empty();
      for (auto& [to, body] : out.sends) {
        Envelope envelope = control_envelope(node, to, std::move(body));
        envelope.mark = timed ? mark_for(node, false) : mark_of_answer(transition.consumed);
        const Envelope* sent = space().intern(std::move(envelope));
        if (to != node || rules_.queue_own_messages) {
          transition.sends.push_back(sent);
          continue;
        }
        inputs.push_back({Input::message, node, sent->body});
        transition.events |= sent->event;
        transition.outcomes.push_back(about(node, "tells itself " + Space::text_of(*sent)));
      }
      if (out.granted) grant(role, transition);
    }
    transition.next = space().intern(node, bytes_of(role));
  }

  void grant(Role& role, Transition& transition) const {
    ensure(role.phase == Phase::waiting, "a grant answers a request");
    role.phase = Phase::holding;
    transition.events |= entry_;
    transition.outcomes.push_back(about(transition.previous->node, "granted"));
  }

  Group group_;
  Rules rules_;
  std::uint64_t entry_;
  std::uint64_t contention_;
};

std::unique_ptr<Model> make_exclusion_model(const ExclusionAlgorithm& algorithm, const Setup& setup) {
  const exclusion::Needs& needs = algorithm.info.needs;
  const NodeId nodes = setup.count("nodes", 1, Space::most_nodes);
  const Rules rules{.entries = setup.count("entries", 1, 255),
                    .bounded_delay = needs.bounded_delay && !setup.flag("late-messages"),
                    .queue_own_messages = setup.flag("queue-own-messages")};
  const quorum::Kind& kind = quorum::find_kind(setup.text("quorums"), faulty::quorum_kinds());
  Group group;
  if (needs.quorums) group.quorums = quorum::build(kind, nodes);
  std::vector<std::unique_ptr<Process>> processes;
  for (NodeId node = 0; node < nodes; ++node) {
    exclusion::Site site{.self = node, .size = nodes, .delay_bound = needs.bounded_delay ? 1U : 0U};
    if (needs.quorums) site.quorum = group.quorums[node];
    group.sites.push_back(site);
    processes.push_back(algorithm.make(site));
  }
  return std::make_unique<ExclusionModel>(numbered_names(nodes), std::move(processes), std::move(group),
                                          rules, NetworkOptions::from(setup, needs.fifo));
}

}  // namespace

Family exclusion_family(std::vector<ExclusionAlgorithm> algorithms) {
  using enum Setting::Kind;
  Family family{
      .name = "mutex",
      .summary = "Search every schedule of a mutual exclusion algorithm",
      .settings = {{"nodes", count, "3", "How many nodes", true},
                   {"entries", count, "1", "How many times each node may ask for the lock", true, "forever"},
                   {"quorums", text, "billiard", "The kind of quorums, as in 'tacet quorums'"},
                   {"late-messages", flag, "no", "Break the bound on delay that an algorithm relies on"},
                   {"queue-own-messages", flag, "no", "Let a node's messages to itself take time too"}}};
  return with_algorithms(std::move(family), std::move(algorithms), make_exclusion_model);
}

}  // namespace tacet::check
