#pragma once

#include "tacet/runtime/driver.hpp"
#include "tacet/transport/transport.hpp"

namespace tacet::runtime {

// A Driver whose nodes are the ranks of a channel, on the clock of its transport.
class ChannelDriver : public Driver {
 public:
  // The channel gives `place` its `self` and `size`, and `sinks` its `send`.
  ChannelDriver(Channel& channel, const AnyAlgorithm& algorithm, Place place, Seconds tick, Sinks sinks);

  // Handles one message or, if there is none, a timer that is due. False if there was nothing to do.
  bool pump();

 private:
  Channel& channel_;
  Packet packet_;
};

}  // namespace tacet::runtime
