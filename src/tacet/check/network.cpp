#include <fmt/core.h>

#include <cstdlib>

#include "tacet/base/detail/random.hpp"
#include "tacet/check/expansion.hpp"
#include "tacet/check/local_analysis.hpp"

namespace tacet::check {
namespace {

// Tells whether anything has drawn from std::rand() since it was made. Sampling could miss a rare draw.
class RandTrap {
 public:
  RandTrap() {
    std::srand(1);
    first_ = std::rand();
    std::srand(1);
  }
  bool sprung() const { return std::rand() != first_; }

 private:
  int first_;
};

class Network final : public Model {
 public:
  Network(Layout layout, std::unique_ptr<Rules> rules)
      : trap_(layout.algorithm.own ? std::optional(RandTrap()) : std::nullopt),
        space_(std::move(layout), std::move(rules)),
        initial_(prepare(nullptr)) {}

  std::string initial() const override { return initial_; }

  void expand(std::string_view state, Moves& moves) const override {
    thread_local Expansion expansion;
    expansion.open(space_, moves);
    space_.unpack(state, expansion.now);
    space_.rules().add_moves(expansion);
  }

  std::vector<std::string> node_names() const override { return layout().graph.names; }
  std::vector<std::string> events() const override { return space_.events(); }
  std::string starved(unsigned goal) const override { return space_.rules().starved(goal); }
  std::size_t memory() const override { return space_.memory(); }

  bool has_cycles() const override {
    return space_.rules().has_goals() && (layout().forever() || may_cycle(space_, layout().filtered));
  }

  bool invites_reduction() const override {
    return !layout().fifo && space_.has_ignored() && !space_.rules().read_messages();
  }

  bool confirm_reduction(const std::function<bool()>& may_go_on) const override {
    const auto delivery = [this](const Local& local, const Envelope& envelope) {
      return Expansion::delivery(space_, local, envelope);
    };
    return !layout().drop_ignored ||
           (!space_.rules().read_messages() && ignores_for_good(space_, delivery, may_go_on));
  }

  Review review(Verdict verdict, std::uint64_t transitions, std::uint64_t events) const override {
    // A machine that has failed is not run again.
    if (verdict != Verdict::ok && (!layout().algorithm.own || space_.has_failed())) return {};
    if (Review doubt = cross_check(transitions); doubt.finding.verdict != Verdict::ok) return doubt;
    if (trap_ && trap_->sprung()) {
      return {{Verdict::violation,
               "a handler calls rand(), and so does not repeat itself; make the choice an input"}};
    }
    if (verdict != Verdict::ok) return {};
    if (layout().algorithm.own && transitions == 0) {
      return {{Verdict::incomplete, "nothing ever happens: no input is offered, and there is no on_start()"}};
    }
    const std::vector<std::string> wanted = space_.rules().events();
    for (std::size_t i = 0; i < space_.rules().required_events(); ++i) {
      if ((events >> (space_.first_own_event() + i) & 1U) != 0) continue;
      return {{Verdict::incomplete,
               fmt::format(
                   "no fault was found, but \"{}\" never happens within these bounds, so the pass is empty",
                   wanted[i])}};
    }
    return {};
  }

  model::Trace::View view(std::string_view bytes, std::uint32_t node) const override {
    State state;
    space_.unpack(bytes, state);
    const Local& local = *state.nodes[node];
    model::Trace::View view;
    space_.inspect(local, [&](const AnyMachine& machine, const Site& site) {
      view.variables = machine.variables();
      space_.rules().show(local, machine, site, view);
    });
    if (local.life >= Life::down) view.status = model::Trace::Status::down;
    return view;
  }

  std::vector<std::pair<std::uint32_t, std::uint32_t>> links() const override {
    const std::size_t size = layout().size();
    const bool any_to_any =
        !layout().algorithm.info.needs.links && layout().graph.pairs.size() == size * (size - 1) / 2;
    return any_to_any ? decltype(links())() : layout().graph.pairs;
  }

 private:
  const Layout& layout() const { return space_.layout(); }

  std::string prepare(Expansion::Testimony* testimony) const {
    Moves moves;
    Expansion expansion;
    expansion.open(space_, moves, testimony);
    expansion.now = space_.origin();
    expansion.begin();
    space_.rules().prepare(expansion);
    expansion.commit(no_fairness, [] { return ""; });
    if (const Finding* fault = moves.fault(0)) throw UsageError("before the first move, " + fault->why);
    return std::string(moves.next(0));
  }

  // The search makes a machine anew from its listed fields for each step. This takes random walks with
  // machines that are never made anew, and tries on them every move from each state on the way.
  Review cross_check(std::uint64_t transitions) const {
    // Ours are cross-checked at length by the tests.
    const std::uint64_t steps =
        layout().algorithm.own ? std::min<std::uint64_t>(300'000, 300 * transitions) : transitions / 5000;
    if (steps == 0) return {};
    constexpr std::size_t longest_walk = 300;
    Expansion::Testimony testimony;
    for (NodeId node = 0; node < layout().size(); ++node) {
      testimony.now.push_back(std::make_shared<AnyMachine>(space_.new_machine(node)));
    }
    prepare(&testimony);
    const Expansion::Witnesses at_first = testimony.after.at(0);

    Random random(1);
    Review walk;
    Moves moves;
    Expansion expansion;
    for (std::string state; testimony.steps++ < steps;) {
      if (walk.moves.empty()) std::tie(state, testimony.now) = std::tie(initial_, at_first);
      testimony.after.clear();
      moves.clear();
      expansion.open(space_, moves, &testimony);
      space_.unpack(state, expansion.now);
      space_.rules().add_moves(expansion);
      if (const std::optional<std::size_t> move = testimony.contradicted) {
        walk.moves.push_back(*move);
        return {*moves.fault(*move), walk.moves};
      }
      if (space_.has_failed()) break;
      const std::size_t move = random.below(moves.size());
      if (moves.size() == 0 || moves.state_fault() || moves.fault(move) != nullptr ||
          walk.moves.size() == longest_walk) {
        walk.moves.clear();
        continue;
      }
      walk.moves.push_back(move);
      state = moves.next(move);
      testimony.now = testimony.after[move];
    }
    return {};
  }

  std::optional<RandTrap> trap_;
  mutable Space space_;  // A cache, and safe for threads.
  std::string initial_;
};

}  // namespace

std::unique_ptr<Model> make_network(Layout layout, std::unique_ptr<Rules> rules) {
  return std::make_unique<Network>(std::move(layout), std::move(rules));
}

}  // namespace tacet::check
