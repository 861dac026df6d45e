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
  static constexpr bool has_outputs = std::is_base_of_v<typename Contract::Outputs, Out>;

  [[gnu::cold]] static void step(M& machine, const Site& site, const Event& event, Out& out) {
    handle(machine, site, event, out);
  }
  static void receive(M& machine, const Site& site, NodeId from, const Message& message, Out& out) {
    deliver(machine, site, from, message, out);
  }
  // Calls `each` with a function that gives a machine this input.
  [[gnu::always_inline]] static void with_input(AnyRef input, const auto& each) {
    std::visit(
        [&](const auto& held) {
          each([input = &held](M& machine, const Site& site, Out& out) {
            Contract::give(machine, site, *input, out);
          });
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
  static bool speaks(const Out& out) {
    if constexpr (has_outputs) return out.any();
    return false;
  }
  static AnyRef outputs(const Out& out) {
    if constexpr (has_outputs) return AnyRef::to<typename Contract::Outputs>(out);
    return {};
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
      blame(node, Event::Kind::start, Core::Acting::constructor);
      const Made made{make_, core_.site_in_place(node)};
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
    As::with_input(input, [=, this](auto give) { this->apply(node, give, always_hear); });
  }

  [[gnu::flatten]] void give_to_unwatched(AnyRef input) override {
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

  // Many machines share a file, which uses up what the compiler would inline unasked.
  [[gnu::flatten]] void run() override {
    Core& core = core_;
    constexpr std::size_t cache_bytes = 200'000;
    const bool large = machines_.size() * sizeof(M) > cache_bytes;
    while (const Pending* event = core.next()) {
      if (large) core.fetch_ahead(machines_.data());
      const NodeId node = event->to;
      if (event->kind != Pending::Kind::message || core.marks_[node] != 0) {
        if (!core.divert(*event)) return;
        continue;
      }
      hand_over(*event);
      send_all(node);
      if (has_effects()) react(node);
    }
  }

  void duplicate(Pending& copy) override { cargo_.load(Message(cargo_.peek(copy)), copy); }
  void discard(const Pending& message) override { cargo_.unload(message); }
  wire::Bytes encode(const Pending& message) const override { return As::encode(cargo_.peek(message)); }

  AnyRef machine(NodeId node) const override { return AnyRef::to(machines_[node]); }
  [[gnu::flatten]] bool read_status(NodeId first, NodeId count, const std::type_info& type,
                                    void* into) override {
    if constexpr (!erased) {
      using Status = typename As::Contract::Status;
      ensure(type == typeid(Status), "a machine is driven by its own problem");
      for (NodeId i = 0; i < count; ++i)
        new (static_cast<Status*>(into) + i)
            Status(As::Contract::status(machines_[first + i], core_.site(first + i)));
    }
    return !erased;
  }
  Variables variables(NodeId node) const override { return As::variables(machines_[node]); }

 private:
  using As = Driven<M>;
  using Message = typename As::Message;
  // An AnyMachine delivers its own messages to itself.
  static constexpr bool erased = std::is_same_v<M, AnyMachine>;
  static constexpr bool stores = !std::is_same_v<typename As::Out::Stored, NothingStored>;

  // Lets make() build a machine in its final place.
  struct Made {
    const Make& make;
    const Site& site;
    operator M() const { return make(site); }
  };

  [[gnu::noinline, gnu::flatten]] void apply(NodeId node, auto give, bool always_hear) {
    give(machines_[node], act(node, Event::Kind::input), out_);
    if (!out_.sends.empty()) return carry_out(node, always_hear);
    if (always_hear || has_effects()) react(node, always_hear);
  }

  [[gnu::always_inline]] void blame(NodeId node, Event::Kind kind, std::uint8_t label = 0) {
    core_.acting_ = {node, kind, label};
    std::atomic_signal_fence(std::memory_order_release);
  }
  [[gnu::always_inline]] Site act(NodeId node, Event::Kind kind, std::uint8_t label = 0) {
    blame(node, kind, label);
    return core_.site(node);
  }

  [[gnu::always_inline]] void hand_over(const Pending& message) {
    const NodeId node = message.to;
    blame(node, Event::Kind::message, message.label);
    As::receive(machines_[node], core_.site_in_place(node), message.from, cargo_.unload(message), out_);
  }

  [[gnu::noinline, gnu::flatten]] void carry_out(NodeId node, bool always_hear = false) {
    send_all(node);
    if (always_hear || has_effects()) react(node, always_hear);
  }

  [[gnu::always_inline]] void send_all(NodeId node) {
    Core& core = core_;
    for (auto& outgoing : out_.sends) {
      if (outgoing.to == node || (outgoing.to >= core.unchecked_below_ &&
                                  !core.goes_unrecorded_to_neighbour(node, outgoing.to))) [[unlikely]] {
        send_carefully(node, static_cast<std::size_t>(&outgoing - out_.sends.data()));
        break;
      }
      send(core, node, outgoing.to, std::move(outgoing.message));
    }
    out_.sends.clear();
  }

  [[gnu::always_inline]] Pending& send(Core& core, NodeId from, NodeId to, Message&& message) {
    const std::size_t kind = As::kind(message);
    ++core.sent_[kind];
    Pending& event = core.send(Pending::Kind::message, from, to);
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
        send(core_, node, to, std::move(message)).number = number;
        continue;
      }
      ensure(++to_itself < most_to_itself, "a node stops sending to itself");
      ++core_.sent_[kind];
      const Site site = act(node, Event::Kind::message, static_cast<std::uint8_t>(kind));
      As::receive(machines_[node], site, node, Message(std::move(message)), out_);
    }
  }

  [[gnu::always_inline]] bool has_effects() const {
    return As::speaks(out_) || !out_.timers.empty() || !out_.notes.empty() || (stores && out_.stored);
  }

  [[gnu::noinline, gnu::flatten]] void react(NodeId node, bool always_hear = false) {
    if constexpr (erased) {
      for (const Message& message : out_.told_itself) {
        ++core_.sent_[As::kind(message)];
        if (core_.recording_) core_.record_send(no_node, 0, As::text(machines_[node], message));
      }
    }
    if constexpr (stores) {
      if (out_.stored) core_.store(node, As::encode(*out_.stored));
    }
    for (const std::string_view what : out_.notes) core_.count_note(what);
    for (auto change = out_.timers.begin(); change != out_.timers.end(); ++change) {
      const auto replaces = [&](const TimerChange& later) { return later.id == change->id; };
      if (change + 1 == out_.timers.end() || std::none_of(change + 1, out_.timers.end(), replaces))
        core_.set_timer(node, *change);
    }
    if ((always_hear || As::speaks(out_)) && As::outputs(out_)) core_.hear(node, As::outputs(out_));
    out_.clear();
  }

  Make make_;
  Core& core_;
  std::vector<M> machines_;
  typename As::Out out_;
  Cargo<Message> cargo_;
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
