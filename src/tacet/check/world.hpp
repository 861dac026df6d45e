#pragma once

// The pieces of a network's state. Each distinct piece is made once, by Space, and then known by a number.

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "tacet/check/model.hpp"
#include "tacet/check/process.hpp"

namespace tacet::check {

// A piece's number, and the same as the one to four bytes that stand for it in a state.
struct Serial {
  std::uint32_t number = 0;
  std::array<char, 4> code{};
  std::uint8_t code_size = 0;
};

// What a driver keeps beside a node's machine. Each family has its own struct for it.
using RoleBytes = std::array<char, 32>;

// One state of one node.
struct Local {
  Serial serial;
  NodeId node = 0;
  RoleBytes role{};
  std::uint64_t stamps = 0;  // Bit v: it holds a stamp of value v.
  wire::Bytes machine;
};

template <class Role>
RoleBytes bytes_of(const Role& role) {
  static_assert(std::has_unique_object_representations_v<Role>, "padding would make equal states differ");
  static_assert(sizeof role <= sizeof(RoleBytes));
  RoleBytes bytes{};
  std::memcpy(bytes.data(), &role, sizeof role);
  return bytes;
}

template <class Role>
Role role_of(const Local& local) {
  std::array<char, sizeof(Role)> bytes{};
  std::memcpy(bytes.data(), local.role.data(), bytes.size());
  return std::bit_cast<Role>(bytes);
}

// A message on a link.
struct Envelope {
  Serial serial;
  NodeId from = 0;
  NodeId to = 0;
  // Envelopes of one queue arrive in order. A FIFO link is one queue; otherwise only equal envelopes share
  // one.
  std::uint32_t queue = 0;
  Duty duty = no_duty;
  std::uint32_t mark = 0;  // The family's own record about it, which the machines never see.
  bool basic = false;      // It belongs to the computation, and its body is only the detector's tag.
  std::uint64_t stamps = 0;
  std::uint64_t event = 0;  // The bit for its kind.
  const Codec* codec = nullptr;
  wire::Bytes body;
};

// What a node does in one state on one input. The real machine is run once to find out.
struct Transition {
  const Local* next = nullptr;
  std::vector<const Envelope*> sends;
  std::uint64_t events = 0;
  Finding fault;
  std::uint32_t facts = 0;  // These two are the family's own.
  std::uint64_t figure = 0;

  const Local* previous = nullptr;
  const Envelope* consumed = nullptr;
  bool rationed = false;  // The bounds let it happen only so many times in a run.
  std::vector<std::string> outcomes;
  bool ignores = false;  // It takes a control message, and nothing comes of it.
};

// A state of the whole network.
struct World {
  std::uint32_t counters = 0;  // The family's own.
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

  void apply(const Transition& transition) {
    nodes[transition.next->node] = transition.next;
    if (transition.consumed != nullptr) {
      auto place = flight.begin();
      while (*place != transition.consumed) ++place;
      flight.erase(place);
    }
    for (const Envelope* envelope : transition.sends) send(envelope);
  }
};

}  // namespace tacet::check
