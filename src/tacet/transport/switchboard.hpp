#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <unordered_map>

#include "tacet/transport/transport.hpp"

namespace tacet::transport {

// What one rank knows of one channel.
struct Line {
  struct Parked {
    Packet packet;
    bool metered = false;  // A batch for which the sender awaits a receipt.
  };

  std::uint64_t id = 0;
  std::deque<Parked> parked;
  std::size_t released = 0;  // The senders of this many parked packets are no longer waiting.
  std::size_t released_bytes = 0;
  std::size_t max_released_bytes = std::size_t{1} << 30;
  std::unordered_map<Rank, std::size_t> owed;  // Bytes taken since the last receipt.
  std::size_t receipt_bytes = 0;
  std::atomic<std::size_t> backlog = 0;
  bool attended = false;  // Read, or held back, since the last `release_unread`.
};

// Sorts one rank's frames into channels. A frame is its payload and then a trailer, which names
// the channel and the kind of frame. Thread-safe.
class Switchboard {
 public:
  enum class Kind : std::uint8_t { control, batch, receipt, failure, farewell };

  explicit Switchboard(Transport& transport) : transport_(&transport) {}

  // After `leave`, this is the channel reserved for `Transport::finish`.
  Line& open();
  void close(Line& line) noexcept;
  void send(Line& line, Rank to, Kind kind, Buffer payload);
  bool receive(Line& line, Packet& packet);
  void set_receipt_bytes(Line& line, std::size_t bytes);
  void hold_back(Line& line);
  // Sends receipts for the batches of channels that nobody has attended to for a while.
  void release_unread();
  void limit_unread_bytes(Line& line, std::size_t bytes);

  void fail(std::string_view reason) noexcept;
  void fail_after_unwinding(const char* reason) noexcept;
  [[nodiscard]] bool failed() const { return failed_.load(std::memory_order_acquire); }
  // Says that this rank will open no more channels.
  void leave();

 private:
  void transmit(Rank to, Kind kind, std::uint64_t id, Buffer payload);
  // Handles a frame. True if it is a packet for `wanted`, which is then left in `frame`.
  bool sort(Packet& frame, Line* wanted);
  Line* find(std::uint64_t id);
  void take(Line& line, const Packet& batch);
  void spread_failure(std::string_view reason) noexcept;
  void check_farewell();
  void throw_if_failed();

  Transport* transport_;
  std::mutex mutex_;
  std::unordered_map<std::uint64_t, Line> lines_;
  std::uint64_t next_id_ = 1;
  bool left_ = false;
  std::optional<std::uint64_t> left_next_id_;  // That of the rank before, once it has left.

  std::chrono::steady_clock::time_point next_release_;

  std::atomic<bool> failed_ = false;
  std::string failure_;
  const char* postponed_failure_ = nullptr;
  std::thread::id unwinding_thread_;
};

}  // namespace tacet::transport
