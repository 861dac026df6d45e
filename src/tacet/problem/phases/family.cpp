#include "tacet/problem/phases/family.hpp"

#include "tacet/check/encoding.hpp"
#include "tacet/problem/catalogue.hpp"
#include "tacet/problem/phases/moves.hpp"

namespace tacet::check {
namespace {

using phases::Node;
using phases::Rules;
using phases::World;
using termination::Phases;

class PhasesModel final : public Model {
 public:
  explicit PhasesModel(Rules rules) : rules_(std::move(rules)) {}

  std::string initial() const override {
    World world{.sends_left = rules_.basic, .holds_left = rules_.holds};
    world.true_sums.resize(rules_.phases);
    for (NodeId self = 0; self < rules_.setup.size; ++self) {
      Node& node = world.nodes.emplace_back();
      Phases machine = rules_.machine_for(self);
      node.workers.resize(self == 1 ? rules_.workers : 1);
      while (machine.workers() < node.workers.size()) machine.add_worker();
      machine.save(node.machine);
    }
    return to_state(world);
  }

  void expand(std::string_view state, Moves& moves) const override {
    const auto world = from_state<World>(state);
    for (NodeId self = 0; self < world.nodes.size(); ++self) {
      if (world.nodes[self].phase < rules_.phases) add_moves(rules_, world, self, moves);
    }
    const model::Fault fault = world.truth(rules_.phases - 1).judge_end();
    if (moves.size() == 0 && fault != model::Fault::none) {
      moves.blame_state(Verdict::deadlock, std::string(to_text(fault)));
    }
  }

  std::vector<std::string> node_names() const override { return numbered_names(rules_.setup.size); }

  std::vector<std::string> events() const override { return phases::events(); }

 private:
  Rules rules_;
};

std::unique_ptr<Model> make(const Setup& setup) {
  constexpr std::uint32_t most = 16;
  const NodeId size = setup.count("nodes", 2, most);
  const termination::Forest forest{size, setup.count("roots", 1, size), setup.count("radix", 1, most)};
  return std::make_unique<PhasesModel>(Rules{.setup = {.size = size,
                                                       .algorithm = setup.text("algorithm"),
                                                       .forest = forest,
                                                       .window = setup.count("window", 1, 1024)},
                                             .phases = setup.count("phases", 1, most),
                                             .basic = setup.count("basic", 0, most),
                                             .holds = setup.count("holds", 0, most),
                                             .workers = setup.count("workers", 1, most),
                                             .one_tag = setup.flag("one-tag")});
}

}  // namespace

Family phases_family() {
  using enum Setting::Kind;
  Family family{
      .name = "phases",
      .summary = "Search the Detector's phases, holds, workers, reductions and repeated reports",
      .examples =
          "  tacet check phases --algorithm vector-counter --nodes 4 --phases 2 --basic 1 --holds 1\n"
          "  tacet check phases --algorithm echo-time --nodes 2 --workers 2\n"
          "  tacet check phases --algorithm vector-counter --nodes 2 --one-tag\n",
      .settings = {{"nodes", count, "4", "How many ranks", true},
                   {"phases", count, "2", "How many phases, back to back", true},
                   {"basic", count, "1", "Basic messages in all", true},
                   {"holds", count, "1", "Holds in all", true},
                   {"workers", count, "1", "Worker threads on rank 1"},
                   {"roots", count, "1", "Roots of the control forest"},
                   {"radix", count, "2",
                    "Children of each node: 4 nodes make a tree of two levels below its root"},
                   {"window", count, "2", "Reports that may wait unread"},
                   {"one-tag", flag, "no", "The program forgets to keep its phases' messages apart"}},
      .make = make};
  for (const auto& runnable : termination::runnable_algorithms()) {
    family.algorithms.push_back({std::string(runnable.info.name), std::string(runnable.info.summary)});
  }
  return family;
}

}  // namespace tacet::check

void tacet::problem::add_phases(Problems& all) { all.searched.push_back(check::phases_family()); }
