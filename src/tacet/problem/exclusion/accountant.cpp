#include "tacet/problem/exclusion/accountant.hpp"

#include <algorithm>

namespace tacet::sim {

void Accountant::requested(NodeId node, double now) {
  nodes_[node].request = requests_++;
  nodes_[node].since = now;
  open_requests_.push_back(nodes_[node].request);
}

void Accountant::entered(NodeId node, double now) {
  Node& record = nodes_[node];
  record.waited += now - record.since;
  ++record.entries;

  const auto later_and_open = open_requests_.erase(std::ranges::lower_bound(open_requests_, record.request));
  const std::uint64_t later = requests_ - 1 - record.request;
  most_overtakes_ =
      std::max(most_overtakes_, later - static_cast<std::uint64_t>(open_requests_.end() - later_and_open));

  if (!vacant_since_) return;
  vacant_time_ += now - *vacant_since_;
  ++handoffs_;
  vacant_since_.reset();
}

void Accountant::left(double now) {
  if (!open_requests_.empty()) vacant_since_ = now;
}

Accountant::Figures Accountant::figures() const {
  double waited = 0;
  double sum = 0;
  double sum_of_squares = 0;
  double users = 0;
  for (const Node& node : nodes_) {
    if (node.entries == 0) continue;
    const double mean = node.waited / static_cast<double>(node.entries);
    waited += node.waited;
    sum += mean;
    sum_of_squares += mean * mean;
    ++users;
  }
  Figures figures{.waiting_time = waited / static_cast<double>(requests_), .most_overtakes = most_overtakes_};
  if (handoffs_ > 0) figures.handoff_delay = vacant_time_ / static_cast<double>(handoffs_);
  if (sum_of_squares > 0) figures.fairness = sum * sum / (users * sum_of_squares);
  return figures;
}

}  // namespace tacet::sim
