#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>
#include <unordered_map>
#include <vector>

#include "tacet/transport/transport.hpp"

namespace tacet::transport {

// Answers channels for a rank that may be computing. One thread serves all of the rank's, and only those that
// have packets, so a channel that is quiet costs nothing. The thread lives while there is such a channel.
class ProgressThread {
 public:
  ProgressThread(Transport& transport, Multiplexer& multiplexer)
      : transport_(transport), multiplexer_(multiplexer) {}

  void add(ChannelState& channel, std::function<void()> serve);
  // Afterwards its function is not running, and never will.
  void remove(ChannelState& channel) noexcept;

  // For a thread that is waiting anyway, and so can answer sooner than the progress thread can wake. False
  // if it found nothing to do.
  bool help();

 private:
  void run();
  bool serve_due();

  Transport& transport_;
  Multiplexer& multiplexer_;

  std::mutex serving_;  // Held while functions run. Guards the next two.
  std::unordered_map<std::uint64_t, std::function<void()>> functions_;
  std::vector<std::uint64_t> due_;

  std::mutex changing_;  // Held while the thread starts or stops.
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace tacet::transport
