#pragma once

// One global state of the leased lock's model. Hosts and messages are numbers from LeaseHosts.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "tacet/base/fields.hpp"
#include "tacet/model/lease_judge.hpp"
#include "tacet/problem/lease/model.hpp"

namespace tacet::check {

struct LeaseLetter {
  lease::Peer from = 0;
  lease::Peer to = 0;
  std::uint32_t message = 0;
  TACET_FIELDS(from, to, message);

  std::pair<lease::Peer, lease::Peer> link() const { return {from, to}; }
  bool touches(lease::Peer host) const { return from == host || to == host; }
};

struct LeaseWorld {
  std::vector<std::uint32_t> hosts;
  // By link, and in order of sending on each.
  std::vector<LeaseLetter> letters;
  // One bit for each pair of hosts whose link is cut.
  std::uint32_t cut = 0;
  lease::Time now = 0;
  LeaseTrouble left;
  // When the faults stopped, if they have.
  std::optional<lease::Time> mended_at;
  model::LeaseJudge judge;
  TACET_FIELDS(hosts, letters, cut, now, left, mended_at, judge);

  // The model has at most 5 hosts.
  static std::uint32_t pair_bit(lease::Peer a, lease::Peer b) {
    return 1U << ((std::min(a, b) * 5) + std::max(a, b));
  }
  bool is_cut(lease::Peer a, lease::Peer b) const { return (cut & pair_bit(a, b)) != 0; }
};

}  // namespace tacet::check
