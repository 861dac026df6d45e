#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "tacet/job/shard.hpp"

namespace tacet::job {

// A path of this length leads to this node.
struct Label {
  double distance;
  Node node;
};

// A rank's work, nearest first.
//
// Labels wait unsorted in buckets of one width, as in Meyer and Sanders' delta-stepping, which is far cheaper
// than a heap. Two things differ. A label from another rank may be nearer than all that is left, so any
// bucket can reopen. And a label that falls into the bucket being worked goes to a heap, so that a poor width
// costs at most a second visit to each node.
class Frontier {
 public:
  explicit Frontier(double bucket_width) : buckets_per_unit_(1 / bucket_width) {}

  // A width under which few nodes have an arc.
  [[nodiscard]] static double width_for(const Shard& shard);

  void push(Label label) {
    const Key key = key_of(label);
    const Shortcut& shortcut = shortcuts_[key % shortcuts_.size()];
    if (shortcut.key == key) [[likely]] {
      shortcut.bucket->push_back(label);
    } else {
      push_without_shortcut(key, label);
    }
  }

  // Removes up to `most` of the nearest labels. They stay valid, whatever is pushed, until the next call.
  std::span<const Label> take(std::size_t most);

 private:
  using Key = std::uint64_t;
  using Buckets = std::map<Key, std::vector<Label>>;
  static constexpr Key no_key = UINT64_MAX;

  struct Shortcut {
    Key key = no_key;
    std::vector<Label>* bucket = nullptr;
  };

  // Whatever is too far for a key shares the last one.
  [[nodiscard]] Key key_of(Label label) const {
    const double key = label.distance * buckets_per_unit_;
    return static_cast<std::int64_t>(key < 0x1p62 ? key : 0x1p62);
  }

  void push_without_shortcut(Key key, Label label);
  void open_first_bucket();

  double buckets_per_unit_;
  Buckets buckets_;
  std::array<Shortcut, 4096> shortcuts_{};
  std::vector<Buckets::node_type> spares_;  // Emptied buckets, kept for their memory.
  Key open_key_ = no_key;
  std::vector<Label> open_;
  std::size_t taken_ = 0;
  std::vector<Label> heap_;
  Label from_heap_{};
};

}  // namespace tacet::job
