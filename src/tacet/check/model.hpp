#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tacet/model/trace.hpp"

namespace tacet::check {

enum class Verdict : std::uint8_t { ok, violation, deadlock, livelock, incomplete };

std::string_view name_of(Verdict verdict);

constexpr bool is_fault(Verdict verdict) { return verdict != Verdict::ok && verdict != Verdict::incomplete; }

struct Finding {
  Verdict verdict = Verdict::ok;
  std::string why;
};

// A message as a scenario shows it. Nodes count from 0 here; Model::node_names() gives their names.
struct Transfer {
  std::uint32_t from = 0;
  std::uint32_t to = 0;
  std::string text;
};

// One move in words.
struct Step {
  std::string command;     // One line that tells this move from the state's others: "deliver 1 -> 2 Reply".
  std::uint32_t node = 0;  // Where it happens.
  std::optional<Transfer> received;
  std::vector<Transfer> sent;
  std::vector<Transfer> lost;
  std::vector<std::string> outcomes;  // Effects other than messages: "2 granted".
  bool stays = false;                 // The message received will arrive again.
  // The lines that a scenario shows under the command.
  std::vector<std::string> effects;
};

// Names a move that a fair run cannot put off for ever, such as a delivery on one link. It must be the
// same number in every state where that move is possible.
using FairnessClass = std::uint32_t;
constexpr FairnessClass no_fairness = 0;

// The goal of a state in which a bound leaves out a move. A fair cycle that keeps it is no livelock, but
// shows that the move may never have been tried.
constexpr unsigned held_back_goal = 63;

// What a model says about one state. The search reuses one of these for many states.
class Moves {
 public:
  explicit Moves(bool narrating = false) : narrating_(narrating) {}

  // A move to the state `next`.
  void add(std::string_view next, FairnessClass fairness = no_fairness) {
    add(next.size(), [&](char* at) { return at + next.copy(at, next.size()); }, fairness);
  }
  // The same, for a state of at most `most` bytes that write(start) puts in place, returning its end.
  void add(std::size_t most, const auto& write, FairnessClass fairness) {
    const std::size_t start = moves_.empty() ? 0 : moves_.back().end;
    if (bytes_.size() < start + most) bytes_.resize(2 * (start + most));
    moves_.push_back({static_cast<std::uint32_t>(write(&bytes_[start]) - bytes_.data()), fairness});
    if (narrating_) steps_.emplace_back();
  }

  // The move just added is itself a fault (a second grant, say). The search does not go beyond it.
  void blame_move(Verdict verdict, std::string why) {
    faulty_moves_.emplace_back(moves_.size() - 1, Finding{verdict, std::move(why)});
  }

  // The state being expanded is a fault (a deadlock, say).
  void blame_state(Verdict verdict, std::string why) { state_fault_ = Finding{verdict, std::move(why)}; }

  // Where to put the move just added into words. Null during the search, which needs none.
  Step* step() { return narrating_ ? &steps_.back() : nullptr; }

  bool narrating() const { return narrating_; }

  // Bit i: Model::events()[i] happens in this state or in a move from it.
  void saw(std::uint64_t events) { events_ |= events; }

  // Bit i: goal i is wanted and not yet reached in this state. A fair cycle that keeps a bit is a livelock.
  void awaits(std::uint64_t goals) { goals_ |= goals; }

  // A move of this class is possible, but a bound leaves it out. A cycle that never takes it is still unfair.
  void postpones(FairnessClass fairness) { postponed_.push_back(fairness); }

  // The rest is the search's side.
  const std::vector<FairnessClass>& postponed() const { return postponed_; }
  std::size_t size() const { return moves_.size(); }
  std::string_view next(std::size_t move) const {
    const std::uint32_t begin = move == 0 ? 0 : moves_[move - 1].end;
    return {bytes_.data() + begin, moves_[move].end - begin};
  }
  FairnessClass fairness(std::size_t move) const { return moves_[move].fairness; }
  const Step& step(std::size_t move) const { return steps_[move]; }
  const Finding* fault(std::size_t move) const {
    for (const auto& [index, finding] : faulty_moves_) {
      if (index == move) return &finding;
    }
    return nullptr;
  }
  const std::optional<Finding>& state_fault() const { return state_fault_; }
  std::uint64_t events() const { return events_; }
  std::uint64_t goals() const { return goals_; }
  void clear() {
    moves_.clear();
    steps_.clear();
    postponed_.clear();
    faulty_moves_.clear();
    state_fault_.reset();
    events_ = goals_ = 0;
  }

 private:
  struct Move {
    std::uint32_t end;
    FairnessClass fairness;
  };

  bool narrating_;
  std::string bytes_;
  std::vector<Move> moves_;
  std::vector<Step> steps_;
  std::vector<FairnessClass> postponed_;
  std::vector<std::pair<std::size_t, Finding>> faulty_moves_;
  std::optional<Finding> state_fault_;
  std::uint64_t events_ = 0;
  std::uint64_t goals_ = 0;
};

// Doubt about a search, and the run that shows it, by the index of each move.
struct Review {
  Finding finding;
  std::vector<std::size_t> moves{};
};

// A system to search. A state is up to 65,535 bytes, and two states are the same if their bytes are.
class Model {
 public:
  Model() = default;
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  virtual ~Model() = default;

  virtual std::string initial() const = 0;

  // Adds every move from `state`, in the same order each time. Many threads call this at once.
  virtual void expand(std::string_view state, Moves& moves) const = 0;

  virtual std::vector<std::string> node_names() const = 0;

  // Up to 64 things whose absence would make a pass empty: "collision", "yield".
  virtual std::vector<std::string> events() const { return {}; }

  // Whether runs can go on for ever, so that the search must also look for fair cycles.
  virtual bool has_cycles() const { return false; }

  // Whether the search so far has shown that the family's reduction would leave something out.
  virtual bool invites_reduction() const { return false; }

  // Asked after a search that found no fault: whether what was left out could not have mattered. It gives
  // up, with false, once `may_go_on` says no.
  virtual bool confirm_reduction(const std::function<bool()>& /*may_go_on*/) const { return true; }

  // Asked last, of a search that ended with this verdict after that many transitions, in which those events
  // happened. A finding replaces the search's own.
  virtual Review review(Verdict /*verdict*/, std::uint64_t /*transitions*/, std::uint64_t /*events*/) const {
    return {};
  }
  // Explains a fair cycle on which `goal` is never reached.
  virtual std::string starved(unsigned /*goal*/) const { return "the run goes on for ever without progress"; }

  // A node as traces show it.
  virtual model::Trace::View view(std::string_view /*state*/, std::uint32_t /*node*/) const { return {}; }

  // For traces. Empty if any node may send to any other.
  virtual std::vector<std::pair<std::uint32_t, std::uint32_t>> links() const { return {}; }

  // Bytes that the model itself holds, which count against the memory budget.
  virtual std::size_t memory() const { return 0; }
};

}  // namespace tacet::check
