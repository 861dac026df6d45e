#include "tacet/job/sssp.hpp"

#include <algorithm>
#include <limits>
#include <optional>
#include <thread>

#include "tacet/base/error.hpp"
#include "tacet/graph/detail/large.hpp"
#include "tacet/graph/shape.hpp"
#include "tacet/job/frontier.hpp"
#include "tacet/job/shard.hpp"

namespace tacet::job {
namespace {

enum Slot : std::uint32_t { reached, distance_sum, farthest, visits };

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr std::size_t arcs_per_step = 1024;
constexpr std::size_t labels_at_once = 64;
constexpr std::uint64_t steps_per_yield = 4;

struct Plan {
  Partition partition;
  Node source;
  bool keep_distances;
};

struct [[gnu::packed]] Offer {
  double distance;
  Node index;
};

// Of one rank's own nodes.
using Distances = std::vector<double>;

class Solver {
 public:
  Solver(Transport& transport, const JobOptions& options)
      : job_(transport, options), progress_(options.progress) {
    job_.on([this](const Plan& plan) { plan_ = plan; });
    job_.on([this](const Slice& slice) { shard_.append(slice); });
    job_.on([this](Offer offer) { improve(offer.index, offer.distance); });
    job_.on([this](const Distances& distances, Rank from) { collect(distances, from); });
  }

  SsspResult run(const SsspProblem& problem) {
    if (job_.rank() == 0) deal(problem);
    job_.wait();
    shard_.renumber(plan_.partition, job_.rank());
    graph::resize_large(best_, shard_.own_count() + shard_.ghosts.size(), infinity);
    frontier_.emplace(Frontier::width_for(shard_));

    if (const Place source = plan_.partition.place_of(plan_.source); source.owner == job_.rank())
      improve(source.index, 0);
    job_.meter().work("searching", 0, visits_, [this] { return step(); });
    return add_up();
  }

 private:
  void deal(const SsspProblem& problem) {
    if (!problem.graph || problem.source >= problem.graph->node_count()) {
      throw UsageError("rank 0 needs a graph, and a source that is one of its nodes");
    }
    const Partition partition(problem.graph->node_count(), job_.size());
    order_ = order_by_region(*problem.graph, partition);
    if (order_.empty()) return deal(*problem.graph, {partition, problem.source, problem.keep_distances});
    const auto source =
        static_cast<Node>(std::find(order_.begin(), order_.end(), problem.source) - order_.begin());
    deal(graph::subgraph(*problem.graph, order_), {partition, source, problem.keep_distances});
  }

  void deal(const graph::Graph& graph, const Plan& plan) {
    const Partition& partition = plan.partition;
    job_.broadcast(plan);
    for (Node first = 0; first < partition.nodes();) {
      if (progress_) progress_("dealing nodes", first, partition.nodes());
      const Slice slice = slice_at(graph, partition, first);
      job_.send(partition.place_of(first).owner, slice);
      first += static_cast<Node>(slice.degrees.size());
    }
  }

  // A ghost remembers the best that was offered to its owner, which spares most messages.
  void improve(Node node, double distance) {
    if (distance >= best_[node]) return;
    best_[node] = distance;
    if (node < shard_.own_count()) {
      frontier_->push({distance, node});
    } else {
      const Place place = shard_.ghosts[node - shard_.own_count()];
      job_.send(place.owner, Offer{distance, place.index});
    }
  }

  bool step() {
    for (std::size_t work = 0; work < arcs_per_step;) {
      const std::span<const Label> labels = frontier_->take(labels_at_once);
      if (labels.empty()) return false;
      for (const Label& label : labels) {
        __builtin_prefetch(&best_[label.node]);
        __builtin_prefetch(&shard_.first_arc[label.node]);
      }
      work += labels.size() + visit(labels);
    }
    // Where ranks share a core, one that ran for a whole time slice would get far ahead of the offers that
    // the others have yet to make, and would have to do its work again.
    if (job_.size() > 1 && ++steps_ % steps_per_yield == 0) std::this_thread::yield();
    return true;
  }

  // Followed node by node, a sparse graph's time goes in mispredicted branches and cache misses. So the
  // labels go through flat passes whose branches hardly depend on the data. Returns the number of arcs
  // followed.
  std::size_t visit(std::span<const Label> labels) {
    const std::span<Label> arcs = list_arcs(labels);
    const bool weighted = !shard_.weights.empty();
    std::size_t shorter = 0;
    for (const auto [distance, arc] : arcs) {
      const Label further{distance + (weighted ? shard_.weights[arc] : 1), shard_.heads[arc]};
      arcs[shorter] = further;
      shorter += further.distance < best_[further.node] ? 1 : 0;
    }
    for (const auto [distance, node] : arcs.first(shorter)) improve(node, distance);
    return arcs.size();
  }

  // The arcs out of each label that has not been bettered, as its distance and the arc's number.
  std::span<Label> list_arcs(std::span<const Label> labels) {
    constexpr Arc usual_degree = 4;  // Always written, and then overwritten if there were fewer.
    std::size_t count = 0;
    for (const auto [distance, node] : labels) {
      const Arc current = distance <= best_[node] ? 1 : 0;
      const Arc first = shard_.first_arc[node];
      const Arc degree = (shard_.first_arc[node + 1] - first) * current;
      if (scratch_.size() < count + degree + usual_degree) scratch_.resize(count + degree + usual_degree);
      Label* const out = &scratch_[count];
#pragma GCC unroll 4
      for (Arc i = 0; i < usual_degree; ++i) out[i] = {distance, first + i};
      for (Arc i = usual_degree; i < degree; ++i) out[i] = {distance, first + i};
      __builtin_prefetch(shard_.heads.data() + first);
      __builtin_prefetch(shard_.weights.data() + (shard_.weights.empty() ? 0 : first));
      count += degree;
      visits_ += current;
    }
    return std::span(scratch_).first(count);
  }

  void collect(const Distances& distances, Rank from) {
    all_distances_.resize(plan_.partition.nodes());
    for (Node index = 0; index < distances.size(); ++index) {
      const Node node = plan_.partition.node_at({from, index});
      all_distances_[order_.empty() ? node : order_[node]] = distances[index];
    }
  }

  SsspResult add_up() {
    best_.resize(shard_.own_count());
    std::uint64_t count = 0;
    long double sum = 0;
    double most = 0;
    for (const double distance : best_) {
      if (distance == infinity) continue;
      ++count;
      sum += distance;
      most = std::max(most, distance);
    }
    if (plan_.keep_distances) job_.send(0, best_);
    job_.contribute(Reduce::sum, count, reached);
    job_.contribute(Reduce::sum, static_cast<double>(sum), distance_sum);
    job_.contribute(Reduce::max, most, farthest);
    job_.contribute(Reduce::sum, visits_, visits);
    const Cost cost = job_.meter().add_up();
    return {.reached = job_.result<std::uint64_t>(Reduce::sum, reached),
            .distance_sum = job_.result<double>(Reduce::sum, distance_sum),
            .farthest = job_.result<double>(Reduce::max, farthest),
            .visits = job_.result<std::uint64_t>(Reduce::sum, visits),
            .distances = std::move(all_distances_),
            .cost = cost};
  }

  Job<Plan, Slice, Offer, Distances> job_;
  Progress progress_;
  Plan plan_{};
  Shard shard_;
  std::vector<double> best_;
  std::optional<Frontier> frontier_;
  std::vector<Label> scratch_;
  std::uint64_t visits_ = 0;
  std::uint64_t steps_ = 0;
  std::vector<Node> order_;  // On rank 0, if it dealt the nodes in another order than the graph's.
  std::vector<double> all_distances_;
};

}  // namespace

SsspResult sssp(Transport& transport, const SsspProblem& problem, const JobOptions& options) {
  return Solver(transport, options).run(problem);
}

}  // namespace tacet::job
