#include "tacet/model/lease_judge.hpp"

#include <algorithm>

namespace tacet::model {

using lease::Mode;
using lease::Time;

std::string_view to_text(LeaseFault fault) {
  switch (fault) {
    case LeaseFault::second_holder:
      return "two clients hold the lock";
    case LeaseFault::token_out_of_order:
      return "a fencing token is no higher than an earlier holder's";
    case LeaseFault::lease_already_over:
      return "a lease was granted or extended after its end";
    case LeaseFault::none:
      break;
  }
  return "no fault";
}

LeaseFault LeaseJudge::enter(Time now, std::uint32_t client, Mode mode, lease::Token token, Time until) {
  const bool contested = std::ranges::any_of(
      holders_, [&](const Holder& other) { return other.until > now && conflict(other.mode, mode); });
  const bool in_order = token > (mode == Mode::exclusive ? highest_ : highest_exclusive_);
  holders_.insert(std::ranges::lower_bound(holders_, client, {}, &Holder::client), {client, mode, until});
  highest_ = std::max(highest_, token);
  if (mode == Mode::exclusive) highest_exclusive_ = std::max(highest_exclusive_, token);
  if (contested) return LeaseFault::second_holder;
  if (!in_order) return LeaseFault::token_out_of_order;
  return until > now ? LeaseFault::none : LeaseFault::lease_already_over;
}

LeaseFault LeaseJudge::extend(Time now, std::uint32_t client, Time until) {
  const auto holder = std::ranges::find(holders_, client, &Holder::client);
  if (holder == holders_.end() || holder->until <= now) return LeaseFault::lease_already_over;
  holder->until = until;
  return LeaseFault::none;
}

void LeaseJudge::leave(std::uint32_t client) {
  std::erase_if(holders_, [&](const Holder& holder) { return holder.client == client; });
}

std::size_t LeaseJudge::holders(Time now) const {
  return std::ranges::count_if(holders_, [&](const Holder& holder) { return holder.until > now; });
}

}  // namespace tacet::model
