#include "peers.hpp"

#include <mpi.h>

#include <limits>
#include <numeric>
#include <queue>
#include <utility>

#include "tacet/graph/detail/large.hpp"
#include "tacet/job/shard.hpp"

namespace tacet::bench {
namespace {

using graph::Arc;
using graph::Node;

constexpr double infinity = std::numeric_limits<double>::infinity();

double sum_of_finite(std::span<const double> distances) {
  return std::accumulate(distances.begin(), distances.end(), 0.0,
                         [](double sum, double next) { return next < infinity ? sum + next : sum; });
}

template <class T>
T reduced(T value, MPI_Datatype type, MPI_Op operation) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, type, operation, MPI_COMM_WORLD);
  return value;
}

// One rank of a search in rounds. `improved(node, distance)` hears of each better path to one of its nodes.
class Rounds {
 public:
  explicit Rounds(const graph::Graph& graph) {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
    partition_ = job::Partition(graph.node_count(), size_);
    for (Node first = 0; first < graph.node_count();) {
      const job::Slice slice = job::slice_at(graph, partition_, first);
      if (partition_.place_of(first).owner == rank_) shard_.append(slice);
      first += static_cast<Node>(slice.degrees.size());
    }
    shard_.renumber(partition_, rank_);
    graph::resize_large(best_, shard_.own_count() + shard_.ghosts.size(), infinity);
    outboxes_.resize(size_);
    for (auto* numbers : {&out_counts_, &out_offsets_, &in_counts_, &in_offsets_}) numbers->resize(size_);
  }

  [[nodiscard]] Node own_count() const { return shard_.own_count(); }
  [[nodiscard]] double distance(Node node) const { return best_[node]; }

  void start(Node source, auto improved) {
    MPI_Barrier(MPI_COMM_WORLD);
    start_ = MPI_Wtime();
    if (const job::Place place = partition_.place_of(source); place.owner == rank_)
      improve(place.index, 0, improved);
  }

  void run_round(const std::vector<Node>& nodes, auto improved) {
    constexpr std::size_t ahead = 8;
    const bool weighted = !shard_.weights.empty();
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      if (i + 2 * ahead < nodes.size()) {
        __builtin_prefetch(&shard_.first_arc[nodes[i + 2 * ahead]]);
        __builtin_prefetch(&best_[nodes[i + 2 * ahead]]);
        __builtin_prefetch(shard_.heads.data() + shard_.first_arc[nodes[i + ahead]]);
        if (weighted) __builtin_prefetch(shard_.weights.data() + shard_.first_arc[nodes[i + ahead]]);
      }
      const double distance = best_[nodes[i]];
      const Arc end = shard_.first_arc[nodes[i] + 1];
      for (Arc arc = shard_.first_arc[nodes[i]]; arc < end; ++arc)
        improve(shard_.heads[arc], distance + (weighted ? shard_.weights[arc] : 1), improved);
    }
    visits_ += nodes.size();
    exchange();
    for (const Offer offer : inbox_) improve(offer.index, offer.distance, improved);
  }

  [[nodiscard]] Timing finish() const {
    const double seconds = MPI_Wtime() - start_;
    return {reduced(seconds, MPI_DOUBLE, MPI_MAX),
            reduced(sum_of_finite(std::span(best_).first(own_count())), MPI_DOUBLE, MPI_SUM),
            reduced(visits_, MPI_UINT64_T, MPI_SUM)};
  }

 private:
  struct [[gnu::packed]] Offer {
    double distance;
    Node index;
  };

  void improve(Node node, double distance, auto& improved) {
    if (distance >= best_[node]) return;
    best_[node] = distance;
    if (node < own_count()) return improved(node, distance);
    const job::Place place = shard_.ghosts[node - own_count()];
    outboxes_[place.owner].push_back({distance, place.index});
  }

  void exchange() {
    packed_.clear();
    for (int to = 0; to < size_; ++to) {
      out_offsets_[to] = static_cast<int>(packed_.size() * sizeof(Offer));
      out_counts_[to] = static_cast<int>(outboxes_[to].size() * sizeof(Offer));
      packed_.insert(packed_.end(), outboxes_[to].begin(), outboxes_[to].end());
      outboxes_[to].clear();
    }
    MPI_Alltoall(out_counts_.data(), 1, MPI_INT, in_counts_.data(), 1, MPI_INT, MPI_COMM_WORLD);
    std::exclusive_scan(in_counts_.begin(), in_counts_.end(), in_offsets_.begin(), 0);
    inbox_.resize((in_offsets_.back() + in_counts_.back()) / sizeof(Offer));
    MPI_Alltoallv(packed_.data(), out_counts_.data(), out_offsets_.data(), MPI_BYTE, inbox_.data(),
                  in_counts_.data(), in_offsets_.data(), MPI_BYTE, MPI_COMM_WORLD);
  }

  int rank_ = 0;
  int size_ = 1;
  job::Partition partition_;
  job::Shard shard_;
  std::vector<double> best_;
  std::vector<std::vector<Offer>> outboxes_;
  std::vector<Offer> packed_, inbox_;
  std::vector<int> out_counts_, out_offsets_, in_counts_, in_offsets_;
  std::uint64_t visits_ = 0;
  double start_ = 0;
};

}  // namespace

Timing dijkstra(const graph::Graph& graph, Node source) {
  std::vector<double> best;
  graph::resize_large(best, graph.node_count(), infinity);
  using Label = std::pair<double, Node>;
  const auto farther = [](const Label& a, const Label& b) { return a.first > b.first; };
  std::priority_queue<Label, std::vector<Label>, decltype(farther)> queue;
  std::uint64_t visits = 0;
  const double start = MPI_Wtime();
  for (queue.emplace(best[source] = 0, source); !queue.empty();) {
    const auto [distance, node] = queue.top();
    queue.pop();
    if (distance > best[node]) continue;
    ++visits;
    for (Arc arc = graph.first_arc(node); arc < graph.first_arc(node + 1); ++arc) {
      const double further = distance + graph.weight(arc);
      if (further < best[graph.head(arc)]) queue.emplace(best[graph.head(arc)] = further, graph.head(arc));
    }
  }
  const double seconds = MPI_Wtime() - start;
  return {seconds, sum_of_finite(best), visits};
}

Timing level_by_level(const graph::Graph& graph, Node source) {
  Rounds rounds(graph);
  std::vector<Node> level;
  std::vector<Node> next;
  std::vector<std::uint8_t> queued(rounds.own_count());
  const auto improved = [&](Node node, double /*distance*/) {
    if (std::exchange(queued[node], 1) == 0) next.push_back(node);
  };
  for (rounds.start(source, improved); reduced(next.empty() ? 0 : 1, MPI_INT, MPI_LOR) != 0;) {
    std::swap(level, next);
    next.clear();
    // A large level is quicker to follow in the order of memory.
    if (level.size() > queued.size() / 16) {
      level.clear();
      for (Node node = 0; node < queued.size(); ++node) {
        if (queued[node] != 0) level.push_back(node);
      }
    }
    for (const Node node : level) queued[node] = 0;
    rounds.run_round(level, improved);
  }
  return rounds.finish();
}

Timing delta_stepping(const graph::Graph& graph, Node source, double width) {
  constexpr std::uint64_t none = INT64_MAX;
  Rounds rounds(graph);
  std::vector<std::vector<std::pair<double, Node>>> buckets;
  const auto improved = [&, per_unit = 1 / width](Node node, double distance) {
    const auto bucket = static_cast<std::size_t>(distance * per_unit);
    if (bucket >= buckets.size()) buckets.resize(bucket + 1);
    buckets[bucket].emplace_back(distance, node);
  };
  rounds.start(source, improved);
  std::vector<Node> level;
  for (std::uint64_t open = 0;;) {
    while (open < buckets.size() && buckets[open].empty()) buckets[open++].shrink_to_fit();
    open = reduced(open < buckets.size() ? open : none, MPI_UINT64_T, MPI_MIN);
    if (open == none) return rounds.finish();
    level.clear();
    if (open < buckets.size()) {
      for (const auto& [distance, node] : buckets[open]) {
        if (distance == rounds.distance(node)) level.push_back(node);
      }
      buckets[open].clear();
    }
    rounds.run_round(level, improved);
  }
}

}  // namespace tacet::bench
