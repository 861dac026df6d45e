#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "tacet/base/error.hpp"
#include "tacet/protocol/types.hpp"

namespace tacet {

// What one step of a state machine asks its driver to do. The driver reads it, acts, and calls clear().
// `Message` is a std::variant of structs, each with a lower-case `static constexpr std::string_view kind`.
template <class Message>
struct Effects {
  struct Outgoing {
    template <class Kind>
    Outgoing(NodeId peer, Kind&& kind) : to(peer), message(std::forward<Kind>(kind)) {}
    NodeId to;
    Message message;
  };

  std::vector<Outgoing> sends;
  std::vector<std::string_view> notes;
  std::optional<Ticks> timer;
  bool timer_cancelled = false;

  // The message is built where it will stay. Copying a variant that has just been written stalls the
  // processor.
  template <class Kind = Message>
  void send(NodeId to, Kind&& message) {
    sends.emplace_back(to, std::forward<Kind>(message));
  }

  // Says that something of interest happened, such as "collision". It must be a string literal.
  void note(std::string_view what) { notes.push_back(what); }

  // A node has one timer. Setting it again replaces it.
  void set_timer(Ticks after) {
    timer = after;
    timer_cancelled = false;
  }
  void cancel_timer() {
    timer.reset();
    timer_cancelled = true;
  }

  // Takes over what a machine inside this one did to its timer.
  template <class Inner>
  void relay_timer(const Effects<Inner>& inner) {
    if (inner.timer) set_timer(*inner.timer);
    if (inner.timer_cancelled) cancel_timer();
  }

  void clear() {
    sends.clear();
    notes.clear();
    timer.reset();
    timer_cancelled = false;
  }
};

// The name of each kind of message, by its index in the variant.
template <class Message>
inline constexpr std::array<std::string_view, 0> kinds_of{};
template <class... Messages>
inline constexpr std::array<std::string_view, sizeof...(Messages)> kinds_of<std::variant<Messages...>>{
    Messages::kind...};

template <class... Messages>
std::string_view kind_of(const std::variant<Messages...>& message) {
  return kinds_of<std::variant<Messages...>>[message.index()];
}

// Hands a message to the machine's handler for its kind.
template <class Machine>
void deliver(Machine& machine, const auto& site, NodeId from, const typename Machine::Message& message,
             typename Machine::Out& out) {
  std::visit([&](const auto& held) { machine.on(site, from, held, out); }, message);
}

// Tells the machine that its timer is due. Only one that sets it needs the handler.
template <class Machine>
void fire_timer(Machine& machine, const auto& site, typename Machine::Out& out) {
  if constexpr (requires { machine.on_timer(site, out); }) {
    machine.on_timer(site, out);
  } else {
    throw_broken_invariant("a machine that sets a timer has on_timer(site, out)");
  }
}

}  // namespace tacet
