// Two-phase commit, with node 0 as the coordinator.
//
//     two_phase_commit sim --nodes 5 --crashes 2
//     two_phase_commit check --nodes 3 --crashes 1
//     two_phase_commit check --nodes 3 --crashes 1 --algorithm forgetful
//     two_phase_commit run --nodes 4

#include <set>
#include <tacet/cli/lab/own_protocol.hpp>

using tacet::NodeId, tacet::Site;

enum class State : std::uint8_t { working, prepared, committed, aborted };
std::string_view to_text(State state) {
  return std::array{"working", "prepared", "committed", "aborted"}.at(static_cast<std::size_t>(state));
}

struct Prepare {
  static constexpr std::string_view kind = "prepare";
};
struct Vote {
  static constexpr std::string_view kind = "vote";
  bool yes = false;
  TACET_FIELDS(yes);
};
struct Decision {
  static constexpr std::string_view kind = "decision";
  State outcome = State::aborted;
  TACET_FIELDS(outcome);
};
// An input: this node's share of the transaction has failed.
struct Fail {
  static constexpr std::string_view kind = "fail";
};

struct TwoPhaseCommit {
  using Message = std::variant<Prepare, Vote, Decision>;
  using Input = std::variant<Fail>;
  using Out = tacet::Out<Message, State>;  // A node stores a State.
  static constexpr tacet::Ticks patience = 50;

  bool stores_its_vote = true;
  State state = State::working;
  std::set<NodeId> ready;  // At the coordinator: those that have voted yes.
  TACET_FIELDS(state, ready);

  static std::span<const tacet::Algorithm<TwoPhaseCommit>> variants() {
    static constexpr tacet::Algorithm<TwoPhaseCommit> all[] = {
        {{"two-phase-commit", "stores its vote before it sends it"},
         [](const Site&) { return TwoPhaseCommit{}; }},
        {{"forgetful", "does not store its vote"}, [](const Site&) { return TwoPhaseCommit{false}; }},
    };
    return all;
  }

  void on_start(const Site& site, Out& out) {
    out.set_timer(patience);
    if (site.self != 0) return;
    out.send_to_others(site, Prepare{});
    out.send(0, Vote{true});
  }
  void on(const Site& site, Fail /*input*/, Out& out) { decide(site, State::aborted, out); }

  void on(const Site& /*site*/, NodeId /*from*/, Prepare /*prepare*/, Out& out) {
    if (state == State::working) {
      state = State::prepared;
      if (stores_its_vote) out.store(state);
    }
    out.send(0, Vote{state != State::aborted});
  }
  void on(const Site& site, NodeId from, Vote vote, Out& out) {
    if (decided()) return out.send(from, Decision{state});
    ready.insert(from);
    if (!vote.yes || ready.size() == site.size)
      decide(site, vote.yes ? State::committed : State::aborted, out);
  }
  void on(const Site& site, NodeId /*from*/, Decision decision, Out& out) {
    if (!decided()) decide(site, decision.outcome, out);
  }

  // A node that has voted yes must wait for the decision, and asks again. Any other may give up.
  void on_timer(const Site& site, Out& out) {
    if (state != State::prepared) return decide(site, State::aborted, out);
    out.send(0, Vote{true});
    out.set_timer(patience);
  }
  void on_restart(const Site& site, const std::optional<State>& stored, Out& out) {
    state = stored.value_or(State::working);
    if (!decided()) on_timer(site, out);
  }

  bool decided() const { return state == State::committed || state == State::aborted; }
  void decide(const Site& site, State outcome, Out& out) {
    state = outcome;
    ready.clear();
    out.store(state);
    out.cancel_timer();
    if (site.self == 0) out.send_to_others(site, Decision{state});
  }

  static void define(tacet::Problem<TwoPhaseCommit>& problem) {
    const auto committed = [](const TwoPhaseCommit& node) { return node.state == State::committed; };
    const auto aborted = [](const TwoPhaseCommit& node) { return node.state == State::aborted; };
    problem.name("commit", "All nodes commit a transaction, or none does");
    problem.inputs([](const TwoPhaseCommit& node, const Site& /*site*/, tacet::Inputs<TwoPhaseCommit>& next) {
      if (node.state == State::working) next.may(Fail{});
    });
    problem.always("no node commits while another aborts", [=](const tacet::World<TwoPhaseCommit>& world) {
      return !(world.any(committed) && world.any(aborted));
    });
    problem.eventually("the node decides", &TwoPhaseCommit::decided);
    problem.sometimes("a node commits", committed);
  }
};

int main(int argc, char** argv) { return tacet::lab_main<TwoPhaseCommit>(argc, argv); }
