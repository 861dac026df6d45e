#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tacet/lock/agent/between_agents.hpp"
#include "tacet/lock/agent/cluster.hpp"
#include "tacet/lock/agent/log.hpp"
#include "tacet/lock/agent/store.hpp"
#include "tacet/lock/local/messages.hpp"
#include "tacet/net/mesh.hpp"
#include "tacet/protocol/lease/agent.hpp"

namespace tacet::lock {

// Runs lease::Agent on real links, a real clock and a real disk. It decides nothing itself.
class Driver : public net::MeshEvents {
 public:
  // `reply` gets what the machine has to say to its clients.
  Driver(net::Loop& loop, const AgentConfig& config, Log& log,
         std::function<void(lease::Agent::Reply&)> reply);

  template <class Input>
  void give(Input&& input) {
    step([&](const Site& site) { agent_.on(site, std::forward<Input>(input), out_); });
  }

  const lease::Agent& agent() const { return agent_; }

  // Such as "no majority: 10.0.0.2:7600 (Connection refused), ...". `silent` adds to those known to be out.
  std::string explain_no_majority(lease::MemberSet silent = 0) const;

  // Calls back at once on a member. A non-voting agent must first ask one for the holders and waiters.
  void inspect(std::function<void(const Status&)> answer);

  // Withdraws the waiters and closes the links. Holders keep their locks for the next run to adopt.
  void stop();
  // After stop(), writes what lets the next run vote at once.
  void save();

 private:
  void on_up(net::PeerId peer) override;
  void on_frame(net::PeerId peer, net::View payload) override;
  void on_down(net::PeerId peer, const std::string& reason) override;
  void on_refused(const std::string& who, const std::string& reason) override;

  // Calls `handler(site)`, and carries out what the machine then asks for.
  void step(const auto& handler) {
    const Time time = now();
    handler(lease::site_at(time));
    carry_out(time);
  }
  void carry_out(Time time);
  const lease::LeasedMajority& lock() const { return agent_.lock(); }
  void send(net::PeerId peer, const BetweenAgents& message);
  void announce_phase();
  void log_majority();
  bool can_grant() const;
  MemberStatus member_status(net::PeerId member) const;
  Listing listing() const;
  void answer_inspections(Listing listing);

  net::Loop& loop_;
  Log& log_;
  std::function<void(lease::Agent::Reply&)> reply_;
  Cluster cluster_;
  std::unique_ptr<Store> store_;  // None for a non-voting agent.
  lease::Agent agent_;
  lease::Agent::Out out_;
  std::optional<lease::Stored> final_state_;
  net::Buffer scratch_;

  net::Timer tick_;
  Time tick_due_ = never;

  std::optional<lease::Phase> announced_;
  std::map<net::PeerId, std::optional<lease::Phase>> linked_;  // Each peer that is up, and its phase.
  bool could_grant_ = false;
  std::uint64_t grants_ = 0;
  std::vector<std::function<void(const Status&)>> inspections_;
  net::Timer inspection_timeout_;

  std::optional<net::Mesh> mesh_;  // None when standalone.
};

std::string_view phase_name(lease::Phase phase);

}  // namespace tacet::lock
