#pragma once

#include <map>
#include <memory>
#include <unordered_map>

#include "tacet/lock/agent/driver.hpp"

namespace tacet::lock {

// The agent's end of its local connections: it turns clients' requests into the machine's, and back.
class Clients {
 public:
  using Id = std::uint64_t;

  Clients(net::Loop& loop, Driver& driver, Log& log);
  Clients(const Clients&) = delete;
  Clients& operator=(const Clients&) = delete;
  ~Clients();

  Id attach(net::Descriptor socket);
  void receive(Id client, net::View bytes);
  void notify(const lease::Event& event);

  // Tells each waiter its place in the queue, for it to take up again with the next run.
  void announce_places();
  // Closes every connection and releases nothing.
  void close();

 private:
  struct Client;
  struct Owner {
    Client* client;
    ClaimId claim;
    Span lease;
  };

  void on(Client& client, Introduce& introduce);
  void on(Client& client, Acquire& acquire);
  void on(Client& client, Resume& resume);
  void on(Client& client, Release& release);
  void on(Client& client, Explain& explain);
  void on(Client& client, Inspect& inspect);
  void check_room(const Client& client, ClaimId claim) const;
  void check_pace(Span lease) const;
  void remember(lease::RequestId request, Owner owner);
  void forget(lease::RequestId request);
  void release(lease::RequestId request);
  void detach(Id client);
  void reply(Client& client, const FromAgent& message);

  net::Loop& loop_;
  Driver& driver_;
  Log& log_;
  std::string host_ = host_name();
  Id last_id_ = 0;
  std::unordered_map<Id, std::unique_ptr<Client>> clients_;
  std::map<lease::RequestId, Owner> owners_;
  std::int64_t renewals_an_hour_ = 0;  // For all of those.
  net::Buffer scratch_;
};

}  // namespace tacet::lock
