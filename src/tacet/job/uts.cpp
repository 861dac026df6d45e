#include "tacet/job/uts.hpp"

#include <algorithm>

#include "tacet/job/work_pool.hpp"

namespace tacet::job {
namespace {

enum Slot : std::uint32_t { nodes, leaves, depth, steals };

// About ten microseconds of hashing, which is then the longest that a hungry rank goes unheard.
constexpr std::uint64_t nodes_per_step = 128;

// A node with children. Leaves are counted as they are made, so whatever is stolen is worth having.
struct Parent {
  UtsNode node;
  std::uint32_t children;
};

}  // namespace

UtsResult uts(Transport& transport, const UtsTree& tree, const JobOptions& options) {
  Job<Hungry, std::vector<Parent>> job(transport, options);
  WorkPool<Parent, decltype(job)> pool(job);
  UtsResult own;
  const auto visit = [&](const UtsNode& node) {
    ++own.nodes;
    own.depth = std::max<std::uint64_t>(own.depth, node.depth);
    if (const std::uint32_t children = tree.children_of(node); children > 0) {
      pool.push({node, children});
    } else {
      ++own.leaves;
    }
  };

  if (job.rank() == 0) visit(tree.root());
  job.meter().work("searching", tree.published_nodes, own.nodes, [&] {
    for (const std::uint64_t enough = own.nodes + nodes_per_step; own.nodes < enough && !pool.empty();) {
      const Parent parent = pool.pop();
      for (std::uint32_t i = 0; i < parent.children; ++i) visit(parent.node.child(i));
    }
    return pool.balance();
  });

  job.contribute(Reduce::sum, own.nodes, nodes);
  job.contribute(Reduce::sum, own.leaves, leaves);
  job.contribute(Reduce::max, own.depth, depth);
  job.contribute(Reduce::sum, pool.gifts(), steals);
  const Cost cost = job.meter().add_up();
  return {.nodes = job.result<std::uint64_t>(Reduce::sum, nodes),
          .leaves = job.result<std::uint64_t>(Reduce::sum, leaves),
          .depth = job.result<std::uint64_t>(Reduce::max, depth),
          .steals = job.result<std::uint64_t>(Reduce::sum, steals),
          .cost = cost};
}

}  // namespace tacet::job
