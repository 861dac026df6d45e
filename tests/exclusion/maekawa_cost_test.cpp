// Lee asks whether Maekawa's cost can reach K = 6 messages for each member of a quorum.

#include <gtest/gtest.h>

#include <map>

#include "tacet/machine/detail/step.hpp"
#include "tacet/protocol/exclusion/maekawa.hpp"
#include "tacet/protocol/quorum/quorums.hpp"

namespace tacet::exclusion {
namespace {

// Three nodes that enter once each, on every schedule. As in Lee's simulator, a node's messages to itself
// wait in a channel and are counted.
class DearestRun {
 public:
  static constexpr NodeId nodes = 3;
  enum class Stage : std::uint8_t { idle, waiting, inside, done };

  struct World {
    std::vector<Maekawa> machines{nodes, Maekawa()};
    std::array<Stage, nodes> stages{};
    std::array<std::vector<Maekawa::Message>, std::size_t{nodes} * nodes> channels;
    TACET_FIELDS(machines, stages, channels);
  };

  // The most messages that can still be sent.
  std::size_t from(const World& world) {
    const wire::Bytes key = wire::to_bytes(world);
    if (const auto found = known_.find(key); found != known_.end()) return found->second;
    std::size_t most = 0;
    for (NodeId node = 0; node < nodes; ++node) {
      for (NodeId sender = 0; sender <= nodes; ++sender)
        most = std::max(most, after_step(world, node, sender));
    }
    return known_[key] = most;
  }

 private:
  // The node hears from `sender` or, if there is no such node, asks or leaves.
  std::size_t after_step(const World& before, NodeId node, NodeId sender) {
    const Stage stage = before.stages[node];
    const bool own_move = sender == nodes;
    if (own_move ? stage == Stage::waiting || stage == Stage::done
                 : before.channels[sender * nodes + node].empty())
      return 0;
    World world = before;
    const Site site{.self = node, .size = nodes, .quorum = quorums_[node]};
    Maekawa::Out out;
    if (!own_move) {
      auto& channel = world.channels[sender * nodes + node];
      deliver(world.machines[node], site, sender, channel.front(), out);
      channel.erase(channel.begin());
    } else if (stage == Stage::idle) {
      world.machines[node].acquire(site, out);
      world.stages[node] = Stage::waiting;
    } else {
      world.machines[node].release(site, out);
      world.stages[node] = Stage::done;
    }
    if (out.granted) world.stages[node] = Stage::inside;
    for (const auto& [to, message] : out.sends) world.channels[node * nodes + to].push_back(message);
    return out.sends.size() + from(world);
  }

  quorum::Quorums quorums_ = quorum::build(quorum::find_kind("projective"), nodes);
  std::map<wire::Bytes, std::size_t> known_;
};

TEST(Lee, NoScheduleCostsSixForEachMember) {
  // Three entries with quorums of two cost 18 at K = 3, and would cost 36 at K = 6. At worst each arbiter
  // refuses its second request, except one, which gets its vote back with INQUIRE, YIELD and GRANT.
  EXPECT_EQ(DearestRun().from({}), 23U);
}

}  // namespace
}  // namespace tacet::exclusion
