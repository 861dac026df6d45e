#pragma once

#include <bit>
#include <cstdint>
#include <string>

#include "tacet/protocol/termination/wave.hpp"

namespace tacet::termination {

// The links to a node's children in a wave's tree, in four bytes. Links i and i + 32 share a bit, so a node
// with more neighbours than that also lists some that are not its children.
class ChildLinks {
 public:
  void add(const Site& site, NodeId child) { bits_ |= std::uint32_t{1} << (link_to(site, child) % 32); }

  [[gnu::always_inline]] void for_each(const Site& site, auto&& visit) const {
    for (std::uint32_t left = bits_; left != 0; left &= left - 1) {
      for (std::size_t link = std::countr_zero(left); link < site.neighbours.size(); link += 32)
        visit(site.neighbours[link]);
    }
  }

  friend std::string to_text(ChildLinks links) { return std::to_string(links.bits_); }

 private:
  std::uint32_t bits_ = 0;

 public:
  TACET_FIELDS(bits_);
};

}  // namespace tacet::termination
