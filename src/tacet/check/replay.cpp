#include "tacet/check/replay.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tacet/check/cycles.hpp"

namespace tacet::check {
namespace {

using Words = std::vector<std::string>;

std::string indented(const Words& lines) { return fmt::format("\n    {}", fmt::join(lines, "\n    ")); }

bool same_lines(const Words& one, const Words& other) {
  return std::ranges::equal(one, other, {}, plain_line, plain_line);
}

// The moves that `line` can mean: the one with its very words, or else those that begin with them.
std::vector<std::size_t> matches(const Scenario::Line& line, const Moves& moves) {
  const std::string wanted = plain_line(line.command);
  std::vector<std::size_t> longer;
  for (std::size_t move = 0; move < moves.size(); ++move) {
    const std::string command = plain_line(moves.step(move).command);
    if (command == wanted) return {move};
    if (command.starts_with(wanted + ' ')) longer.push_back(move);
  }
  return longer;
}

class Player {
 public:
  Player(const Scenario& scenario, const Model& model)
      : scenario_(scenario),
        model_(model),
        compare_effects_(
            std::ranges::any_of(scenario.lines, [](const auto& line) { return !line.effects.empty(); })) {}

  Replay play() {
    arrive(model_.initial());
    for (const Scenario::Line& line : scenario_.lines) {
      if (!take(line)) {
        replay_.finished = false;
        return std::move(replay_);
      }
    }
    if (scenario_.loop && !faulty()) judge_loop();
    if (scenario_.verdict && scenario_.verdict != replay_.finding.verdict) {
      replay_.differences.push_back(fmt::format("the verdict is {}, not {}", name_of(replay_.finding.verdict),
                                                name_of(*scenario_.verdict)));
    }
    return std::move(replay_);
  }

 private:
  bool faulty() const { return replay_.finding.verdict != Verdict::ok; }

  void arrive(const std::string& state) {
    moves_.clear();
    model_.expand(state, moves_);
    if (moves_.state_fault()) replay_.finding = *moves_.state_fault();
  }

  bool differ(const Scenario::Line& line, const std::string& how) {
    replay_.differences.push_back(fmt::format("line {}: '{}' {}", line.number, line.command, how));
    return false;
  }

  std::string possible_commands() const {
    Words commands;
    for (std::size_t move = 0; move < moves_.size(); ++move) commands.push_back(moves_.step(move).command);
    return commands.empty() ? "nothing can happen" : "these are:" + indented(commands);
  }

  bool take(const Scenario::Line& line) {
    if (faulty()) return differ(line, "comes after the fault");
    const std::vector<std::size_t> found = matches(line, moves_);
    if (found.empty()) return differ(line, "is not possible here; " + possible_commands());
    if (found.size() > 1) return differ(line, "does not say which move; " + possible_commands());
    const std::size_t move = found[0];
    const Words& effects = moves_.step(move).effects;
    if (compare_effects_ && !same_lines(effects, line.effects)) {
      differ(line, effects.empty() ? "has no effects" : "has these effects:" + indented(effects));
    }
    if (scenario_.loop && replay_.run.steps.size() >= *scenario_.loop) record_loop_step(move);
    replay_.run.steps.push_back(moves_.step(move));
    replay_.run.states.emplace_back(moves_.next(move));
    if (const Finding* fault = moves_.fault(move)) {
      replay_.finding = *fault;
    } else {
      arrive(replay_.run.states.back());
    }
    return true;
  }

  void record_loop_step(std::size_t taken) {
    const auto following =
        static_cast<std::uint32_t>((loop_.size() + 1) % (scenario_.lines.size() - *scenario_.loop));
    for (std::size_t move = 0; move < moves_.size(); ++move) {
      loop_.add_edge({move == taken ? following : StateGraph::outside, moves_.fairness(move)});
    }
    for (const FairnessClass fairness : moves_.postponed()) loop_.add_edge({StateGraph::outside, fairness});
    loop_.finish_state(moves_.goals());
  }

  void judge_loop() {
    const std::vector<std::string>& states = replay_.run.states;
    if (states.back() != (*scenario_.loop == 0 ? model_.initial() : states[*scenario_.loop - 1])) {
      replay_.differences.emplace_back("the steps after 'repeat' do not lead back to where they began");
      return;
    }
    replay_.run.loop = scenario_.loop;
    if (const auto cycle = find_fair_cycle(loop_))
      replay_.finding = {Verdict::livelock, model_.starved(cycle->goal)};
  }

  const Scenario& scenario_;
  const Model& model_;
  bool compare_effects_;
  Moves moves_{/*narrating=*/true};
  StateGraph loop_;
  Replay replay_;
};

}  // namespace

Replay replay(const Scenario& scenario, const Model& model) { return Player(scenario, model).play(); }

}  // namespace tacet::check
