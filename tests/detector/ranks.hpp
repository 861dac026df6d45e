#pragma once

// What the tests on threads share.

#include <atomic>
#include <chrono>
#include <thread>

#include "tacet/base/detail/wire.hpp"
#include "tacet/base/error.hpp"
#include "tacet/runtime/detector.hpp"
#include "tacet/transport/threads.hpp"

namespace tacet::testing {

// A program's own messages: one number each, on a channel for the phase's parity.
class Post {
 public:
  explicit Post(Transport& transport) : even_(transport), odd_(transport) {}

  void send(Detector& detector, Rank to, std::uint64_t number = 0) {
    detector.sent(to);
    send_uncounted(detector, to, number);
  }
  void send_uncounted(const Detector& detector, Rank to, std::uint64_t number = 0) {
    channel(detector).send(to, wire::to_bytes(number));
  }

  std::optional<std::uint64_t> receive(Detector& detector) {
    Packet packet;
    if (!channel(detector).receive(packet)) return std::nullopt;
    detector.received(packet.from);
    return wire::from_bytes<std::uint64_t>(packet.data.bytes());
  }

  // Returns how many messages came before the phase ended.
  int receive_all(Detector& detector) {
    int count = 0;
    detector.wait([&] { return receive(detector) && ++count > 0; });
    return count;
  }

 private:
  Channel& channel(const Detector& detector) { return detector.phase() % 2 == 0 ? even_ : odd_; }

  Channel even_;
  Channel odd_;
};

inline void nap() { std::this_thread::sleep_for(std::chrono::microseconds(200)); }

inline void await(const std::atomic<bool>& flag) {
  while (!flag) nap();
}

// Gives a wrong verdict time to come. Returns whether one did.
inline bool ends_meanwhile(Detector& detector) {
  for (int poll = 0; poll < 40; ++poll) {
    if (detector.idle()) return true;
    nap();
  }
  return false;
}

}  // namespace tacet::testing
