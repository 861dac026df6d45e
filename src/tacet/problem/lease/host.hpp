#pragma once

// One host of the leased lock, as both drivers run it: the real agent, the real clients, and what stands in
// for the disk and the local socket. It is one node, because clients outlive their agent.

#include "tacet/machine/detail/step.hpp"
#include "tacet/problem/lease/judge.hpp"
#include "tacet/protocol/lease/client.hpp"
#include "tacet/protocol/lease/node.hpp"

namespace tacet::lease {

class Host {
 public:
  struct Setup {
    NodeId self = 0;
    Node::Setup node;
    Client::Patience patience{};
    Stored disk{};
    // Whether a write waits for Write.
    bool slow_disk = true;
    // Whether greetings pass only while a link opens, which is enough for a fixed membership.
    bool greets_once = false;
    std::string who{};
  };

  // The disk of a member whose cluster was formed, and then stopped in good order.
  static Stored formed(const std::vector<std::string>& peers, Peer seat);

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
    Token token_floor = 0;
  };
  // For the next start.
  struct Configure {
    std::string address;
    std::vector<std::string> peers;
  };
  // `keeps_write`: a write that was under way has reached the disk.
  struct Crash {
    bool keeps_write = false;
  };
  struct Wipe {};
  struct Restore {
    Stored disk;
  };
  // The host's clock stops now, for at least this long.
  struct Freeze {
    Span span = 0;
  };
  struct Write {};
  // Every timer fires, or only those of the clients, or none and the host's clock misses the tick.
  enum class Tick : std::uint8_t { all, clients, frozen };

  using Message = lease::Message;
  using Input = std::variant<Spawn, Finish, Stall, Start, Configure, Stop, Crash, Wipe, Restore, Freeze,
                             Write, Tick, local::Order>;

  struct Out : Node::Out {
    std::vector<News> news;
    bool began_write = false;
    // add_holds() may now say something else.
    bool holds_changed = false;

    bool any() const { return holds_changed || began_write || Node::Out::any(); }
    void clear() {
      Node::Out::clear();
      news.clear();
      began_write = holds_changed = false;
    }
  };

  // Its agent is down.
  explicit Host(Setup setup);

  void on(const Site& site, const auto& input, Out& out) { take(own_time(site), input, out); }
  void on_timer(const Site& site, TimerId id, Out& out) { fire(own_time(site), id, out); }
  template <class Kind>
  void on(const Site& site, NodeId from, const Kind& message, Out& out) {
    const Site here = own_time(site);
    if constexpr (std::is_same_v<Kind, Greeting>) {
      if (up_ && node_.links().contains(from)) dial(here, from, message.address, out);
    }
    if (up_) node_.on(here, from, message, out);
    settle(here, out);
  }
  void link_up(const Site& site, NodeId peer, Out& out);
  void link_down(const Site& site, NodeId peer, Out& out);

  // Null while the agent is down.
  const Node* node() const { return up_ ? &node_ : nullptr; }
  const std::string& address() const { return setup_.node.address; }
  const Stored& disk() const { return disk_; }
  bool writing() const { return writing_.has_value(); }
  Stall stall() const { return stall_; }
  bool has_waiter() const;
  // One for each client that has entered and not left, with times on the clock that the driver gives this
  // host.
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

  void take(const Site& site, const Spawn& spawn, Out& out);
  void take(const Site& site, Finish finish, Out& out);
  void take(const Site& site, Stall stall, Out& out);
  void take(const Site& site, Start start, Out& out);
  void take(const Site& site, const Configure& configure, Out& out);
  void take(const Site& site, Stop stop, Out& out);
  void take(const Site& site, Crash crash, Out& out);
  void take(const Site& /*site*/, Wipe /*wipe*/, Out& /*out*/) { disk_ = {}; }
  void take(const Site& /*site*/, const Restore& restore, Out& /*out*/) { disk_ = restore.disk; }
  void take(const Site& site, Freeze freeze, Out& out);
  void take(const Site& site, Write write, Out& out);
  void take(const Site& site, Tick tick, Out& out);
  void take(const Site& site, const local::Order& order, Out& out);

  Site own_time(const Site& site) const { return site_at(std::max(time_at(site) - lag_, frozen_at_)); }
  bool is_stale(Time valid_until, Span lease) const {
    return valid_until - setup_.node.config.shortened(lease) <= frozen_at_;
  }
  void fire(const Site& site, TimerId id, Out& out);
  void dial(const Site& site, NodeId link, const std::string& address, Out& out);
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
  Node node_;
  bool up_ = false;
  Stored disk_;
  std::optional<Stored> writing_;
  std::vector<Process> processes_;
  Stall stall_ = Stall::none;
  // How much its clock has missed, and what that showed when it last stopped.
  Span lag_ = 0;
  Time frozen_at_ = -1;

 public:
  TACET_FIELDS(node_, up_, disk_, writing_, processes_, stall_, lag_, frozen_at_);
};

}  // namespace tacet::lease

template <>
struct tacet::ContractFor<tacet::lease::Host> {
  struct Type : OwnContract<lease::Host> {
    using Outputs = lease::Host::Out;
  };
};
