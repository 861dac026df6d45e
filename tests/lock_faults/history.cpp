#include "lock_faults/history.hpp"

#include <algorithm>

namespace tacet::lock_faults {
namespace {

constexpr unsigned value_bits = 24;
constexpr std::uint64_t value_mask = (std::uint64_t{1} << value_bits) - 1;

std::string name_of(const Grant& grant) {
  return "token " + std::to_string(grant.token) + " (process " + std::to_string(grant.process) + ")";
}

// A holder cannot know that its machine was paused, so it may wake beside a rival, or even enter after one on
// a grant from before. Those are judged here, and left out of what is returned.
std::vector<Grant> audit_pauses(const std::vector<Grant>& by_entry, std::span<const Pause> pauses,
                                Audit& result) {
  std::vector<Grant> rest;
  for (const Grant& grant : by_entry) {
    const auto pause = std::ranges::find_if(pauses, [&](const Pause& one) {
      return one.host == grant.host && grant.last_seen >= one.from &&
             grant.entered <= one.until + grant.time_to_stop;
    });
    const auto follows = [&](const Grant& other) {
      return other.token > grant.token && other.entered <= grant.last_seen && !(other.shared && grant.shared);
    };
    const auto rival = pause == pauses.end() ? by_entry.end() : std::ranges::find_if(by_entry, follows);
    if (rival == by_entry.end() || rival->entered < pause->from ||
        rival->entered > pause->until + grant.time_to_stop) {
      rest.push_back(grant);
      continue;
    }
    ++result.woken;
    const std::int64_t went_on = grant.last_seen - pause->until;
    result.slowest_stop = std::max(result.slowest_stop, went_on);
    if (grant.entered < pause->from && rival->entered < grant.promised)
      result.faults.push_back(name_of(*rival) + " overlaps " + name_of(grant));
    if (went_on > grant.time_to_stop)
      result.faults.push_back(name_of(grant) + " went on for " + std::to_string(went_on / 1'000'000) +
                              " ms after waking");
  }
  return rest;
}

void audit_order(const std::vector<Grant>& by_entry, Audit& result) {
  std::uint64_t highest = 0;
  std::uint64_t highest_exclusive = 0;
  std::vector<Grant> inside;
  for (const Grant& grant : by_entry) {
    // One that was frozen before it could note its entry has no place in the order.
    if (grant.promised == grant.entered) continue;
    if (grant.token <= (grant.shared ? highest_exclusive : highest)) {
      result.faults.push_back(name_of(grant) + " is out of order");
    }
    highest = std::max(highest, grant.token);
    if (!grant.shared) highest_exclusive = std::max(highest_exclusive, grant.token);

    std::erase_if(inside, [&](const Grant& earlier) { return earlier.last_seen < grant.entered; });
    for (const Grant& earlier : inside) {
      if (earlier.shared && grant.shared) continue;
      if (earlier.frozen && earlier.promised <= grant.entered) {
        ++result.frozen_overlaps;
      } else {
        result.faults.push_back(name_of(grant) + " overlaps " + name_of(earlier));
      }
    }
    inside.push_back(grant);
  }
}

void audit_updates(const std::vector<Grant>& grants, std::uint64_t final_value, Audit& result) {
  std::vector<bool> written(final_value + 1);
  for (const Grant& grant : grants) {
    if (grant.wrote == 0) continue;
    ++result.updates;
    if (grant.wrote > final_value || written[grant.wrote]) {
      result.faults.push_back("the update to " + std::to_string(grant.wrote) + " was lost");
    } else {
      written[grant.wrote] = true;
    }
  }
  // A holder can be killed between its update and its note of it.
  if (final_value > result.updates + result.killed) result.faults.emplace_back("the counter is too high");
}

}  // namespace

std::uint64_t Resource::rank_of(std::uint64_t token) {
  std::uint64_t unset = 0;
  first_token_.compare_exchange_strong(unset, token);
  const std::uint64_t rank = token - first_token_ + (std::uint64_t{1} << (63 - value_bits));
  ensure(rank >> (64 - value_bits) == 0, "tokens stay near the first");
  return rank;
}

std::optional<std::uint64_t> Resource::read(std::uint64_t token) {
  const std::uint64_t rank = rank_of(token);
  std::uint64_t seen = rank_and_value_;
  do {
    if (seen >> value_bits > rank) return std::nullopt;
  } while (!rank_and_value_.compare_exchange_weak(seen, rank << value_bits | (seen & value_mask)));
  return seen & value_mask;
}

bool Resource::write(std::uint64_t token, std::uint64_t value) {
  const std::uint64_t rank = rank_of(token);
  std::uint64_t seen = rank_and_value_;
  do {
    if (seen >> value_bits > rank) return false;
  } while (!rank_and_value_.compare_exchange_weak(seen, rank << value_bits | value));
  return true;
}

std::uint64_t Resource::value() const { return rank_and_value_ & value_mask; }

Audit audit(std::span<const Grant> history, std::uint64_t final_value, std::span<const Pause> pauses) {
  Audit result;
  std::vector<Grant> grants;
  for (const Grant& grant : history) {
    if (grant.entered == 0) continue;
    grants.push_back(grant);
    ++result.grants;
    result.lost += grant.lost ? 1 : 0;
    result.killed += grant.finished ? 0 : 1;
    result.fenced_off += grant.fenced_off ? 1 : 0;
  }
  std::ranges::sort(grants, {}, &Grant::entered);
  audit_order(audit_pauses(grants, pauses, result), result);
  audit_updates(grants, final_value, result);
  return result;
}

std::vector<std::string> audit_holds(std::span<const MinimumHold> history,
                                     std::span<const std::int64_t> wipes) {
  std::vector<MinimumHold> holds(history.begin(), history.end());
  std::erase_if(holds, [](const MinimumHold& hold) { return hold.granted == 0; });
  std::ranges::sort(holds, {}, &MinimumHold::token);
  std::vector<std::string> faults;
  for (std::size_t i = 1; i < holds.size(); ++i) {
    const MinimumHold& hold = holds[i - 1];
    const MinimumHold& next = holds[i];
    const std::string name = "the minimum hold with token " + std::to_string(hold.token);
    const bool wiped = std::ranges::any_of(
        wipes, [&](std::int64_t time) { return hold.asked < time && time < next.granted; });
    if (next.token == hold.token || next.granted < hold.asked) {
      faults.push_back(name + " is out of order");
    } else if (const std::int64_t early = hold.asked + hold.length - next.granted; early > 0 && !wiped) {
      faults.push_back(name + " ended " + std::to_string(early / 1'000'000) + " ms early");
    }
  }
  return faults;
}

}  // namespace tacet::lock_faults
