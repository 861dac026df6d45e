#include "tacet/job/frontier.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace tacet::job {
namespace {

constexpr auto farther = [](const Label& a, const Label& b) { return a.distance > b.distance; };

}  // namespace

double Frontier::width_for(const Shard& shard) {
  constexpr std::size_t sample_size = 2000;
  constexpr double short_arcs_per_node = 0.1;
  std::vector<double> sample;
  for (std::size_t arc = 0; arc < shard.weights.size(); arc += shard.weights.size() / sample_size + 1) {
    if (shard.weights[arc] >= std::numeric_limits<double>::min()) sample.push_back(shard.weights[arc]);
  }
  if (sample.empty()) return 1;
  const double share =
      std::min(0.5, short_arcs_per_node * shard.own_count() / static_cast<double>(shard.heads.size()));
  const auto chosen =
      sample.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(sample.size()));
  std::nth_element(sample.begin(), chosen, sample.end());
  return *chosen;
}

void Frontier::push_without_shortcut(Key key, Label label) {
  if (key == open_key_) {
    heap_.push_back(label);
    std::push_heap(heap_.begin(), heap_.end(), farther);
    return;
  }
  auto bucket = buckets_.lower_bound(key);
  if (bucket == buckets_.end() || bucket->first != key) {
    if (spares_.empty()) {
      bucket = buckets_.try_emplace(bucket, key);
    } else {
      spares_.back().key() = key;
      bucket = buckets_.insert(bucket, std::move(spares_.back()));
      spares_.pop_back();
    }
  }
  bucket->second.push_back(label);
  shortcuts_[key % shortcuts_.size()] = {key, &bucket->second};
}

void Frontier::open_first_bucket() {
  Buckets::node_type first = buckets_.extract(buckets_.begin());
  open_key_ = first.key();
  shortcuts_[open_key_ % shortcuts_.size()] = {};
  open_.clear();
  taken_ = 0;
  std::swap(open_, first.mapped());
  spares_.push_back(std::move(first));
}

std::span<const Label> Frontier::take(std::size_t most) {
  if (taken_ == open_.size()) {
    if (!heap_.empty() && (buckets_.empty() || key_of(heap_.front()) <= buckets_.begin()->first)) {
      std::pop_heap(heap_.begin(), heap_.end(), farther);
      from_heap_ = heap_.back();
      heap_.pop_back();
      open_key_ = key_of(from_heap_);
      return {&from_heap_, 1};
    }
    if (buckets_.empty()) return {};
    open_first_bucket();
  }
  const auto labels = std::span(open_).subspan(taken_, std::min(most, open_.size() - taken_));
  taken_ += labels.size();
  return labels;
}

}  // namespace tacet::job
