#pragma once

#include <array>
#include <utility>

#include "tacet/problem/lease/world.hpp"

namespace tacet::check {

// One move in the making: a copy of the world, and what has happened to it.
class LeaseMove {
 public:
  // What a search should come across, for Model::events().
  enum Sight : std::uint8_t { grant, yield, renewal, lapse, busy, adoption, votes_learned, sharing };
  static constexpr std::array sight_names{"grant", "yield",    "renewal",       "lapse",
                                          "busy",  "adoption", "votes learned", "sharing"};

  LeaseMove(LeaseHosts& hosts, LeaseWorld world, bool narrating)
      : world(std::move(world)), hosts_(hosts), narrating_(narrating) {}

  const LeaseHost& host(lease::Peer node) const { return hosts_.host(world.hosts[node]); }

  void give(lease::Peer node, LeaseInput input);
  void deliver(std::size_t index);
  // The others do not notice a crash until the host is back. They do notice an orderly stop.
  void take_down(lease::Peer node, LeaseInput::Kind how);
  void start(lease::Peer node);
  void cut(lease::Peer a, lease::Peer b);
  void mend(lease::Peer a, lease::Peer b);
  void tick(lease::Peer stalled);

  LeaseWorld world;
  Step step;
  model::LeaseFault fault = model::LeaseFault::none;
  std::uint64_t sights = 0;

 private:
  void see(Sight sight) { sights |= std::uint64_t{1} << sight; }

  Transfer transfer(const LeaseLetter& letter) const;
  void tell_both(lease::Peer a, lease::Peer b, LeaseInput::Kind kind);
  void post(const LeaseLetter& letter);
  void judge(lease::Peer node, const lease::Notice& event);

  LeaseHosts& hosts_;
  bool narrating_;
};

}  // namespace tacet::check
