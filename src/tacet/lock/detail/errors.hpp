#pragma once

#include "tacet/base/error.hpp"

namespace tacet {

// This host's agent cannot be reached.
struct NoAgent : PeerError {
  using PeerError::PeerError;
};

// Too few members answered, so nothing is known of who holds the lock.
struct NoMajority : PeerError {
  using PeerError::PeerError;
};

}  // namespace tacet
