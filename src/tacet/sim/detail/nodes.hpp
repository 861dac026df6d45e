#pragma once

// The only part of the simulator that is compiled for each machine.

#include <atomic>
#include <new>

#include "tacet/machine/detail/erased.hpp"
#include "tacet/sim/detail/core.hpp"
#include "tacet/sim/detail/slots.hpp"

namespace tacet::sim {

// Carries messages in events: in the payload if they are plain and fit, and otherwise by an index.
template <class T>
class Cargo {
 public:
  void load(T&& value, Pending& event) {
    if constexpr (fits) {
      event.write(value);
    } else {
      event.write(held_.put(std::move(value)));
    }
  }
  const T& peek(const Pending& event) const {
    if constexpr (fits) {
      return *std::launder(reinterpret_cast<const T*>(event.payload.data()));
    } else {
      return held_[event.read<std::uint32_t>()];
    }
  }
  // It is valid until the next load().
  const T& unload(const Pending& event) {
    if constexpr (!fits) held_.take(event.read<std::uint32_t>());
    return peek(event);
  }

 private:
  static constexpr bool fits =
      std::is_trivially_copyable_v<T> && sizeof(T) <= Pending::payload_size && alignof(T) <= alignof(Pending);

  Slots<T> held_;
};

// How NodesOf drives a machine of a known type. nodes.cpp says the same of an AnyMachine.
template <class M>
struct Driven {
  using Message = typename M::Message;
  using Out = typename M::Out;
  using Contract = ContractOf<M>;
  using Status = typename Contract::Status;
  static constexpr bool has_outputs = std::is_base_of_v<typename Contract::Outputs, Out>;

  [[gnu::cold]] static void step(M& machine, const Site& site, const Event& event, Out& out) {
    handle(machine, site, event, out);
  }
  [[gnu::always_inline]] static void receive(M& machine, const Site& site, NodeId from,
                                             const Message& message, Out& out) {
    deliver(machine, site, from, message, out);
  }
  // Calls `each` with a function that gives a machine this input.
  [[gnu::always_inline]] static void with_input(AnyRef input, const auto& each) {
    std::visit(
        [&](const auto& held) {
          each([&](M& machine, const Site& site, Out& out) { Contract::give(machine, site, held, out); });
        },
        input.as<InputOf<M>>());
  }
  static bool basic(const M& /*machine*/, std::size_t kind) { return detail::basic_of<Message>[kind]; }
  static std::size_t kind(const Message& message) { return message.index(); }
  [[gnu::cold]] static wire::Bytes encode(const auto& value) { return wire::to_bytes(value); }
  [[gnu::cold]] static std::string text(const M& machine, const Message& message) {
    if constexpr (requires { machine.describe(message); }) {
      return machine.describe(message);
    } else {
      return describe(message);
    }
  }
  [[gnu::always_inline]] static bool speaks(const Out& out) {
    if constexpr (has_outputs) return out.any();
    return false;
  }
  static AnyRef outputs(const Out& out) {
    if constexpr (has_outputs) return AnyRef::to<typename Contract::Outputs>(out);
    return {};
  }
  static AnyRef value(const M& machine) { return AnyRef::to(machine); }
  static AnyRef status(const M& machine, const Site& site, Status& kept) {
    return AnyRef::to(kept = Contract::status(machine, site));
  }
  [[gnu::cold]] static Variables variables(const M& machine) { return variables_of(machine); }
};

template <class M>
class NodesOf final : public Nodes {
 public:
  using Make = std::function<M(const Site&)>;

  NodesOf(Make make, Core& core) : make_(std::move(make)), core_(core) {
    if constexpr (erased) out_.own = core.own_messages_;
  }

  void make(NodeId first, NodeId last) override {
    graph::reserve_large(machines_, last);
    for (NodeId node = first; node < last; ++node) {
      const Made made{make_, act(node, Event::Kind::start, Core::Acting::constructor)};
      if (node == machines_.size()) {
        machines_.emplace_back(made);
      } else {
        M fresh = made;
        std::destroy_at(&machines_[node]);
        std::construct_at(&machines_[node], std::move(fresh));
      }
    }
  }

  void step(NodeId node, const Event& event) override {
    As::step(machines_[node], act(node, event.kind), event, out_);
    carry_out(node);
  }

  void give(NodeId node, AnyRef input, bool always_hear) override {
    const Site& site = act(node, Event::Kind::input);
    As::with_input(input, [&](const auto& give) { give(machines_[node], site, out_); });
    if (!out_.sends.empty()) send_all(node);
    if (always_hear || has_effects()) react(node);
  }

  void give_to_unwatched(AnyRef input) override {
    As::with_input(input, [&](const auto& give) {
      for (NodeId node = 0; node < machines_.size(); ++node) {
        if (core_.marks_[node] != 0) continue;
        give(machines_[node], act(node, Event::Kind::input), out_);
        if (!out_.sends.empty() || has_effects()) carry_out(node);
      }
    });
  }

  void deliver(const Pending& message) override {
    const NodeId node = message.to;
    hand_over(message);
    carry_out(node);
  }

  const Pending* deliver_while_routine() override {
    constexpr std::size_t cache_bytes = 1'000'000;
    const bool large = machines_.size() * sizeof(M) > cache_bytes;
    while (const Pending* event = core_.next()) {
      if (const Pending* later = large ? core_.fetch_ahead() : nullptr) {
        const auto* machine = reinterpret_cast<const char*>(&machines_[later->to]);
        __builtin_prefetch(machine);
        __builtin_prefetch(machine + sizeof(M) - 1);
      }
      const NodeId node = event->to;
      if (event->kind != Pending::Kind::message || core_.marks_[node] != 0) return event;
      hand_over(*event);
      send_all_inline(node);
      if (has_effects()) react(node);
    }
    return nullptr;
  }

  void duplicate(Pending& copy) override { cargo_.load(Message(cargo_.peek(copy)), copy); }
  void discard(const Pending& message) override { cargo_.unload(message); }
  wire::Bytes encode(const Pending& message) const override { return As::encode(cargo_.peek(message)); }

  AnyRef machine(NodeId node) const override { return As::value(machines_[node]); }
  AnyRef status(NodeId node) override { return As::status(machines_[node], core_.site(node), status_); }
  Variables variables(NodeId node) const override { return As::variables(machines_[node]); }

 private:
  using As = Driven<M>;
  using Message = typename As::Message;
  // An AnyMachine delivers its own messages to itself.
  static constexpr bool erased = std::is_same_v<M, AnyMachine>;

  // Lets make() build a machine in its final place.
  struct Made {
    const Make& make;
    const Site& site;
    operator M() const { return make(site); }
  };

  [[gnu::always_inline]] const Site& act(NodeId node, Event::Kind kind, std::uint8_t label = 0) {
    core_.acting_ = {node, kind, label};
    std::atomic_signal_fence(std::memory_order_release);
    return core_.site(node);
  }

  [[gnu::always_inline]] void hand_over(const Pending& message) {
    const NodeId node = message.to;
    As::receive(machines_[node], act(node, Event::Kind::message, message.label), message.from,
                cargo_.unload(message), out_);
  }

  [[gnu::noinline]] void carry_out(NodeId node) {
    send_all_inline(node);
    if (has_effects()) react(node);
  }
  [[gnu::noinline]] void send_all(NodeId node) { send_all_inline(node); }

  [[gnu::always_inline]] void send_all_inline(NodeId node) {
    for (auto& outgoing : out_.sends) {
      if (outgoing.to >= core_.unchecked_below_ || outgoing.to == node) [[unlikely]] {
        send_carefully(node, static_cast<std::size_t>(&outgoing - out_.sends.data()));
        break;
      }
      send(node, outgoing.to, std::move(outgoing.message));
    }
    out_.sends.clear();
  }

  [[gnu::always_inline]] Pending& send(NodeId from, NodeId to, Message&& message) {
    const std::size_t kind = As::kind(message);
    ++core_.sent_[kind];
    Pending& event = core_.send(Pending::Kind::message, from, to);
    event.label = static_cast<std::uint8_t>(kind);
    cargo_.load(std::move(message), event);
    return event;
  }

  // Sends the messages from this one on, or delivers them if they are to the node itself.
  [[gnu::noinline]] void send_carefully(NodeId node, std::size_t first) {
    constexpr std::size_t most_to_itself = 10'000;
    for (std::size_t i = first, to_itself = 0; i < out_.sends.size(); ++i) {
      auto& [to, message] = out_.sends[i];
      const std::size_t kind = As::kind(message);
      const bool at_once =
          to == node && core_.own_messages_ == OwnMessages::at_once && !As::basic(machines_[node], kind);
      if (to != node) core_.check_route(node, to);
      std::uint32_t number = 0;
      if (core_.recording_)
        number = core_.record_send(at_once ? no_node : to, kind, As::text(machines_[node], message));
      if (!at_once) {
        send(node, to, std::move(message)).number = number;
        continue;
      }
      ensure(++to_itself < most_to_itself, "a node stops sending to itself");
      ++core_.sent_[kind];
      const Site& site = act(node, Event::Kind::message, static_cast<std::uint8_t>(kind));
      As::receive(machines_[node], site, node, Message(std::move(message)), out_);
    }
  }

  [[gnu::always_inline]] bool has_effects() const {
    constexpr bool stores = !std::is_same_v<typename As::Out::Stored, NothingStored>;
    return As::speaks(out_) || !out_.timers.empty() || !out_.notes.empty() || (stores && out_.stored);
  }

  [[gnu::noinline]] void react(NodeId node) {
    if constexpr (erased) {
      for (const Message& message : out_.told_itself) {
        ++core_.sent_[As::kind(message)];
        if (core_.recording_) core_.record_send(no_node, 0, As::text(machines_[node], message));
      }
    }
    if (out_.stored) core_.store(node, As::encode(*out_.stored));
    core_.react(node, out_.notes, out_.timers, As::outputs(out_));
    out_.clear();
  }

  Make make_;
  Core& core_;
  std::vector<M> machines_;
  typename As::Out out_;
  Cargo<Message> cargo_;
  typename As::Status status_{};
};

template <class M>
Protocol protocol_of(const Info& info, std::function<M(const Site&)> make) {
  return {info, &detail::Erased<M>::type_of(),
          [make = std::move(make)](Core& core) { return std::make_unique<NodesOf<M>>(make, core); }};
}

// Appends each variant of a machine: add_algorithms(list, M::variants()).
template <class M>
void add_algorithms(std::vector<Protocol>& list, std::span<const Algorithm<M>> variants) {
  for (const Algorithm<M>& variant : variants) list.push_back(protocol_of<M>(variant.info, variant.make));
}

}  // namespace tacet::sim
