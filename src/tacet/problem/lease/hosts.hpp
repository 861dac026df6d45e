#pragma once

// The hosts of the leased lock's model: each is the real machine, a disk and one client.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "tacet/base/detail/wire.hpp"
#include "tacet/base/fields.hpp"
#include "tacet/check/memo.hpp"
#include "tacet/model/trace.hpp"
#include "tacet/protocol/lease/leased_majority.hpp"

namespace tacet::check {

// The model's unit of time is one tick. A vote counts only within the tick of its request, and a holder
// renews at every tick.
inline constexpr lease::Span lease_ticks = 2;

struct LeaseCluster {
  std::uint32_t members = 3;
  // The first `requesters` hosts each ask `entries` times. The last `shared` of those ask for a shared lock.
  std::uint32_t requesters = 3;
  std::uint32_t entries = 1;
  std::uint32_t shared = 0;
  bool attempts = false;
  // Whether the members start with empty disks.
  bool fresh = false;
  // Whether the first member's counter starts well ahead of the others', as a crash leaves it.
  bool uneven = false;
  // Whether a write takes a move of its own, so that a crash can lose it.
  bool slow_disks = false;
  const lease::Guards* guards = nullptr;
};

struct LeaseHost {
  enum class Client : std::uint8_t { idle, waiting, holding };

  lease::Peer self = 0;
  std::uint32_t restarts = 0;
  // The encoded machine. Empty while the agent is down.
  wire::Bytes agent;
  lease::Phase phase = lease::Phase::stopped;
  lease::Stored disk;
  std::optional<lease::Stored> writing;
  Client client = Client::idle;
  std::uint32_t entries_left = 0;
  // The client outlives its agent, and brings this to the next.
  lease::Ticket ticket;
  TACET_FIELDS(self, restarts, agent, phase, disk, writing, client, entries_left, ticket);

  bool up() const { return !agent.empty(); }
};

struct LeaseInput {
  enum class Kind : std::uint8_t {
    acquire,
    release,
    receive,
    link_up,
    link_down,
    write,
    tick,
    crash,
    stop,
    wipe,
    start,
  };

  Kind kind = Kind::tick;
  lease::Peer peer = 0;
  std::uint32_t message = 0;
};

// Millions of global states are made of far fewer local ones, so this numbers hosts and messages, and runs
// the machine only once for each state, input and time. Many threads may use it at once.
class LeaseHosts {
 public:
  struct Sent {
    lease::Peer to;
    std::uint32_t message;
  };
  struct Transition {
    std::uint32_t host = 0;
    std::vector<Sent> sends;
    std::vector<lease::Notice> events;
  };

  explicit LeaseHosts(const LeaseCluster& cluster) : cluster_(cluster) {}

  // A host whose agent has yet to start.
  std::uint32_t initial(lease::Peer self);
  const Transition& step(std::uint32_t host, LeaseInput input, lease::Time now);

  const LeaseHost& host(std::uint32_t number) const { return *hosts_.by_number[number]; }
  const lease::Message& message(std::uint32_t number) const { return *messages_.by_number[number]; }
  model::Trace::View view(std::uint32_t number) const;
  std::size_t memory() const { return memory_; }

 private:
  template <class T>
  struct Numbered {
    std::unordered_map<std::string, std::uint32_t> numbers;
    std::deque<T> values;
    Directory<T> by_number;
  };

  template <class T>
  std::uint32_t number_of(Numbered<T>& table, T value);
  lease::Config config_of(const LeaseHost& host) const;
  lease::LeasedMajority load(const LeaseHost& host) const;
  void run_agent(LeaseHost& host, LeaseInput input, lease::Time now, lease::Out& out) const;

  LeaseCluster cluster_;
  std::mutex mutex_;  // Held to add to anything below.
  Numbered<LeaseHost> hosts_;
  Numbered<lease::Message> messages_;
  std::deque<Transition> transitions_;
  Memo<Transition> memo_;
  std::atomic<std::size_t> memory_ = 0;
};

}  // namespace tacet::check
