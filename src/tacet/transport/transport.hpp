#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "tacet/transport/detail/buffer.hpp"

namespace tacet {

// Ranks are numbered from 0, as in MPI.
using Rank = int;

struct Packet {
  Rank from = 0;
  Buffer data;
};

namespace transport {
class ProgressThread;
class Multiplexer;
struct ChannelState;
}  // namespace transport

// One rank's connection to the other ranks of a program.
//
// A subclass moves frames between ranks, reliably and in order for each pair. Channels, flow
// control and the spread of a failure are built on that once, for all of them. Any thread of the
// rank may use it, if `allows_threads()`. It must outlive its channels.
class Transport {
 public:
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  Transport(Transport&&) = delete;
  Transport& operator=(Transport&&) = delete;
  virtual ~Transport();

  [[nodiscard]] Rank rank() const { return rank_; }
  [[nodiscard]] Rank size() const { return size_; }
  // Whether two threads of this rank may use the transport at once.
  [[nodiscard]] virtual bool allows_threads() const { return true; }
  // The size of batch in which it moves small messages fastest.
  [[nodiscard]] virtual std::size_t best_batch_bytes() const { return 16'000; }
  // Seconds on a steady clock of this rank: simulated time, where the network is simulated.
  [[nodiscard]] virtual double now() const;

  // Says what this rank is making, as a noun: "a Mutex that runs maekawa". Each rank compares these, in
  // order, with those of the rank before it in a ring, whenever it polls any channel. A difference ends the
  // run, since the ranks would misread each other or wait for ever.
  void declare(std::string what);
  // Whether all that this rank has declared has been compared.
  [[nodiscard]] bool agreed() const;

  // Ends the run: from now on, channels throw PeerError with this reason on every rank.
  // Only the first failure is kept.
  void fail(std::string_view reason) noexcept;
  // For a destructor that runs because of an exception, whose message it cannot see: ends the run when this
  // thread next uses the transport, unless the catcher has called `fail` with the real reason by then.
  void fail_after_unwinding(const char* reason) noexcept;
  // Whether this rank knows of a failure.
  [[nodiscard]] bool failed() const;
  // Collective, and the last call: returns once every rank has called it, or throws PeerError.
  void finish();

 protected:
  Transport(Rank rank, Rank size);

  // Queues a frame for any rank, this one included. Never waits for the receiver.
  virtual void transmit(Rank to, Buffer frame) = 0;
  // Takes the next frame, if one has arrived. Never overlaps with itself or with `transmit`.
  virtual bool fetch(Packet& frame) = 0;

  // What `doze` keeps for one waiter.
  struct Doze {
    std::uint64_t rounds = 0;  // Calls since the waiter last had something to do.
    bool background = false;   // The rank may be computing, and need the core.
    // The subclass's own, kept between calls.
    std::uint64_t arrivals = 0;
    double since = 0;
  };
  // Parks the calling thread for no more than `limit`, and less if a frame arrives or has arrived since the
  // last call. May overlap with any other call.
  virtual void doze(Doze& state, std::chrono::nanoseconds limit) = 0;

 private:
  friend class Channel;
  friend class Idler;
  friend class transport::Multiplexer;

  Rank rank_;
  Rank size_;
  bool finished_ = false;
  std::unique_ptr<transport::Multiplexer> multiplexer_;
  std::unique_ptr<transport::ProgressThread> progress_thread_;
};

// Packets between all the ranks, reliable and in order for each pair, and apart from those of
// every other channel. No call blocks. After a failure on any rank, sends and receives throw
// PeerError.
class Channel {
 public:
  // Every rank must open its channels in the same order. Opening sends nothing and waits for no
  // one: packets that arrive early are kept.
  explicit Channel(Transport& transport);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  Channel(Channel&&) = delete;
  Channel& operator=(Channel&&) = delete;
  // What was sent is still delivered. Control messages left unread are dropped; a batch left unread ends the
  // run.
  ~Channel();

  [[nodiscard]] Transport& transport() const { return *transport_; }
  [[nodiscard]] Rank rank() const { return transport_->rank(); }
  [[nodiscard]] Rank size() const { return transport_->size(); }

  // Sends a copy of a small control message.
  void send(Rank to, std::span<const std::byte> bytes);
  // Takes the next packet, if there is one.
  bool receive(Packet& packet);

  // Sends a batch of any size, which counts in `backlog()` until the receiver takes it.
  void send_batch(Rank to, Buffer batch);
  // Bytes of batches not known to be taken. It may overstate by `receipt_bytes` for each peer.
  [[nodiscard]] std::size_t backlog() const;
  // How many bytes of batches this rank takes from a peer before it tells that peer.
  void set_receipt_bytes(std::size_t bytes);
  // Ends the run if more than this arrives while the rank is waiting for something else. See `Idler`.
  void limit_unread_bytes(std::size_t bytes);
  // Says that the channel is being left unread on purpose, so that its senders slow down.
  void hold_back();

  // Has `serve` called soon after each arrival, even while the rank computes, until `stop_serving`. It
  // must take every packet, may run on any thread of the rank, and must not wait for other ranks. What it
  // throws ends the run. Needs `allows_threads()`.
  void serve_in_background(std::function<void()> serve);
  // Has it called once more within a few milliseconds, even if nothing arrives.
  void call_back();
  // Afterwards it is not running, and never will.
  void stop_serving() noexcept;

 private:
  Transport* transport_;
  transport::ChannelState* state_;
};

// Paces a loop that polls channels: it spins at first, then parks.
//
//     for (Idler idler(transport); !done;)
//       if (channel.receive(packet)) { handle(packet); idler.reset(); } else idler.pause();
class Idler {
 public:
  // The rank itself is waiting, or only a background thread of it.
  enum class Role : std::uint8_t { rank, background };

  explicit Idler(Transport& transport, Role role = Role::rank)
      : transport_(&transport), doze_{.background = role == Role::background} {}

  // Call after a poll that found nothing. Returns within `limit`, and soon after an arrival.
  //
  // A rank that waits here may be waiting for one that is stalled on flooding it through another
  // channel. So a long wait releases the senders of unread batches, up to `limit_unread_bytes`.
  void pause(std::chrono::nanoseconds limit = std::chrono::milliseconds(5));
  // Call after a poll that found something.
  void reset() { spun_ = doze_.rounds = 0; }

 private:
  Transport* transport_;
  std::uint64_t spun_ = 0;
  Transport::Doze doze_;
};

// Throws UsageError.
[[noreturn]] void throw_no_such_rank(Rank rank, Rank size);

// The message of the exception being handled, for `Transport::fail`.
std::string describe_current_exception();

// Returns once every rank has called it on this channel, which must carry nothing else.
void barrier(Channel& channel);

}  // namespace tacet
