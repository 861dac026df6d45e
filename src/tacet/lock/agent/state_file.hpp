#pragma once

// A member's state as bytes: the word "tacet-state", a version, the fields, and a SHA-256 of all that.

#include <string>
#include <vector>

#include "tacet/net/frame.hpp"
#include "tacet/protocol/lease/membership.hpp"

namespace tacet::lock {

inline constexpr std::size_t largest_state_file = std::size_t{8} << 20U;

struct StateFile {
  std::string self;
  lease::Stored stored;
  TACET_FIELDS(self, stored);
};

net::Buffer encode_state(const StateFile& state);

// Reads every released version. Throws UsageError, saying what is wrong with it.
StateFile decode_state(net::View bytes);

void append_checksum(net::Buffer& bytes);

}  // namespace tacet::lock
