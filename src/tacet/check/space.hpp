#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "tacet/check/memo.hpp"
#include "tacet/check/world.hpp"

namespace tacet::check {

// A step that is no fault, but that takes the run beyond what can be searched. The verdict is `incomplete`.
struct Unsearchable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The states of a network of real machines. Millions of global states are made of a few thousand local
// ones, so Space numbers each local state and each message, and remembers what each machine did. The search
// then handles a few small numbers, and the machines themselves run rarely, one at a time.
class Space {
 public:
  struct Options {
    bool fifo = false;
    // If not 0, stamps are renumbered after each move, in order, and no further apart than this.
    std::uint32_t stamp_gap = 0;
  };

  // Duties below this are free for the family.
  static constexpr Duty first_delivery_duty = 1U << 16U;
  static constexpr NodeId most_nodes = 64;

  Space(std::vector<Process*> processes, Options options);

  // These three may be called only while the model is being made, or by `work_out` below.
  const Local* intern(NodeId node, const RoleBytes& role);  // With the node's process as it is now.
  const Envelope* intern(Envelope envelope);
  std::uint64_t event(std::string_view name);

  // `input` tells apart all that the node can be given in that state. The first time, work_out(transition)
  // is called with the node's process loaded. If the machine throws, the transition is a violation.
  template <class WorkOut>
  const Transition& transition(const Local& local, std::uint64_t input, WorkOut work_out) {
    const std::uint64_t key = key_of(local.serial, (input * most_nodes) + local.node);
    const Transition* known = transition_memo_.find(key);
    return known != nullptr ? *known : learn(local, key, work_out);
  }

  // Calls `look` with the node's process in that state.
  void inspect(const Local& local, const std::function<void()>& look);

  void unpack(std::string_view state, World& world) const;
  // Renumbers `world` first, if asked to. The result lies in `buffer`.
  std::string_view pack(World& world, std::string& buffer);

  // A local state that became another when the stamp values in `dropped` were closed up.
  struct Renumbering {
    const Local* previous;
    const Local* next;
    std::uint64_t dropped;
  };
  const Envelope* renumbered(const Envelope& envelope, std::uint64_t dropped);

  // All that the nodes have been seen to do. No search may be running.
  const std::deque<Transition>& transitions() const { return transitions_; }
  const std::vector<Renumbering>& renumberings() const { return renumberings_; }

  std::vector<std::string> events();
  bool has_ignored() const { return has_ignored_; }
  std::size_t memory() const { return memory_; }

  static std::string text_of(const Envelope& envelope);

 private:
  static constexpr unsigned input_bits = 40;
  static std::uint64_t key_of(const Serial& serial, std::uint64_t input) {
    return (std::uint64_t{serial.number} << input_bits) | input;
  }

  template <class Piece>
  struct Pieces {
    std::unordered_map<std::string, Piece> by_content;
    Directory<Piece> by_number;
    Memo<Piece> renumbered;
  };

  template <class Piece>
  Piece& admit(Pieces<Piece>& pieces, std::string content, Piece piece);
  const Transition& learn(const Local& local, std::uint64_t key,
                          const std::function<void(Transition&)>& work_out);
  StampVisitor collect_stamps(std::uint64_t& stamps) const;
  void renumber(World& world);
  template <class Piece>
  const Piece* renumbered(Pieces<Piece>& pieces, const Piece* piece, std::uint64_t dropped);
  const Local* restamp(const Local& local, const StampVisitor& visit);
  const Envelope* restamp(Envelope envelope, const StampVisitor& visit);

  std::vector<Process*> processes_;
  Options options_;
  std::atomic<std::size_t> memory_ = 0;
  std::atomic<bool> has_ignored_ = false;

  std::mutex mutex_;                  // Held to run a machine, and to add to anything below.
  std::deque<Pieces<Local>> locals_;  // For each node, so that the numbers stay small.
  Pieces<Envelope> envelopes_;
  std::deque<Transition> transitions_;
  Memo<Transition> transition_memo_;
  std::vector<Renumbering> renumberings_;
  std::vector<std::string> events_;
  std::unordered_map<std::string, Duty> duties_;
};

}  // namespace tacet::check
