#pragma once

// Real processes on loopback, and a page of memory in which they leave their evidence.

#include <gmock/gmock.h>
#include <sys/types.h>

#include <array>
#include <atomic>

#include "tacet/runtime/peer.hpp"

namespace tacet::test {

constexpr NodeId most_peers = 8;

// What one process has seen.
struct Record {
  enum class End : std::uint8_t { none, returned, partitioned, peer_error, other_error };

  std::atomic<int> port;
  std::atomic<bool> started;
  std::atomic<End> end;
  std::array<char, 400> error;
  NodeId reached;
  std::uint32_t missing;  // A bit for each.

  // Set by verdict().
  std::atomic<bool> verdict;
  std::int64_t work_left_at_verdict;
  NodeId leader;
  std::size_t tree_size;
  std::array<NodeId, most_peers> parents;
  termination::WaveView wave;

  // For each test's own use.
  std::array<std::atomic<std::int64_t>, 8> counts;
};

struct Shared {
  std::array<Record, most_peers> peers;
  // Raised before work is made, and lowered once it is done.
  std::atomic<std::int64_t> work_left;
  // How far the test has come.
  std::atomic<int> stage;
  std::atomic<int> relay_port;
  std::array<std::atomic<std::int64_t>, 64> totals;
  std::array<std::atomic<std::int64_t>, 64> completed;
};

// Throws if it takes half a minute.
void await(const std::function<bool()>& condition);

class Processes : public testing::Test {
 protected:
  using Links = std::vector<std::pair<NodeId, NodeId>>;
  using Main = std::function<void(PeerOptions)>;

  Processes();
  ~Processes() override;

  static Links ring(NodeId size);
  std::string address_of(NodeId id) const;

  // Runs `main` in a new process. Its options are `common`, with its id and its links or whom it joins by.
  void found(NodeId id, const Links& links, const Main& main);
  void found_all(const Links& links, const Main& main);
  void join(NodeId id, NodeId by, const Main& main);
  // A process that passes one connection on to `id`, from shared.relay_port. Its number for signal() is
  // `relay`.
  void start_relay(NodeId id);
  static constexpr NodeId relay = most_peers;

  void signal(NodeId id, int number);
  // Waits for all but the relay to end.
  void finish();

  // In a peer's process: waits for the verdict, and records it.
  void verdict(Peer& peer);
  // All of these had the verdict, with no work left, and the same tree, which spans them by some of `links`.
  void expect_verdicts(const std::vector<NodeId>& ids, const Links& links);

  Shared& shared;
  PeerOptions common;

 private:
  void spawn(NodeId id, const std::function<void()>& body);
  void run_peer(NodeId id, const std::function<void(PeerOptions&)>& place, const Main& main);

  std::map<NodeId, pid_t> running_;
};

}  // namespace tacet::test
