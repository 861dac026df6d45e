#pragma once

// The pieces of a network's state. Each distinct piece is made once, by Space, and then known by a number.

#include <any>
#include <array>
#include <bit>
#include <cstring>
#include <memory>

#include "tacet/check/links.hpp"
#include "tacet/check/model.hpp"
#include "tacet/machine/detail/any_problem.hpp"

namespace tacet::check {

inline constexpr NodeId most_nodes = Links::most_nodes;

// Bit n stands for node n.
using NodeMask = std::uint64_t;
constexpr NodeMask bit(NodeId node) { return NodeMask{1} << node; }
std::vector<NodeId> members(NodeMask mask);

// A piece's number, and the same as the one to four bytes that stand for it in a state.
struct Serial {
  std::uint32_t number = 0;
  std::array<char, 4> code{};
  std::uint8_t code_size = 0;

  char* write(char* at) const {
    const std::uint8_t size = code_size;
    std::memcpy(at, code.data(), code.size());
    return at + size;
  }
};

// What a problem keeps beside the machines, as a plain struct of its own. It is all zero at first.
template <std::size_t room>
struct PlainValue {
  std::array<std::byte, room> bytes{};

  template <class T>
  T as() const {
    std::array<std::byte, sizeof(T)> part{};
    std::memcpy(part.data(), bytes.data(), part.size());
    return std::bit_cast<T>(part);
  }
  template <class T>
  void set(const T& value) {
    static_assert(std::has_unique_object_representations_v<T>, "padding would make equal states differ");
    static_assert(sizeof value <= room);
    std::memcpy(bytes.data(), &value, sizeof value);
  }
};
using Record = PlainValue<32>;

enum class Life : std::uint8_t { up, unstarted, down, dead };

// All of a node but its machine.
struct Surroundings {
  Record record;
  // The neighbours that it has been told of.
  NodeMask links = 0;
  // Bit i: timer i is set.
  std::uint16_t timers = 0;
  Life life = Life::up;
  std::optional<wire::Bytes> disk;
  // On its way to the disk, oldest first, for a machine with on_stored().
  std::vector<wire::Bytes> writing;
};

// What Rules::summarize() works out from a node's machine, once for each of its states.
struct Summary {
  virtual ~Summary() = default;
};

// One state of one node.
struct Local : Surroundings {
  Serial serial;
  NodeId node = 0;
  std::uint64_t stamps = 0;  // Bit v: it holds a stamp of value v.
  wire::Bytes machine;
  std::unique_ptr<const Summary> summary;
};

// A message on a link.
struct Envelope {
  Serial serial;
  NodeId from = 0;
  NodeId to = 0;
  // Envelopes of one queue arrive in order. A FIFO link is one queue; otherwise only equal envelopes share
  // one.
  std::uint32_t queue = 0;
  FairnessClass fairness = no_fairness;
  // On a basic message, the problem's own. On another, whose timer waits for it, where delays are bounded.
  std::uint32_t mark = 0;
  // It belongs to the computation, and arrives as an input.
  bool basic = false;
  std::uint64_t stamps = 0;
  std::uint64_t event = 0;  // The bit for its kind.
  // Set if the problem sent it, and not the machine: then `body` is only the machine's tag.
  const Codec* tag = nullptr;
  wire::Bytes body;
  std::string text;
};

// What belongs to no node.
struct Globals {
  PlainValue<48> record;
  // The side of a partition that does not hold node 0.
  NodeMask apart = 0;
  // The links that are down, by pair_bit().
  std::uint64_t cut = 0;
  // Below 64. Machines with Needs::clock read it.
  std::uint16_t time = 0;
  // The faults so far, in the order of fault_settings.
  std::array<std::uint8_t, fault_settings.size()> spent{};

  // Links can be cut among this many nodes.
  static constexpr NodeId most_cut_nodes = 11;
  static constexpr std::uint64_t pair_bit(NodeId a, NodeId b) {
    return std::uint64_t{1} << ((std::max(a, b) * (std::max(a, b) - 1) / 2) + std::min(a, b));
  }
  bool is_cut(NodeId a, NodeId b) const { return cut != 0 && a != b && (cut & pair_bit(a, b)) != 0; }
};

struct Ledger : Globals {
  Serial serial;
};

// What a node does in one state on one event. The real machine is run once to find out.
struct Transition {
  const Local* next = nullptr;
  const Envelope* consumed = nullptr;
  std::vector<const Envelope*> sends;
  std::uint64_t events = 0;
  // The problem's own, for Rules::judge().
  std::any report;
  Finding fault;
  bool ignores = false;   // It takes a control message, and nothing comes of it.
  bool rationed = false;  // The bounds let it happen only so many times in a run.
  const Local* previous = nullptr;
  std::vector<std::string> outcomes;
};

// A state of the whole network.
struct State {
  const Ledger* ledger = nullptr;
  std::vector<const Local*> nodes;
  std::vector<const Envelope*> flight;  // By queue, and oldest first within one.

  bool heads_queue(std::size_t index) const {
    return index == 0 || flight[index - 1]->queue != flight[index]->queue;
  }

  void send(const Envelope* envelope) {
    flight.push_back(envelope);
    auto place = flight.end() - 1;
    for (; place != flight.begin() && place[-1]->queue > envelope->queue; --place) *place = place[-1];
    *place = envelope;
  }

  // As the bytes that Space::unpack() reads.
  std::size_t most_bytes() const { return (1 + nodes.size() + flight.size()) * sizeof Serial::code; }
  char* pack(char* at) const {
    at = ledger->serial.write(at);
    for (const Local* local : nodes) at = local->serial.write(at);
    for (const Envelope* envelope : flight) at = envelope->serial.write(at);
    return at;
  }

  // Removes the oldest copy.
  void take(const Envelope* envelope) {
    auto place = flight.begin();
    while (*place != envelope) ++place;
    flight.erase(place);
  }
};

}  // namespace tacet::check
