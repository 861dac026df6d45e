#pragma once

// The only part of the termination simulator that is compiled for each machine.

#include <algorithm>
#include <array>
#include <new>
#include <type_traits>

#include "tacet/base/error.hpp"
#include "tacet/graph/large.hpp"
#include "tacet/model/termination_view.hpp"

#include "tacet/sim/slots.hpp"
#include "tacet/sim/termination/detectors.hpp"

namespace tacet::sim::detection {

// Carries values of one type in events: in the payload if they are plain and fit, and otherwise by an index.
template <class T, std::size_t room>
class Cargo {
 public:
  void load(T&& value, Event& event) {
    if constexpr (fits) {
      event.write(value);
    } else {
      event.write(held_.put(std::move(value)));
    }
  }

  T peek(const Event& event) const {
    if constexpr (fits) {
      return event.read<T>();
    } else {
      return held_[event.read<std::uint32_t>()];
    }
  }

  // A plain value is read where it lies, so it is valid only as long as the event.
  decltype(auto) unload(const Event& event) {
    if constexpr (fits) {
      return *std::launder(reinterpret_cast<const T*>(event.payload.data()));
    } else {
      return T(std::move(held_.take(event.read<std::uint32_t>())));
    }
  }

 private:
  static constexpr bool fits =
      std::is_trivially_copyable_v<T> && sizeof(T) <= room && alignof(T) <= alignof(Event);

  Slots<T> held_;
};

template <class... Messages>
auto counts_for(const std::variant<Messages...>* /*type*/) {
  return std::array{MessageCount{Messages::kind, termination::Announcement<Messages>}...};
}

template <termination::Machine M>
class Machines final : public Detectors {
 public:
  Machines(const termination::Algorithm<M>& algorithm, Host& host)
      : algorithm_(algorithm), host_(host), size_(algorithm.info.needs.size ? host.network().size() : 0) {}

  void add_nodes() override {
    const NodeId count = host_.network().size();
    graph::reserve_large(machines_, count);
    for (auto node = static_cast<NodeId>(machines_.size()); node < count; ++node) {
      machines_.emplace_back(Made{algorithm_.make, site_of(node)});
    }
  }

  void idle_the_passive() override {
    for (NodeId node = 0; node < machines_.size(); ++node) {
      if (host_.flags(node).active) continue;
      const termination::Site site = site_of(node);
      machines_[node].idle(site, out_);
      if (!out_.sends.empty() || has_signals()) carry_out(site);
    }
  }

  const Event* deliver_while_routine() override {
    constexpr std::size_t cache_bytes = 1'000'000;
    const bool large = machines_.size() * sizeof(M) > cache_bytes;
    while (const Event* event = host_.next_event()) {
      if (large) fetch_ahead();
      const NodeFlags flags = host_.flags(event->to);
      if (event->kind != Event::Kind::control || flags.active || flags.initiator) return event;
      const termination::Site site = site_of(event->to);
      hand_over(*event, site);
      carry_out_inline(site);
    }
    return nullptr;
  }

  void deliver(const Event& message) override {
    const termination::Site site = site_of(message.to);
    hand_over(message, site);
    carry_out(site);
  }

  void call(NodeId node, Call call, NodeId peer) override {
    const termination::Site site = site_of(node);
    M& machine = machines_[node];
    if (call == Call::idle) machine.idle(site, out_);
    if (call == Call::start) machine.start(site, out_);
    if (call == Call::timer) fire_timer(machine, site, 0, out_);
    if constexpr (handlers_of<M>.links) {
      if (call == Call::link_up) machine.link_up(site, peer, out_);
      if (call == Call::link_down) machine.link_down(site, peer, out_);
      if (call == Call::control_lost) machine.control_lost(site, peer, out_);
      if (call == Call::basic_lost) machine.basic_lost(site, peer, out_);
    }
    carry_out(site);
  }

  void sent(Event& basic) override {
    const termination::Site site = site_of(basic.from);
    tags_.load(machines_[basic.from].sent(site, basic.to, out_), basic);
    carry_out(site);
  }

  void received(const Event& basic) override {
    const termination::Site site = site_of(basic.to);
    machines_[basic.to].received(site, basic.from, tags_.unload(basic), out_);
    if (termination::TakesSnapshots<M> && !has_signals()) signal(site.self);
    carry_out(site);
  }

  void wait_for([[maybe_unused]] NodeId node, [[maybe_unused]] std::span<const NodeId> peers) override {
    if constexpr (termination::WaitsFor<M>) machines_[node].wait_for(peers);
  }

  bool may_start(NodeId node) const override { return machines_[node].may_start(site_of(node)); }
  termination::WaveView wave(NodeId node) const override { return model::wave_of(machines_[node]); }
  std::uint64_t count_engaged() const override {
    std::uint64_t engaged = 0;
    for (const M& machine : machines_) engaged += model::wave_of(machine).engaged ? 1 : 0;
    return engaged;
  }
  [[gnu::cold]] Variables variables(NodeId node) const override { return variables_of(machines_[node]); }
  [[gnu::cold]] std::string describe_tag(const Event& basic) const override {
    return std::is_empty_v<typename M::Tag> ? std::string() : describe(tags_.peek(basic));
  }
  std::span<const MessageCount> counts() const override { return counts_; }

 private:
  using Message = typename M::Message;

  // Lets make() build a machine in its final place.
  struct Made {
    M (*make)(const termination::Site&);
    termination::Site site;
    operator M() const { return make(site); }
  };

  [[gnu::always_inline]] termination::Site site_of(NodeId node) const {
    return {node, size_,
            algorithm_.info.needs.links ? host_.network().neighbours(node) : std::span<const NodeId>()};
  }

  // In a large network, the node that an event is for has left the cache.
  [[gnu::always_inline]] void fetch_ahead() {
    const Event* later = host_.transit().queue().upcoming(10);
    if (later == nullptr) return;
    const auto* machine = reinterpret_cast<const char*>(&machines_[later->to]);
    __builtin_prefetch(machine);
    __builtin_prefetch(machine + sizeof(M) - 1);
    host_.fetch(later->to);
    // The neighbours can be fetched only once the index to them has come.
    host_.network().fetch_neighbours(host_.transit().queue().upcoming(4)->to);
  }

  [[gnu::always_inline]] void hand_over(const Event& message, const termination::Site& site) {
    tacet::deliver(machines_[site.self], site, message.from, messages_.unload(message), out_);
  }

  [[gnu::noinline]] void carry_out(const termination::Site& site) { carry_out_inline(site); }

  [[gnu::always_inline]] void carry_out_inline(const termination::Site& site) {
    for (auto& [to, message] : out_.sends) {
      if (to >= unchecked_below_) [[unlikely]] {
        check_route(site, to);
      }
      ++counts_[message.index()].sent;
      Event& event = host_.transit().send(Event::Kind::control, site.self, to);
      if (host_.recording()) [[unlikely]] {
        event.number = record(to, message);
      }
      messages_.load(std::move(message), event);
    }
    out_.sends.clear();
    if (has_signals()) signal(site.self);
  }

  [[gnu::noinline]] void check_route(const termination::Site& site, NodeId to) const {
    const auto peers = site.neighbours;
    ensure(algorithm_.info.needs.links ? std::binary_search(peers.begin(), peers.end(), to)
                                       : to < machines_.size(),
           "a control message goes to a node that its sender can reach");
  }

  [[gnu::always_inline]] bool has_signals() const {
    return out_.any() || !out_.timers.empty() || !out_.notes.empty();
  }

  [[gnu::noinline]] void signal(NodeId node) {
    Signals signals{out_.wave_begun,
                    out_.wave_won,
                    out_.terminated,
                    !out_.timers.empty(),
                    out_.timers.empty() ? std::nullopt : out_.timers.back().after,
                    out_.notes};
    signals.findings = &out_.findings;
    host_.react(node, signals);
    out_.clear();
  }

  [[gnu::cold]] std::uint32_t record(NodeId to, const Message& message) {
    return host_.record_send(to, kind_of(message), describe(message));
  }

  termination::Algorithm<M> algorithm_;
  Host& host_;
  NodeId size_;
  // A machine that sends off its links does so in small networks too, where looking costs little.
  NodeId unchecked_below_ = host_.network().size() <= 256 ? 0 : host_.network().size();
  std::vector<M> machines_;
  typename M::Out out_;
  std::array<MessageCount, std::variant_size_v<Message>> counts_ = counts_for(static_cast<Message*>(nullptr));
  Cargo<Message, Event::payload_size> messages_;
  Cargo<typename M::Tag, Event::tag_size> tags_;
};

}  // namespace tacet::sim::detection

namespace tacet::sim {

// Appends the simulator's form of each variant of a machine: add_algorithms(list, M::variants()).
template <termination::Machine M>
void add_algorithms(std::vector<TerminationAlgorithm>& list,
                    std::span<const termination::Algorithm<M>> variants) {
  for (const termination::Algorithm<M>& variant : variants) {
    list.push_back({variant.info, termination::WaitsFor<M>, termination::TakesSnapshots<M>,
                    [variant](detection::Host& host) -> std::unique_ptr<detection::Detectors> {
                      return std::make_unique<detection::Machines<M>>(variant, host);
                    }});
  }
}

}  // namespace tacet::sim
