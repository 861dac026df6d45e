#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

#include "tacet/transport/transport.hpp"

namespace tacet::job {

// A rank is out of work, and would like some whenever there is any to spare.
struct Hungry {};

// One rank's stack of work, balanced by stealing along lifelines (Saraswat, Kambadur, Kodali, Grove and
// Krishnamoorthy, 2011). A request is never refused, only kept until it can be met, so idle ranks fall silent
// and any detector can end the run. `Mail` must carry Hungry and std::vector<Item>.
template <class Item, class Mail>
class WorkPool {
 public:
  // The lifelines go 1, 2, 4... ranks ahead, so work can reach any rank in a logarithmic number of gifts.
  explicit WorkPool(Mail& mail) : mail_(mail) {
    for (Rank distance = 1; distance < mail.size(); distance *= 2)
      unasked_.push_back((mail.rank() + distance) % mail.size());
    mail.on([this](Hungry /*request*/, Rank from) { hungry_.push_back(from); });
    mail.on([this](std::vector<Item> gift, Rank from) {
      unasked_.push_back(from);
      items_.insert(items_.end(), std::make_move_iterator(gift.begin()), std::make_move_iterator(gift.end()));
    });
  }
  WorkPool(const WorkPool&) = delete;
  WorkPool& operator=(const WorkPool&) = delete;

  [[nodiscard]] bool empty() const { return items_.empty(); }
  void push(Item item) { items_.push_back(std::move(item)); }

  Item pop() {
    Item item = std::move(items_.back());
    items_.pop_back();
    return item;
  }

  // Call at the end of each step. `occupied` says that the rank has work in hand apart from the pool. Returns
  // whether it has any work.
  bool balance(bool occupied = false) {
    bool sent = false;
    // A send may run handlers, which add to all three lists.
    for (; !hungry_.empty() && items_.size() > (occupied ? 0 : 1); sent = true) {
      mail_.send(take_first(hungry_), split());
      ++gifts_;
    }
    for (; !unasked_.empty() && empty() && !occupied; sent = true) mail_.send(take_first(unasked_), Hungry{});
    if (sent) mail_.flush();
    return occupied || !empty();
  }

  [[nodiscard]] std::uint64_t gifts() const { return gifts_; }

 private:
  static Rank take_first(std::vector<Rank>& ranks) {
    const Rank first = ranks.front();
    ranks.erase(ranks.begin());
    return first;
  }

  // Every second item, from the bottom. Items low in the stack are nearer the root and may hide far more work
  // than those above, so the lower half would not be half.
  std::vector<Item> split() {
    constexpr std::size_t largest_gift = 4096;
    const std::size_t count = std::min((items_.size() + 1) / 2, largest_gift);
    std::vector<Item> gift;
    gift.reserve(count);
    std::size_t kept = 0;
    for (std::size_t i = 0; i < items_.size(); ++i) {
      if (i % 2 == 0 && gift.size() < count) {
        gift.push_back(std::move(items_[i]));
      } else {
        items_[kept++] = std::move(items_[i]);
      }
    }
    items_.resize(kept);
    return gift;
  }

  Mail& mail_;
  std::vector<Item> items_;
  std::vector<Rank> hungry_;
  std::vector<Rank> unasked_;  // Lifelines that hold no request of ours.
  std::uint64_t gifts_ = 0;
};

}  // namespace tacet::job
