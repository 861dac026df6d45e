#pragma once

// One host of the leased lock, as both drivers run it: the real agent, the real clients, and what stands in
// for the disk and the local socket. It is one node, because clients outlive their agent.

#include "tacet/machine/detail/step.hpp"
#include "tacet/problem/lease/judge.hpp"
#include "tacet/protocol/lease/agent.hpp"
#include "tacet/protocol/lease/client.hpp"

namespace tacet::lease {

class Host {
 public:
  struct Setup {
    Config config;
    Client::Patience patience{};
    // Whether the disk is that of a cluster which was formed, and then stopped in good order.
    bool formed = true;
    Token ceiling = 0;
    // Whether a write waits for Write.
    bool slow_disk = true;
    std::string who{};
  };

  // How a client ends. After `release` it exits at once, and after `confirm` only once an agent knows.
  // `abort` has the command killed, and `die` is the death of both.
  enum class End : std::uint8_t { release, confirm, abort, die };
  // A pause freezes the clients with their commands. One at entry begins between a grant and the command.
  enum class Stall : std::uint8_t { none, socket, pause, pause_at_entry };

  // Starts a client, which runs a command under the lock.
  struct Spawn {
    Session client = 0;
    local::Acquire request;
  };
  struct Finish {
    Session client = 0;
    End how = End::release;
  };
  struct Start {
    std::uint64_t run = 0;
  };
  // `keeps_write`: a write that was under way has reached the disk.
  struct Crash {
    bool keeps_write = false;
  };
  struct Wipe {};
  struct Write {};
  // Every timer fires, or only those of the clients.
  struct Tick {
    bool agent = true;
  };

  using Message = lease::Message;
  using Input = std::variant<Spawn, Finish, Stall, Start, Stop, Crash, Wipe, Write, Tick>;

  struct News {
    // `stopping`: its command is sent TERM. `stopped`: that was killed, or never started.
    enum class Kind : std::uint8_t { entered, refused, adopted, lost, stopping, stopped };
    Kind kind = Kind::entered;
    Session client = 0;
    Token token = 0;
    Mode mode = Mode::exclusive;
  };

  struct Out : Agent::Out {
    std::vector<News> news;
    bool began_write = false;
    // add_holds() may now say something else.
    bool holds_changed = false;

    bool any() const { return holds_changed || began_write || Agent::Out::any(); }
    void clear() {
      Agent::Out::clear();
      news.clear();
      began_write = holds_changed = false;
    }
  };

  // Its agent is down.
  explicit Host(Setup setup);

  void on(const Site& site, const Spawn& spawn, Out& out);
  void on(const Site& site, Finish finish, Out& out);
  void on(const Site& site, Stall stall, Out& out);
  void on(const Site& site, Start start, Out& out);
  void on(const Site& site, Stop stop, Out& out);
  void on(const Site& site, Crash crash, Out& out);
  void on(const Site& /*site*/, Wipe /*wipe*/, Out& /*out*/) { disk_ = {}; }
  void on(const Site& site, Write write, Out& out);
  void on(const Site& site, Tick tick, Out& out);
  void on_timer(const Site& site, TimerId id, Out& out);
  void on(const Site& site, NodeId from, const auto& message, Out& out) {
    if (up_) agent_.on(site, from, message, out);
    settle(site, out);
  }
  void link_up(const Site& site, NodeId peer, Out& out);
  void link_down(const Site& site, NodeId peer, Out& out);

  // Null while the agent is down.
  const LeasedMajority* lock() const { return up_ ? &agent_.lock() : nullptr; }
  const Stored& disk() const { return disk_; }
  bool writing() const { return writing_.has_value(); }
  Stall stall() const { return stall_; }
  bool has_waiter() const;
  // One for each client that has entered and not left, with times on this host's clock.
  void add_holds(std::vector<Hold>& holds) const;

 private:
  struct Process {
    enum class Stage : std::uint8_t { waiting, entered, started, stopping, stopped, leaving };

    Session id = 0;
    Client client;
    Stage stage = Stage::waiting;
    std::optional<End> end;
    // The socket: whether the agent's end is open, and what lies unread each way.
    bool open = false;
    std::vector<local::Call> calls;
    std::vector<local::Reply> replies;
    // The end of the lease, as an agent last gave it.
    Time promised = 0;
    TACET_FIELDS(id, client, stage, end, open, calls, replies, promised);

    const Claim& claim() const { return client.claims().begin()->second; }
  };

  void settle(const Site& site, Out& out);
  void run_clients(const Site& site, Out& out);
  void route_replies(const Site& site, Out& out);
  void advance(const Site& site, Process& process, Out& out);
  void act(const Site& site, Process& process, Out& out);
  void flush(Process& process);
  bool serve(const Site& site, Process& process, Out& out);

  Setup setup_;
  // Empty between steps.
  Client::Out client_out_;
  Agent agent_;
  bool up_ = false;
  Stored disk_;
  std::optional<Stored> writing_;
  std::vector<Process> processes_;
  Stall stall_ = Stall::none;

 public:
  TACET_FIELDS(agent_, up_, disk_, writing_, processes_, stall_);
};

}  // namespace tacet::lease

template <>
struct tacet::ContractFor<tacet::lease::Host> {
  struct Type : OwnContract<lease::Host> {
    using Outputs = lease::Host::Out;
  };
};
