#pragma once

// Runs one node of any protocol in a real program. It knows no transport, and has no thread or lock.

#include <chrono>
#include <functional>

#include "tacet/machine/detail/catalogue.hpp"
#include "tacet/runtime/timers.hpp"

namespace tacet::runtime {

using Seconds = std::chrono::duration<double>;

class Driver {
 public:
  // The machine's Site shows as much of this as its algorithm needs.
  struct Place {
    NodeId self = 0;
    NodeId size = 0;
    std::vector<NodeId> neighbours{};
    std::vector<NodeId> quorum{};
    Ticks delay_bound = 0;

    // It points into this. Its clock is left at 0.
    Site site_for(const Needs& needs) const;
  };

  struct Clock {
    // It must not go back.
    std::function<Seconds()> now;
    Seconds tick = std::chrono::milliseconds(1);
  };

  // What a step does goes to these, in this order. Only `send` is required.
  struct Sinks {
    // Returns once the bytes are safe.
    std::function<void(std::span<const std::byte> state)> store{};
    // The only messages to the node itself that come here are Basic ones.
    std::function<void(NodeId to, std::span<const std::byte> message)> send{};
    // It must not call for another step.
    std::function<void(const Event& event, const AnyOut& out)> stepped{};
  };

  // Takes no step.
  Driver(const AnyAlgorithm& algorithm, Place place, Clock clock, Sinks sinks);
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;

  // The first step: of a new node, or of one that has crashed.
  void start() { step({.kind = Event::Kind::start}); }
  void restart(std::optional<wire::Bytes> stored);

  // `input` is the machine's InputOf.
  template <class... Kinds>
  void give(const std::variant<Kinds...>& input) {
    step(Event::given(input));
  }
  // Throws PeerError for bytes that are not a message.
  void deliver(NodeId from, std::span<const std::byte> message) { step(Event::message(from, message)); }
  // Any event. One about a link first changes the neighbours, and is dropped if it changes nothing.
  void step(const Event& event);

  // When the first timer is due, by the clock. Empty if none is set. `among` has a bit for each that counts.
  std::optional<Seconds> next_timer(std::uint32_t among = ~0U) const;
  // The first timer, if its time has come. Fire it with step(Event::timeout(id)).
  std::optional<TimerId> due_timer(std::uint32_t among = ~0U) const;

  const AnyMachine& machine() const { return machine_; }
  const Site& site() const { return site_; }
  const std::vector<NodeId>& neighbours() const { return place_.neighbours; }
  const std::optional<wire::Bytes>& stored() const { return stored_; }
  std::uint64_t messages_sent() const { return messages_sent_; }

 private:
  const Site& update_site();
  bool change_link(NodeId peer, bool up);
  void apply(const Event& event);

  Needs needs_;
  Place place_;
  Clock clock_;
  Sinks sinks_;
  Site site_;
  AnyMachine machine_;
  AnyOut out_;
  Timers<Seconds> timers_;
  std::optional<wire::Bytes> stored_;
  std::uint64_t messages_sent_ = 0;
};

}  // namespace tacet::runtime
