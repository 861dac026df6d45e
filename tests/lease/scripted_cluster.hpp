#pragma once

// Agents with their real settings in the simulator, on which a test scripts its own requests and faults.

#include <map>
#include <numeric>
#include <optional>

#include "tacet/problem/lease/host.hpp"
#include "tacet/sim/detail/nodes.hpp"
#include "tacet/sim/simulation.hpp"

namespace tacet::lease {

// A Node whose dials reach every process that it is linked to, or with `dials_strictly` only those that it
// wants.
struct DialingNode : Node {
  DialingNode(Setup setup, const std::vector<std::string>& addresses, bool dials_strictly)
      : Node(std::move(setup)), addresses(&addresses), dials_strictly(dials_strictly) {}

  void link_up(const Site& site, NodeId link, Out& out) {
    Node::link_up(site, link, out);
    dial(site, out);
  }
  void on_timer(const Site& site, Out& out) {
    Node::on_timer(site, out);
    dial(site, out);
  }

  const std::vector<std::string>* addresses;
  bool dials_strictly;

 private:
  void dial(const Site& site, Out& out) {
    for (const auto& [id, link] : links()) {
      const std::string& address = addresses->at(id);
      if (link.answers_at.empty() && !address.empty() && (!dials_strictly || dials(address)))
        on(site, Reached{id, address}, out);
    }
  }
};

}  // namespace tacet::lease

template <>
struct tacet::ContractFor<tacet::lease::DialingNode> {
  struct Type : OwnContract<lease::DialingNode> {
    using Outputs = lease::Node::Out;
  };
};

namespace tacet::lease {

class ScriptedCluster : sim::AnyWorkload {
 public:
  static constexpr Span tick_span = 1000;

  // The hosts are the members, then those with addresses but no seats, then the non-voting.
  struct Options {
    std::uint32_t members = 3;
    NodeId candidates = 0;
    NodeId askers = 0;
    std::uint64_t seed = 1;
    bool fresh = false;
    bool on_loopback = true;
    bool standalone = false;
    Token token_floor = 0;
    sim::Delay delay = sim::Delay::uniform(0.5, 1.5);
    // Every message and write takes this many times as long.
    Span slowness = 1;
  };

  struct Client {
    NodeId host = 0;
    RequestId id;
  };

  struct History {
    // The last outcome, with extensions left out.
    std::optional<Outcome> outcome;
    Time when = 0;
    Ticket ticket;
  };

  explicit ScriptedCluster(const Options& options)
      : options_(options),
        random_(options.seed, 2),
        hosts(sim::protocol_of<DialingNode>({.name = "leased-majority", .needs = Node::needs},
                                            [this](const Site& site) { return make(site.self); }),
              {.nodes = options.members + options.candidates + options.askers,
               .unlinked = true,
               .fifo = true,
               .delay = options.delay,
               .machine_ticks = static_cast<Ticks>(tick_span * options.slowness),
               .seed = options.seed},
              *this) {
    const NodeId listeners = options.members + options.candidates;
    for (NodeId host = 0; host < hosts.size(); ++host)
      addresses_.push_back(host < listeners ? std::to_string(host) : "");
    peers_.assign(addresses_.begin(), addresses_.begin() + options.members);
    for (NodeId host = 0; host < hosts.size(); ++host) {
      hosts.clock(host).offset = (1000 * second) + random_.below(second);
      if (host < options.members && !options.fresh)
        hosts.disk(host) = wire::to_bytes(Host::formed(peers_, host));
    }
    hosts.start();
    for (NodeId listener = 0; listener < listeners; ++listener) {
      for (NodeId host = listener + 1; host < hosts.size(); ++host) {
        hosts.later(0, no_node, [this, listener, host] { hosts.connect(listener, host); });
      }
    }
    if (!options.fresh) run(20 * second);
  }

  static constexpr Ticks ticks(Span span) { return span / tick_span; }
  Time now() const { return static_cast<Time>(hosts.now()) * tick_span * options_.slowness; }
  Time clock(NodeId host) const { return static_cast<Time>(hosts.reading(host)); }
  void run(Span span = 20 * millisecond) { hosts.run_for(ticks(span / options_.slowness)); }
  const Node& node(NodeId host) const { return hosts.machine<DialingNode>(host); }
  const LeasedMajority& agent(NodeId host) const { return node(host).lock(); }

  Client ask(NodeId host, const Ask& ask = {.name = "x"}) {
    const local::Acquire acquire{
        agent(host).last_request().serial + 1, ask.name, ask.mode, ask.lease, ask.wait, ask.hold_at_least};
    give(host, Agent::Call{agent(host).config().run, acquire, ask.who});
    return {host, agent(host).last_request()};
  }
  Client ask_and_run(NodeId host, const Ask& wanted = {.name = "x"}) {
    const Client client = ask(host, wanted);
    run();
    return client;
  }
  void release(const Client& client, bool unused = false) {
    give(client.host,
         Agent::Call{client.id.run, local::Release{.id = client.id.serial, .unused = unused}, ""});
  }
  void adopt(const Client& client) {
    give(client.host, Agent::Call{client.id.run, local::Resume{client.id.serial, of(client).ticket}, ""});
  }
  const History& of(const Client& client) { return histories_[client.id]; }
  Token token(const Client& client) { return of(client).ticket.token; }
  bool waits(const Client& client) { return !of(client).outcome; }
  bool holds(const Client& client) {
    return of(client).outcome == Outcome::granted && of(client).ticket.valid_until > clock(client.host);
  }
  Phase phase(NodeId host) const { return node(host).phase(); }

  void order(NodeId host, local::Order::Verb verb, NodeId about = 0) {
    give(host, Node::Order{1, {verb, std::to_string(about)}});
  }

  void stop(NodeId host, bool orderly) {
    if (orderly) {
      give(host, Stop{});
      hosts.flush(host);
    }
    hosts.crash(host, orderly ? 2 * options_.delay.mean() : 0);
    run();
  }
  void restart(NodeId host, bool orderly = false) {
    stop(host, orderly);
    hosts.restart(host);
  }
  void reboot(NodeId host, Span down) {
    boots_[host] = random_.next();
    stop(host, false);
    run(down);
    hosts.restart(host);
  }
  // Starts the host's agent again on this disk, and at the address of `as`.
  void replace(NodeId host, std::optional<wire::Bytes> disk, NodeId as) {
    addresses_[host] = std::to_string(as);
    if (!hosts.up(host)) hosts.restart(host);
    hosts.crash(host);
    hosts.disk(host) = std::move(disk);
    hosts.restart(host);
  }
  void wipe(NodeId host) { replace(host, std::nullopt, host); }
  // As a virtual machine is paused: its clock stops too.
  void freeze(NodeId host, Span span) {
    hosts.pause(host, ticks(span));
    hosts.clock(host).offset -= span;
  }
  void partition(NodeId a, NodeId b, Span span) {
    hosts.block(a, b, ticks(span));
    hosts.block(b, a, ticks(span));
    // Then a real link breaks.
    if (span <= 2 * second) return;
    hosts.later(ticks(2 * second), no_node, [this, a, b] { hosts.disconnect(a, b); });
    hosts.later(ticks(span), no_node, [this, a, b] { hosts.connect(a, b); });
  }
  std::uint64_t messages() const { return std::reduce(hosts.sent().begin(), hosts.sent().end()); }

 private:
  DialingNode make(NodeId host) {
    const Config config{.standalone = options_.standalone,
                        .forms_at_once = options_.on_loopback,
                        .boot = boots_[host],
                        .run = random_.between(1, std::uint64_t{1} << 48U),
                        .longest_lease = longest_lease,
                        .token_floor = options_.token_floor};
    return {{config, peers_, addresses_[host]}, addresses_, dials_strictly};
  }

  void give(NodeId host, const Node::Input& input) { hosts.step(host, Event::given(input), ""); }

  void hear(NodeId host, AnyRef outputs) override {
    const auto& out = outputs.as<Node::Out>();
    for (const Node::Answer& given : out.answers) answers.push_back(given.answer);
    for (const Notice& notice : out.notices) {
      History& history = histories_[notice.id];
      if (const Ticket* ticket = agent(host).ticket(notice.id)) history.ticket = *ticket;
      if (on_notice) on_notice(host, notice);
      if (notice.outcome == Outcome::extended) continue;
      history.outcome = notice.outcome;
      history.when = now();
    }
  }

  Options options_;
  Random random_;
  std::vector<std::string> addresses_;
  std::vector<std::string> peers_;
  std::map<NodeId, std::uint64_t> boots_;
  std::map<RequestId, History> histories_;

 public:
  // It must cause no step.
  std::function<void(NodeId, const Notice&)> on_notice;
  // For agents that start from now on.
  bool dials_strictly = false;
  Span longest_lease = Config{}.longest_lease;
  std::vector<local::Answer> answers;
  sim::Simulation hosts;
};

}  // namespace tacet::lease
