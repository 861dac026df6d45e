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
#include <vector>

#include "tacet/transport/transport.hpp"

namespace tacet::transport {

// What one rank knows of one channel.
struct ChannelState {
  struct Queued {
    Packet packet;
    bool metered = false;  // A batch for which the sender awaits a receipt.
  };

  std::uint64_t id = 0;
  std::deque<Queued> queued;
  std::size_t released = 0;  // The senders of this many queued packets are no longer waiting.
  std::size_t released_bytes = 0;
  std::size_t max_released_bytes = std::size_t{1} << 30;
  std::unordered_map<Rank, std::size_t> owed;  // Bytes taken since the last receipt.
  std::size_t receipt_bytes = 0;
  std::atomic<std::size_t> backlog = 0;
  bool visited = false;        // Read, or held back, since the last `release_unread`.
  bool in_background = false;  // Served by the progress thread.
  bool due = false;            // Listed for the progress thread.
};

// Sorts one rank's frames into channels. A frame is its payload and then a trailer, which names
// the channel and the kind of frame. Thread-safe.
class Multiplexer {
 public:
  enum class Kind : std::uint8_t { control, batch, receipt, failure, farewell, wake, declaration };

  explicit Multiplexer(Transport& transport) : transport_(&transport) {}

  // After `leave`, this is the channel reserved for `Transport::finish`.
  ChannelState& open();
  void close(ChannelState& channel) noexcept;
  void send(ChannelState& channel, Rank to, Kind kind, Buffer payload);
  bool receive(ChannelState& channel, Packet& packet);
  void set_receipt_bytes(ChannelState& channel, std::size_t bytes);
  void hold_back(ChannelState& channel);
  // Sends receipts for the batches of channels that nobody has read for a while.
  void release_unread();
  void limit_unread_bytes(ChannelState& channel, std::size_t bytes);

  // For the progress thread. A channel that it serves becomes due when a packet is queued there, or when told
  // to.
  void serve_in_background(ChannelState& channel);
  void make_due(ChannelState& channel);
  [[nodiscard]] bool has_due() const { return has_due_.load(std::memory_order_relaxed); }
  // Sorts all that has arrived, and hands over the channels that are due. True if one of them has packets.
  bool take_due(std::vector<std::uint64_t>& ids);
  // Whether `receive` has taken a frame from the transport since the last call.
  bool was_polled() { return polled_.exchange(false, std::memory_order_relaxed); }
  // Wakes every parked thread of this rank.
  void wake() noexcept;

  void declare(std::string what);
  // Sorts all that has arrived first.
  bool agreed();

  void fail(std::string_view reason) noexcept;
  void fail_after_unwinding(const char* reason) noexcept;
  [[nodiscard]] bool failed() const { return failed_.load(std::memory_order_acquire); }
  // Says that this rank will open no more channels.
  void leave();

 private:
  void transmit(Rank to, Kind kind, std::uint64_t id, Buffer payload);
  // Handles a frame. True if it is a packet for `wanted`, which is then left in `frame`. `wanted` may be
  // null.
  bool sort(Packet& frame, ChannelState* wanted);
  ChannelState* find(std::uint64_t id);
  void sort_all();
  void compare_declarations();
  Rank next_rank() const { return (transport_->rank() + 1) % transport_->size(); }
  Rank previous_rank() const { return (transport_->rank() + transport_->size() - 1) % transport_->size(); }
  void list_as_due(ChannelState& channel);
  void take(ChannelState& channel, const Packet& batch);
  void spread_failure(std::string_view reason) noexcept;
  void check_farewell();
  void throw_if_failed();

  Transport* transport_;
  std::mutex mutex_;
  std::unordered_map<std::uint64_t, ChannelState> channels_;
  std::uint64_t next_id_ = 1;
  bool left_ = false;
  std::optional<std::uint64_t> left_next_id_;  // That of the rank before, once it has left.
  // Not yet compared: this rank's, and those of the rank before.
  std::deque<std::string> own_declarations_;
  std::deque<std::string> their_declarations_;

  std::chrono::steady_clock::time_point next_release_;
  std::vector<std::uint64_t> due_;
  std::atomic<bool> has_due_ = false;
  std::atomic<bool> polled_ = false;

  std::atomic<bool> failed_ = false;
  std::string failure_;
  const char* postponed_failure_ = nullptr;
  std::thread::id unwinding_thread_;
};

}  // namespace tacet::transport
