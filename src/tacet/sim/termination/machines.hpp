#pragma once

// The only part of the termination simulator that is compiled for each machine.

#include <algorithm>
#include <array>
#include <type_traits>

#include "tacet/base/error.hpp"
#include "tacet/model/termination_view.hpp"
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
      if (free_.empty()) {
        free_.push_back(held_.size());
        held_.emplace_back();
      }
      held_[free_.back()] = std::move(value);
      event.write(free_.back());
      free_.pop_back();
    }
  }

  T peek(const Event& event) const {
    if constexpr (fits) {
      return event.read<T>();
    } else {
      return held_[event.read<std::size_t>()];
    }
  }

  T unload(const Event& event) {
    if constexpr (fits) {
      return event.read<T>();
    } else {
      return std::move(held_[free_.emplace_back(event.read<std::size_t>())]);
    }
  }

 private:
  static constexpr bool fits = std::is_trivially_copyable_v<T> && sizeof(T) <= room;

  std::vector<T> held_;
  std::vector<std::size_t> free_;
};

template <class... Messages>
auto counts_for(const std::variant<Messages...>* /*type*/) {
  return std::array{MessageCount{Messages::kind, termination::Announcement<Messages>}...};
}

// A short list is scanned without a branch, which is faster than a search.
inline bool contains(std::span<const NodeId> sorted, NodeId node) {
  if (sorted.size() > 8) return std::binary_search(sorted.begin(), sorted.end(), node);
  bool found = false;
  for (const NodeId other : sorted) found |= other == node;
  return found;
}

template <termination::Machine M>
class Machines final : public Detectors {
 public:
  Machines(const termination::Algorithm<M>& algorithm, Host& host)
      : algorithm_(algorithm), host_(host), size_(algorithm.info.needs.size ? host.network().size() : 0) {}

  void add_nodes() override {
    const NodeId count = host_.network().size();
    if (machines_.empty()) machines_.reserve(count);
    for (auto node = static_cast<NodeId>(machines_.size()); node < count; ++node) {
      machines_.push_back(algorithm_.make(site_of(node)));
    }
  }

  void deliver(const Event& message) override {
    const termination::Site site = site_of(message.to);
    tacet::deliver(machines_[message.to], site, message.from, messages_.unload(message), out_);
    carry_out(site);
  }

  void call(NodeId node, Call call, NodeId peer) override {
    const termination::Site site = site_of(node);
    M& machine = machines_[node];
    if (call == Call::idle) machine.idle(site, out_);
    if (call == Call::start) machine.start(site, out_);
    if constexpr (requires { machine.on_timer(site, out_); }) {
      if (call == Call::timer) machine.on_timer(site, out_);
    }
    if constexpr (termination::HearsOfFaults<M>) {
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
  const void* address(NodeId node) const override { return &machines_[node]; }

 private:
  using Message = typename M::Message;

  termination::Site site_of(NodeId node) const {
    termination::Site site{.self = node, .size = size_};
    if (algorithm_.info.needs.links) site.neighbours = host_.network().neighbours(node);
    return site;
  }

  void carry_out(const termination::Site& site) {
    for (auto& [to, message] : out_.sends) {
      ensure(algorithm_.info.needs.links ? contains(site.neighbours, to) : to < machines_.size(),
             "a control message goes to a node that its sender can reach");
      ++counts_[message.index()].sent;
      Event& event = host_.transit().send(Event::Kind::control, site.self, to);
      if (host_.recording()) [[unlikely]] {
        event.number = record(to, message);
      }
      messages_.load(std::move(message), event);
    }
    out_.sends.clear();
    if (out_.terminated || out_.wave_begun || out_.wave_won || out_.timer || out_.timer_cancelled ||
        !out_.notes.empty() || termination::Finds<M>) {
      signal(site.self);
    }
  }

  void signal(NodeId node) {
    Signals signals{out_.wave_begun,      out_.wave_won, out_.terminated,
                    out_.timer_cancelled, out_.timer,    out_.notes};
    if constexpr (termination::Finds<M>) signals.findings = &out_.findings;
    host_.react(node, signals);
    out_.clear();
  }

  [[gnu::cold]] std::uint32_t record(NodeId to, const Message& message) {
    return host_.record_send(to, kind_of(message), describe(message));
  }

  termination::Algorithm<M> algorithm_;
  Host& host_;
  NodeId size_;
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
