#pragma once

#include <memory>
#include <unordered_map>

#include "tacet/lock/agent/driver.hpp"
#include "tacet/lock/agent/orphans.hpp"

namespace tacet::lock {

// The agent's end of its local connections: it carries frames between clients and the machine.
class Clients {
 public:
  using Id = lease::Session;

  Clients(net::Loop& loop, Driver& driver, Log& log);
  Clients(const Clients&) = delete;
  Clients& operator=(const Clients&) = delete;
  ~Clients();

  Id attach(net::Descriptor socket);
  void receive(Id client, net::View bytes);
  void pass_on(lease::Agent::Reply& sent);
  void pass_on(Id client, const Answer& answer);

  // For the program that the agent is in.
  Answer init();

  // Closes every connection and releases nothing.
  void close();

 private:
  struct Client;

  void on(Client& client, Introduce& introduce);
  void on(Client& client, Acquire& acquire);
  void on(Client& client, Resume& resume);
  void on(Client& client, Release& release);
  void on(Client& client, Explain& explain);
  void on(Client& client, Inspect& inspect);
  void on(Client& client, Order& order);
  void on(Client& client, Linger& linger);
  void hold(Client& client);
  void call_roll();
  void follow(Client& client, std::function<void()> gone);
  void call(const Client& client, auto& request);
  void detach(Id client);
  void reply(Client& client, const auto& message);

  net::Loop& loop_;
  Driver& driver_;
  Log& log_;
  Orphans orphans_{loop_};
  net::Timer roll_call_{loop_, [this] { call_roll(); }};
  bool roll_call_due_ = false;
  std::string host_ = host_name();
  Id last_id_ = 0;
  std::unordered_map<Id, std::unique_ptr<Client>> clients_;
  std::optional<Released> confirmation_;  // The answer to the Release that is being served.
  Answer own_answer_;
  net::Buffer scratch_;
};

}  // namespace tacet::lock
