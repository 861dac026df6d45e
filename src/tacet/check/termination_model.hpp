#pragma once

// The model behind termination_family(). Its moves are in termination_moves.cpp and termination_faults.cpp,
// what one node does is in termination_node.cpp, and what counts as wrong is in termination_judge.cpp.

#include <bit>
#include <cstdint>
#include <vector>

#include "tacet/check/links.hpp"
#include "tacet/check/network.hpp"
#include "tacet/check/termination.hpp"

namespace tacet::check {

// Bit n stands for node n.
using NodeMask = std::uint64_t;
constexpr NodeMask bit(NodeId node) { return NodeMask{1} << node; }
std::vector<NodeId> members(NodeMask mask);

class TerminationModel final : public NetworkModel {
 public:
  struct Rules {
    termination::Info info;
    std::uint32_t starts = 0;
    std::uint32_t basic = 0;
    std::uint32_t faults = 0;
    NodeId founders = 0;  // The nodes from this one on have yet to join.
    bool bypass = false;
    std::vector<NodeMask> neighbours;
    std::vector<std::vector<NodeId>> waits_for;  // Empty unless the machine uses a wait-for graph.

    // `neighbours` must outlive the site.
    termination::Site site(NodeId node, const std::vector<NodeId>& neighbours) const;
  };

  // The record of who was deadlocked must fit beside the rest of a transition's key.
  static constexpr NodeId most_waiting_nodes = 24;

  TerminationModel(Links links, std::vector<std::unique_ptr<Process>> processes, Rules rules,
                   const NetworkOptions& options);

  std::string starved(unsigned goal) const override;
  model::Trace::View view(std::string_view state, std::uint32_t node) const override;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> links() const override { return links_; }

 private:
  using Input = TerminationProcess::Input;
  using Output = TerminationProcess::Output;

  enum class Phase : std::uint8_t { without_work, active, passive, gone };
  enum class Answer : std::uint8_t { none, verdict, cut_off };

  // What was true when a node's wave began, for judging it when it wins.
  struct Outset {
    std::uint32_t deadlocked = 0;
    std::uint32_t terminated = 0;
    bool operator==(const Outset&) const = default;
  };

  struct Role {
    NodeMask neighbours = 0;
    Outset outset;
    Phase phase = Phase::active;
    Answer answer = Answer::none;
    std::uint8_t starts = 0;
    std::uint8_t epoch = 0;
    bool timer = false;
    bool may_start = false;
    bool engaged = false;
    bool unused = false;
  };

  // What the run has spent. World::counters holds it, lowest byte first, so that it is usually short.
  struct Spent {
    std::uint32_t basic = 0;
    std::uint32_t faults = 0;
    std::uint32_t overtime = 0;  // Starts beyond the bound, each in a quiet network.

    static Spent in(const World& world) {
      return {world.counters >> 3U & 0xffU, world.counters >> 11U, world.counters & 7U};
    }
    std::uint32_t packed() const { return overtime | (basic << 3U) | (faults << 11U); }
  };

  // Transition::facts, for the judges that need the whole network.
  enum Fact : std::uint8_t {
    wave_begun = 1,
    announced = 2,
    snapshot_complete = 4,
    cut_off = 8,      // Transition::figure is the number of nodes reached.
    deadlocked = 16,  // Transition::figure is a mask of them.
  };

  // Inputs that only change a node's role, numbered after the machine's.
  enum Edit : std::uint8_t { begin = Input::basic_lost + 1, vanish, kinds };

  struct Census {
    model::TerminationTruth truth;
    NodeMask present = 0;
    NodeMask initiators = 0;  // Those that have started or, before any has, all.
    std::uint64_t answered = 0;
    bool quiet = false;
  };

  static Role role(const Local& local) { return role_of<Role>(local); }
  static std::uint64_t key(unsigned kind, std::uint64_t argument) { return (argument * kinds) + kind; }
  TerminationProcess& machine(NodeId node) const { return static_cast<TerminationProcess&>(process(node)); }

  // termination_moves.cpp
  void add_moves(Turn& turn) const override;
  Census count(const World& world) const;
  bool add_forced_move(Turn& turn) const;
  void add_work(Turn& turn, const Local& local, const Census& census) const;
  void add_starts(Turn& turn, const Census& census) const;
  void add_action(Turn& turn, const Local& local, Input::Kind kind, Spent spent, Duty duty) const;
  void add_delivery(Turn& turn, const Envelope& envelope) const;
  // Applies the transitions to turn.next, which the caller has begun, and adds and judges the move.
  Step* add_move(Turn& turn, std::span<const Transition* const> transitions, Duty duty) const;

  // termination_faults.cpp
  void add_faults(Turn& turn, const Census& census) const;
  bool can_only_arrive(const World& world) const override;
  void add_loss(Turn& turn, std::size_t index) const;
  void add_link(Turn& turn, NodeId one, NodeId other) const;
  void add_cut(Turn& turn, const Census& census, NodeId node, NodeMask peers, bool leaves) const;
  void begin_fault(Turn& turn) const;
  static NodeMask component(const World& world, NodeId node);

  // termination_node.cpp
  const Transition& on(const Local& local, Input::Kind kind, NodeId peer = 0) const;
  const Transition* delivery(const Local& local, const Envelope& envelope) const override;
  const Transition& on_begin(const Local& local, Outset outset) const;
  const Transition& on_vanish(const Local& local) const;
  void work_out(const Input& input, Transition& transition) const;
  void prepare(const Input& input, Role& role) const;
  void post(const Input& input, Output& out, const Role& role, Transition& transition) const;
  void take_results(const Output& out, Role& role, Transition& transition) const;
  void take_findings(const Input& input, const termination::Findings& findings, Role& role,
                     Transition& transition) const;

  // termination_judge.cpp
  Finding judge_quiet(const World& world, const Census& census) const;
  Finding judge_facts(const World& world, const Transition& transition) const;
  Outset outset_in(const World& world) const;
  std::string remaining_work(const World& world) const;

  Rules rules_;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> links_;
  std::vector<NodeMask> may_wake_;  // For each node, where its basic messages may go if there is a link.
  std::uint64_t verdict_event_;
};

}  // namespace tacet::check
