#include "tacet/sim/fifo_links.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace tacet::sim {

Ticks FifoLinks::arrival(std::uint32_t from, std::uint32_t to, Ticks now, Ticks wanted) {
  if (2 * used_ >= slots_.size()) forget_delivered(now);
  const std::uint64_t link = ((std::uint64_t{from} << 32U) | to) + 1;
  Slot& slot = find(link);
  used_ += slot.link == 0 ? 1 : 0;
  slot = {.link = link, .last_arrival = std::max(slot.last_arrival, wanted)};
  return slot.last_arrival;
}

FifoLinks::Slot& FifoLinks::find(std::uint64_t link) {
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  const std::size_t mask = slots_.size() - 1;
  std::size_t index = (link * golden_ratio) >> std::countl_zero(mask);
  while (slots_[index].link != link && slots_[index].link != 0) index = (index + 1) & mask;
  return slots_[index];
}

void FifoLinks::forget_delivered(Ticks now) {
  constexpr std::size_t fewest_slots = 256;
  std::vector<Slot> in_flight = std::move(slots_);
  std::erase_if(in_flight, [now](const Slot& slot) { return slot.last_arrival <= now; });
  used_ = in_flight.size();
  slots_.assign(std::bit_ceil(std::max(fewest_slots, 4 * used_)), Slot{});
  for (const Slot& slot : in_flight) find(slot.link) = slot;
}

}  // namespace tacet::sim
