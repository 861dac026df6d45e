#pragma once

// Termination detection for the checker: a computation sends basic messages and goes idle at any time, under
// a detector. rules.cpp has its moves, rules_faults.cpp what breaks, and rules_judge.cpp what counts as
// wrong.

#include "tacet/check/expansion.hpp"
#include "tacet/problem/judge.hpp"
#include "tacet/protocol/termination/contract.hpp"

namespace tacet::problem {

check::Family termination_family(std::vector<AnyAlgorithm> algorithms);

class TerminationRules final : public check::Rules {
 public:
  using Expansion = check::Expansion;
  using Local = check::Local;
  using NodeMask = check::NodeMask;
  using State = check::State;

  struct Bounds {
    std::uint32_t starts = 0;
    std::uint32_t basic = 0;
    std::uint32_t faults = 0;
    NodeId founders = 0;  // The nodes from this one on have yet to join.
    bool bypass = false;
    std::vector<std::vector<NodeId>> waits_for;  // Empty unless the machine uses a wait-for graph.
  };

  // The record of who was deadlocked must fit in the key of an edit.
  static constexpr NodeId most_waiting_nodes = 23;

  TerminationRules(const check::Layout& layout, Bounds bounds);

  void prepare(Expansion& x) const override;
  void add_moves(Expansion& x) const override;
  void observe(const check::Observation& step) const override;
  void judge(Expansion& x, const check::Transition& transition) const override;
  bool listens(const Local& node) const override { return role(node).stage == Stage::passive; }
  bool can_only_arrive(const State& state) const override;
  std::vector<std::string> events() const override { return {"verdict", "basic"}; }
  bool has_goals() const override { return true; }
  std::string starved(unsigned goal) const override;
  void show(const Local& node, const AnyMachine& machine, const Site& site,
            model::Trace::View& view) const override;

 private:
  using Contract = termination::Contract;

  enum class Stage : std::uint8_t { active, without_work, passive };
  enum class Answer : std::uint8_t { none, verdict, cut_off };

  // What was true when a node's wave began, for judging it when it wins.
  struct Outset {
    std::uint32_t deadlocked = 0;
    std::uint32_t terminated = 0;
    bool operator==(const Outset&) const = default;
  };

  // A node's record.
  struct Role {
    Outset outset;
    Stage stage = Stage::active;
    Answer answer = Answer::none;
    std::uint16_t starts = 0;
    std::uint16_t epoch = 0;
    bool may_start = false;
    bool engaged = false;
  };

  // The run's record.
  struct Spent {
    std::uint8_t basic = 0;
    std::uint8_t faults = 0;
    std::uint8_t overtime = 0;  // Starts beyond the bound, each in a quiet network.
  };

  struct Census {
    model::TerminationTruth truth;
    NodeMask present = 0;
    NodeMask initiators = 0;  // Those that have started or, before any has, all.
    std::uint64_t answered = 0;
    bool quiet = false;
  };

  static Role role(const Local& local) { return local.record.as<Role>(); }
  static Spent spent_in(const State& state) { return state.ledger->record.as<Spent>(); }
  static void give(Expansion& x, NodeId node, const Contract::Input& input, NodeId peer = 0);

  // rules.cpp
  Census count(const State& state) const;
  bool add_forced_move(Expansion& x) const;
  void add_starts(Expansion& x, const Census& census) const;
  void add_work(Expansion& x, const Local& local, const Census& census) const;
  static void add_idle(Expansion& x, NodeId node);
  static void add_receipt(Expansion& x, const check::Envelope& envelope);
  void take_input(const check::Observation& step, Role& role) const;

  // rules_faults.cpp
  void add_faults(Expansion& x, const Census& census) const;
  static void begin_fault(Expansion& x);
  static void add_loss(Expansion& x, std::size_t index);
  static void add_link(Expansion& x, NodeId one, NodeId other);
  void add_cut(Expansion& x, const Census& census, NodeId node, NodeMask peers, bool leaves) const;
  // What `from` reaches, were the links from `node` to `peers` gone.
  static NodeMask component(const State& state, NodeId from, NodeId node = 0, NodeMask peers = 0);

  // rules_judge.cpp
  void take_findings(const check::Observation& step, const termination::Findings& findings, Role& role) const;
  static void take_results(const check::Observation& step, const Contract::Outputs& outputs, Role& role);
  check::Finding judge_quiet(Expansion& x, const Census& census) const;
  Outset outset_in(const State& state) const;

  Info info_;
  const Codec* tag_;
  bool forever_;
  std::vector<std::string> names_;
  Bounds bounds_;
  std::vector<NodeMask> may_wake_;  // For each node, where its basic messages may go if there is a link.
};

}  // namespace tacet::problem
