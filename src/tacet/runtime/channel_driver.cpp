#include "tacet/runtime/channel_driver.hpp"

namespace tacet::runtime {
namespace {

Driver::Place on(const Channel& channel, Driver::Place place) {
  place.self = static_cast<NodeId>(channel.rank());
  place.size = static_cast<NodeId>(channel.size());
  return place;
}

Driver::Sinks into(Channel& channel, Driver::Sinks sinks) {
  sinks.send = [&channel](NodeId to, std::span<const std::byte> message) {
    channel.send(static_cast<Rank>(to), message);
  };
  return sinks;
}

}  // namespace

ChannelDriver::ChannelDriver(Channel& channel, const AnyAlgorithm& algorithm, Place place, Seconds tick,
                             Sinks sinks)
    : Driver(algorithm, on(channel, std::move(place)),
             {[&channel] { return Seconds(channel.transport().now()); }, tick},
             into(channel, std::move(sinks))),
      channel_(channel) {}

bool ChannelDriver::pump() {
  // Read the clock first: whatever arrived before the timer was due must be handled before it.
  const std::optional<TimerId> due = due_timer();
  if (channel_.receive(packet_)) {
    deliver(static_cast<NodeId>(packet_.from), packet_.data.bytes());
    return true;
  }
  if (due) step(Event::timeout(*due));
  return due.has_value();
}

}  // namespace tacet::runtime
