#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tacet/machine/detail/types.hpp"

namespace tacet::sim {

// Keeps a message from overtaking an earlier one on the same link. It remembers only the links that have a
// message in flight, so a complete graph of 10,000 nodes needs no table of 100 million.
class FifoLinks {
 public:
  // When a message sent at `now` that would arrive at `wanted` does arrive: no sooner than the one before
  // it. EventQueue keeps the order within a tick. `now` must never go back.
  Ticks arrival(std::uint32_t from, std::uint32_t to, Ticks now, Ticks wanted);

 private:
  struct Slot {
    std::uint64_t link = 0;  // Zero marks a free slot.
    Ticks last_arrival = 0;
  };

  Slot& find(std::uint64_t link);
  void forget_delivered(Ticks now);

  std::vector<Slot> slots_;
  std::size_t used_ = 0;
};

}  // namespace tacet::sim
