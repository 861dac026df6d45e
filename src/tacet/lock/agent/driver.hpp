#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tacet/lock/agent/between_agents.hpp"
#include "tacet/lock/agent/cluster.hpp"
#include "tacet/lock/agent/health.hpp"
#include "tacet/lock/agent/store.hpp"

namespace tacet::lock {

// Runs lease::Node on real links, a real clock and a real disk. It decides nothing itself.
class Driver final : private Links::Events {
 public:
  // What the machine has to say to its clients.
  struct Outlet {
    std::function<void(lease::Agent::Reply&)> reply;
    std::function<void(lease::Session, const Answer&)> answer;
  };

  Driver(net::Loop& loop, const AgentConfig& config, Log& log, Outlet outlet);

  template <class Input>
  void give(Input&& input) {
    step([&](const Site& site) { node_.on(site, std::forward<Input>(input), out_); });
  }
  // Leads to an answer, also if the order cannot be understood.
  void order(lease::Session session, Order order);

  const lease::Agent& agent() const { return node_.agent(); }
  const Health& health() const { return health_; }

  // Calls back at once on a member. A non-voting agent must first ask one for the holders and waiters.
  void inspect(std::function<void(const Status&)> answer);

  // Reads the key file again, and returns the ids of its keys. Throws UsageError, and keeps the old.
  std::string reload_key();

  // Withdraws the waiters and closes the links. Holders keep their locks for the next run to adopt.
  void stop();
  // After stop(), writes the votes that stand.
  void save();

 private:
  void on_link_up(Links::Id link) override;
  void on_reached(Links::Id link, const std::string& address) override;
  void on_message(Links::Id link, net::View payload) override;
  void on_link_down(Links::Id link, const std::string& reason) override;
  void on_failed_handshake(const std::string& who, const std::string& reason) override;

  // Calls `handler(site)`, and carries out what the machine then asks for.
  void step(const auto& handler) {
    const Time time = now();
    handler(lease::site_at(time));
    carry_out(time);
  }
  void carry_out(Time time);
  void send(Links::Id link, const BetweenAgents& message);
  void tell_of_disk(const std::string& trouble);
  void answer_inspections(Listing listing);

  net::Loop& loop_;
  Log& log_;
  Outlet outlet_;
  std::string key_file_;
  Cluster cluster_;
  std::unique_ptr<Store> store_;  // None for a non-voting agent.
  lease::Node node_;
  lease::Node::Out out_;
  std::optional<lease::Stored> final_state_;
  net::Buffer scratch_;

  net::Timer tick_;
  Time tick_due_ = never;

  std::uint64_t grants_ = 0;
  std::vector<std::function<void(const Status&)>> inspections_;
  net::Timer inspection_timeout_;

  std::optional<Links> links_;  // None when standalone.
  Health health_;
};

}  // namespace tacet::lock
