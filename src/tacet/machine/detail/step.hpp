#pragma once

// The one place where a driver's event becomes a call on a machine.

#include <array>
#include <cstddef>
#include <span>
#include <type_traits>

#include "tacet/base/detail/wire.hpp"
#include "tacet/machine/detail/any_ref.hpp"
#include "tacet/machine/machine.hpp"

namespace tacet {

// The name of each kind of message or input, by its index in the variant.
template <class Message>
inline constexpr std::array<std::string_view, 0> kinds_of{};
template <class... Kinds>
inline constexpr std::array<std::string_view, sizeof...(Kinds)> kinds_of<std::variant<Kinds...>>{
    Kinds::kind...};

template <class... Kinds>
std::string_view kind_of(const std::variant<Kinds...>& message) {
  return kinds_of<std::variant<Kinds...>>[message.index()];
}

// A kind of message with `static constexpr bool basic = true` belongs to the computation around a protocol.
// It has no handler: Problem::receive says which input its arrival becomes.
template <class Kind>
concept Basic = Kind::basic;

// A problem that many machines solve, such as mutual exclusion, names its own handlers and outputs in a
// contract, to which its Out points with `using Contract`. This is the contract of any other machine.
template <class M>
struct OwnContract {
  struct NoInput {
    static constexpr std::string_view kind = "nothing";
  };
  template <class Other>
  static auto input_of() {
    if constexpr (requires { typename Other::Input; }) {
      return std::type_identity<typename Other::Input>();
    } else {
      return std::type_identity<std::variant<NoInput>>();
    }
  }

  // The problem's name in the catalogue.
  static constexpr std::string_view name{};
  using Input = typename decltype(input_of<M>())::type;
  // A base of Out, through which a step tells the problem what it did. any() says whether it did.
  struct Outputs {};
  // What the problem may ask a machine between steps.
  struct Status {};
  // What the problem knows of the type M.
  struct Traits {};

  template <class Kind>
  static void give(M& machine, const Site& site, const Kind& input, typename M::Out& out) {
    if constexpr (!std::is_same_v<Kind, NoInput>) machine.on(site, input, out);
  }
  static Status status(const M& /*machine*/, const Site& /*site*/) { return {}; }
  template <class>
  static constexpr Traits traits{};
};

template <class M>
struct ContractFor {
  using Type = OwnContract<M>;
};
template <class M>
  requires requires { typename M::Out::Contract; }
struct ContractFor<M> {
  using Type = typename M::Out::Contract;
};
template <class M>
using ContractOf = typename ContractFor<M>::Type;
template <class M>
using InputOf = typename ContractOf<M>::Input;

// What happens to a node.
struct Event {
  enum class Kind : std::uint8_t { start, message, input, timer, restart, stored, link_up, link_down, loss };

  Kind kind = Kind::start;
  // A message's sender, a link's other end, or the receiver of a message that was lost.
  NodeId peer = no_node;
  TimerId timer = 0;
  // An encoded message or, for a restart, what was stored.
  std::optional<std::span<const std::byte>> bytes{};
  // Refers to an InputOf<M>.
  AnyRef input{};

  static Event message(NodeId from, std::span<const std::byte> body) {
    return {.kind = Kind::message, .peer = from, .bytes = body};
  }
  // The input must outlive the event.
  template <class... Kinds>
  static Event given(const std::variant<Kinds...>& input) {
    return {.kind = Kind::input, .input = AnyRef::to(input)};
  }
  static Event timeout(TimerId id) { return {.kind = Kind::timer, .timer = id}; }
};

// Which of the optional handlers a machine has.
struct Handlers {
  bool start = false;
  bool restart = false;
  bool stored = false;
  bool links = false;
  bool loss = false;
};

template <class M>
inline constexpr Handlers handlers_of{
    .start = requires(M & m, Site site, typename M::Out out){m.on_start(site, out);
}  // namespace tacet
, .restart = requires(M& m, const Site& site, typename M::Out out) { m.on_restart(site, out.stored, out); },
    .stored = requires(M& m, const Site& site, typename M::Out out) { m.on_stored(site, out); },
    .links = requires(M& m, const Site& site, typename M::Out out) { m.link_down(site, NodeId{}, out); },
    .loss = requires(M& m, const Site& site, typename M::Out out) { m.control_lost(site, NodeId{}, out); }
}
;

// Hands a message to the machine's handler for its kind.
template <class M>
void deliver(M& machine, const Site& site, NodeId from, const typename M::Message& message,
             typename M::Out& out) {
  std::visit(
      [&]<class Kind>(const Kind& held) {
        if constexpr (Basic<Kind>) {
          throw_broken_invariant("a basic message arrives as an input");
        } else {
          machine.on(site, from, held, out);
        }
      },
      message);
}

template <class M>
void fire_timer(M& machine, const Site& site, TimerId id, typename M::Out& out) {
  if constexpr (requires { machine.on_timer(site, id, out); }) {
    machine.on_timer(site, id, out);
  } else if constexpr (requires { machine.on_timer(site, out); }) {
    machine.on_timer(site, out);
  } else {
    throw_broken_invariant("a machine that sets a timer has on_timer(site, out)");
  }
}

// A machine without on_restart() begins again as it first did.
template <class M>
void restart(M& machine, const Site& site, const Event& event, typename M::Out& out) {
  if constexpr (handlers_of<M>.restart) {
    std::optional<typename M::Out::Stored> stored;
    if (event.bytes) stored = wire::from_bytes<typename M::Out::Stored>(*event.bytes);
    machine.on_restart(site, stored, out);
  } else if constexpr (handlers_of<M>.start) {
    machine.on_start(site, out);
  }
}

// Calls the one handler for the event, if the machine has it.
template <class M>
void handle(M& machine, const Site& site, const Event& event, typename M::Out& out) {
  constexpr Handlers has = handlers_of<M>;
  switch (event.kind) {
    case Event::Kind::message:
      return deliver(machine, site, event.peer, wire::from_bytes<typename M::Message>(*event.bytes), out);
    case Event::Kind::input:
      return std::visit([&](const auto& input) { ContractOf<M>::give(machine, site, input, out); },
                        event.input.as<InputOf<M>>());
    case Event::Kind::timer:
      return fire_timer(machine, site, event.timer, out);
    case Event::Kind::restart:
      return restart(machine, site, event, out);
    case Event::Kind::start:
      if constexpr (has.start) machine.on_start(site, out);
      return;
    case Event::Kind::stored:
      if constexpr (has.stored) machine.on_stored(site, out);
      return;
    case Event::Kind::link_up:
      if constexpr (has.links) machine.link_up(site, event.peer, out);
      return;
    case Event::Kind::link_down:
      if constexpr (has.links) machine.link_down(site, event.peer, out);
      return;
    case Event::Kind::loss:
      if constexpr (has.loss) machine.control_lost(site, event.peer, out);
      return;
  }
}

// Whether a send is one that deliver_own() takes care of.
template <class... Kinds>
bool takes_effect_at_once(const Site& site, NodeId to, const std::variant<Kinds...>& message) {
  return to == site.self && !std::array{Basic<Kinds>...}[message.index()];
}

// Delivers the node's messages to itself, and those that they lead to. They stay in `out.sends`, for a driver
// to count or show, and never to send.
template <class M>
void deliver_own(M& machine, const Site& site, typename M::Out& out) {
  constexpr std::size_t most = 10'000;
  std::size_t delivered = 0;
  for (std::size_t i = 0; i < out.sends.size(); ++i) {
    if (!takes_effect_at_once(site, out.sends[i].to, out.sends[i].message)) continue;
    ensure(++delivered < most, "a node stops sending to itself");
    deliver(machine, site, site.self, typename M::Message(out.sends[i].message), out);
  }
}

}  // namespace tacet
