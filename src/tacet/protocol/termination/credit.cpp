#include "tacet/protocol/termination/credit.hpp"

#include <utility>

#include "tacet/base/error.hpp"

namespace tacet::termination {

std::span<const Algorithm<Credit>> Credit::variants() {
  static constexpr Algorithm<Credit> all[] = {
      {{"credit", "each message carries a share of credit, which the first node recovers", {.size = true}},
       [](const Site& site) { return Credit(site); }}};
  return all;
}

Credit::Credit(const Site& site)
    : forest_(Forest::tree(site.size)), missing_whole_(site.self == 0 ? site.size : 0) {}

// Distribution: the sender splits a share and keeps half, so every active node and message has some.
Credit::Tag Credit::sent(const Site& /*site*/, NodeId /*to*/, Out& /*out*/) {
  ensure(has_credit(), "a node that sends has credit");
  return {++shares_.back()};
}

void Credit::received(const Site& /*site*/, NodeId /*from*/, Tag tag, Out& /*out*/) {
  shares_.push_back(tag.halvings);
}

// Recovery: a passive node has none.
void Credit::idle(const Site& site, Out& out) {
  Return returned{std::exchange(shares_, {})};
  if (site.self == 0) {
    on(site, site.self, returned, out);
  } else {
    out.send(0, std::move(returned));
  }
}

void Credit::on(const Site& site, NodeId /*from*/, const Return& returned, Out& out) {
  for (const std::uint64_t halvings : returned.shares) recover(halvings);
  if (missing_whole_ == 0 && missing_places_.empty()) on(site, site.self, Done{}, out);
}

void Credit::on(const Site& site, NodeId /*from*/, Done done, Out& out) {
  forest_.send_to_children(site.self, done, out);
  out.announce();
}

// Binary subtraction: borrow from the nearest one at or above the share's place.
void Credit::recover(std::uint64_t halvings) {
  std::uint64_t place = halvings;
  while (place > 0 && missing_places_.erase(place) == 0) missing_places_.insert(place--);
  if (place > 0) return;
  ensure(missing_whole_ > 0, "no more credit returns than was given out");
  --missing_whole_;
}

}  // namespace tacet::termination
