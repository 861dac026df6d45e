#include "tacet/protocol/lease/membership.hpp"

#include <algorithm>

#include "tacet/base/detail/random.hpp"

namespace tacet::lease {

Membership Membership::unformed(const std::vector<std::string>& addresses) {
  Membership empty;
  for (const std::string& address : addresses) empty.seats.push_back({address});
  std::ranges::sort(empty.seats);
  return empty;
}

Membership Membership::founded_by(const std::vector<std::uint64_t>& identities) const {
  Membership founded{.seats = seats};
  for (std::size_t seat = 0; seat < seats.size(); ++seat) {
    founded.seats[seat].identity = identities.at(seat);
    founded.cluster = scramble(founded.cluster + identities[seat]) | 1U;
  }
  return founded;
}

Membership Membership::with(const Seat& seat) const {
  Membership next{.cluster = cluster, .version = version + 1};
  for (const Seat& old : seats) {
    next.predecessors.push_back(old.identity);
    if (old.address != seat.address) next.seats.push_back(old);
  }
  if (seat.identity != 0) next.seats.insert(std::ranges::upper_bound(next.seats, seat), seat);
  return next;
}

bool Membership::is_sound() const {
  const auto out_of_order = [](const Seat& one, const Seat& next) { return one.address >= next.address; };
  return !seats.empty() && seats.size() <= max_members && predecessors.size() <= max_members &&
         version < number_limit && std::ranges::adjacent_find(seats, out_of_order) == seats.end();
}

Peer Membership::seat_at(std::string_view address) const {
  const auto found = std::ranges::find(seats, address, &Seat::address);
  return found == seats.end() ? nobody : static_cast<Peer>(found - seats.begin());
}

bool Membership::has(std::string_view address, std::uint64_t identity) const {
  const Peer seat = seat_at(address);
  return formed() && seat != nobody && seats[seat].identity == identity;
}

std::vector<std::string> addresses_in(const Membership& membership) {
  std::vector<std::string> addresses;
  addresses.reserve(membership.seats.size());
  for (const Seat& seat : membership.seats) addresses.push_back(seat.address);
  return addresses;
}

}  // namespace tacet::lease
