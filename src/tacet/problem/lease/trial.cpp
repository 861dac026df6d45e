// The leased lock in the simulator. `load` clients ask again and again. Faults go on until `entries` requests
// have been made. Then each client must be served once more, every member must vote again, and every voter
// must forget every name.

#include "tacet/problem/lease/trial.hpp"

#include <fmt/core.h>

#include "tacet/problem/lease/nemesis.hpp"
#include "tacet/sim/detail/nodes.hpp"

namespace tacet::lease {
namespace {

using sim::MutexOutcome;
using sim::MutexSetup;
using Status = model::Trace::Status;

// A host's clock counts this much for each tick of true time, plus its drift.
constexpr Span tick_span = 1000;
constexpr std::array lock_names{"a", "b"};

std::uint32_t most_members(const MutexSetup& setup) { return std::min(setup.nodes, max_members); }

// Under faults a lease is only 100 mean delays, so that timers race with messages. Without, it is as long as
// 10 s is on a local network.
Config config_for(const MutexSetup& setup, const Guards* guards) {
  const bool faults = setup.faults.any();
  const auto unit = static_cast<Span>(setup.timing->delay.mean()) * tick_span * (faults ? 1 : 1000);
  return {.members = setup.members.value_or(most_members(setup)),
          .longest_lease = 150 * unit,
          .longest_round_trip = 15 * unit,
          .shortest_lease = unit,
          .usual_lease = 100 * unit,
          .resend = (faults ? 10 : 1) * unit,
          .patience = 40 * unit,
          .timer_step = faults ? unit : unit / 20,
          .token_block = faults ? Token{16} : Config{}.token_block,
          .guards = guards};
}

class Trial final : sim::AnyWorkload {
 public:
  Trial(const MutexSetup& setup, const faulty::LeaseVariant& variant, std::uint64_t seed, model::Trace* trace)
      : setup_(setup),
        random_(seed, 2),
        faults_(setup.faults.some(random_)),
        config_(config_for(setup, variant.guards)),
        lease_(config_.usual_lease / tick_span),
        listeners_(config_.members + (needs_spares() ? 2 : 0)),
        formed_(!faults_.any() || !random_.chance(0.25)),
        sim_(sim::protocol_of<Host>({variant.name, variant.summary, Node::needs},
                                    [this](const Site& site) { return make_host(site.self); }),
             {.nodes = std::max(setup.nodes, listeners_),
              .fifo = setup.fifo.value_or(true),
              .delay = setup.timing->delay,
              .machine_ticks = tick_span,
              .seed = seed,
              .trace = trace},
             *this),
        nemesis_(sim_,
                 {.listeners = listeners_,
                  .peers = peers(),
                  .lease = lease_,
                  .faults = faults_,
                  .kill_clients = [this](NodeId host) { kill_clients(host); },
                  .forget_holds = [this] { forget_holds(); }},
                 random_),
        users_(setup.load),
        accountant_(setup.nodes),
        busy_hosts_(sim_.size()) {}

  MutexOutcome run() {
    sim_.attempt([this] { play(); });
    outcome_.fault = sim_.failure();
    outcome_.threw = sim_.threw();
    outcome_.entries = outcome_.lease.grants;
    outcome_.lease.faults = nemesis_.injected();
    for (std::size_t kind = 0; kind < sent_before_.size(); ++kind) {
      outcome_.tallies.push_back({kinds_of<Message>.at(kind), sim_.sent()[kind] - sent_before_.at(kind)});
    }
    if (!faults_.any()) outcome_.figures = accountant_.figures();
    return outcome_;
  }

 private:
  struct User {
    NodeId host = no_node;
    // Its running client, or 0.
    Session client = 0;
    std::size_t lock = 0;
    Ticks asked_at = 0;
    // This request was made after the faults had ended.
    bool last = false;
  };

  bool needs_spares() const {
    return faults_.has(sim::LeaseFaultKind::twins) || faults_.has(sim::LeaseFaultKind::changes);
  }

  std::vector<std::string> peers() const {
    std::vector<std::string> addresses;
    addresses.reserve(config_.members);
    for (NodeId member = 0; member < config_.members; ++member) addresses.push_back(std::to_string(member));
    return addresses;
  }

  Host make_host(NodeId self) const {
    const Span lease = config_.usual_lease;
    Host::Setup setup{.self = self,
                      .node = {config_, peers(), self < listeners_ ? std::to_string(self) : "", 2 * lease},
                      .patience = {lease, lease, lease / 50, lease / 10},
                      .who = std::to_string(self)};
    if (formed_ && self < config_.members) setup.disk = Host::formed(setup.node.peers, self);
    if (!config_.guards->checks_identity()) setup.disk.membership = {};
    return Host(std::move(setup));
  }

  void forget_holds() {
    holds_forgotten_at_ = sim_.now();
    for (History& history : histories_) history.held_until = {};
  }

  void play() {
    for (NodeId host = 0; host < sim_.size(); ++host) {
      // The extremes are what a margin for drift must survive.
      const bool fast = faults_.has(sim::LeaseFaultKind::drift) && random_.chance(0.5);
      sim_.clock(host) = {random_.below(second), fast ? setup_.drift_ppm.value_or(config_.drift_ppm) : 0};
    }
    sim_.start();
    nemesis_.start();
    if (!faults_.any()) sim_.run_for(2 * lease_);
    std::ranges::copy(sim_.sent(), sent_before_.begin());
    last_progress_ = sim_.now();
    for (User& user : users_) ask_later(user);
    while (sim_.failure().empty() && finished_ < users_.size()) {
      if (nemesis_.active() && sim_.now() > setup_.entries * 4 * lease_) end_faults();
      const bool overdue = !nemesis_.active() && sim_.now() > last_progress_ + recovery_time();
      if (overdue || !sim_.step()) give_up("a client still waits, long after the last fault");
    }
    sim_.run_for(recovery_time());
    if (!nemesis_.settled()) give_up("a member cannot vote, long after the last fault");
    for (NodeId host = 0; host < listeners_; ++host) {
      const Node* node = sim_.machine<Host>(host).node();
      if (node == nullptr || !node->lock().locks().empty() || !node->lock().tickets().empty())
        give_up("a member still remembers an idle name");
    }
  }

  Ticks hold_time() const { return setup_.timing->delay.to_ticks(setup_.timing->hold); }
  Ticks recovery_time() const { return ((faults_.any() ? 20 : 10) * lease_) + hold_time(); }

  void end_faults() {
    last_progress_ = sim_.now();
    nemesis_.stop();
  }

  void give_up(const char* why) {
    outcome_.stuck = outcome_.stuck || sim_.failure().empty();
    sim_.fail(why);
  }

  void ask_later(User& user) {
    user.client = 0;
    const Ticks pause = nemesis_.active() ? random_.below(lease_ >> random_.between(1, 6)) : 0;
    sim_.later(pause, no_node, [this, &user] { choose(user); });
  }

  void choose(User& user) {
    if (faults_.any() ? user.last : requests_ == setup_.entries) {
      ++finished_;
      return;
    }
    do {
      user.host = static_cast<NodeId>(random_.below(sim_.size()));
    } while (busy_hosts_[user.host]);
    user.lock = faults_.any() && random_.chance(0.15) ? 1 : 0;
    user.last = !nemesis_.active();
    if (++requests_ == setup_.entries && nemesis_.active()) end_faults();
    if (faults_.any()) return sim_.later(0, user.host, [this, &user] { ask(user); });
    busy_hosts_[user.host] = true;
    accountant_.requested(user.host, sim_.time());
    ask(user);
  }

  void ask(User& user) {
    local::Acquire request{.name = lock_names.at(user.lock), .lease = config_.usual_lease};
    const auto usual = static_cast<std::uint64_t>(request.lease);
    const auto sometimes = [&](double chance) { return !user.last && random_.chance(chance); };
    if (sometimes(0.25)) request.mode = Mode::shared;
    if (sometimes(0.3)) request.lease = static_cast<Span>(random_.between(usual / 2, usual * 3 / 2));
    if (sometimes(0.2)) request.wait = random_.chance(0.5) ? 0 : static_cast<Span>(random_.below(usual));
    if (sometimes(0.1)) request.hold_at_least = static_cast<Span>(random_.below(4 * usual));
    user.client = ++last_client_;
    user.asked_at = sim_.now();
    give(sim_, user.host, Host::Spawn{user.client, std::move(request)}, "asks");
  }

  void leave_later(const User& user, Ticks after) {
    sim_.later(after, user.host, [this, client = user.client] {
      User* user = user_of(client);
      if (user == nullptr) return;
      const bool confirms = faults_.any() && random_.chance(0.5);
      give(sim_, user->host, Host::Finish{client, confirms ? Host::End::confirm : Host::End::release},
           "leaves");
      if (!faults_.any()) accountant_.left(sim_.time());
      busy_hosts_[user->host] = false;
      ask_later(*user);
    });
  }

  void kill_clients(NodeId host) {
    for (User& user : users_) {
      if (user.client == 0 || user.host != host) continue;
      const Host::Finish finish{user.client, random_.chance(0.2) ? Host::End::abort : Host::End::die};
      if (finish.how == Host::End::die) ask_later(user);
      give(sim_, host, finish, finish.how == Host::End::die ? "loses a client" : "aborts a command");
    }
  }

  User* user_of(Session client) {
    const auto found = std::ranges::find(users_, client, &User::client);
    return found == users_.end() ? nullptr : &*found;
  }

  void hear(NodeId host, AnyRef outputs) override {
    const auto& out = outputs.as<Host::Out>();
    if (out.began_write) nemesis_.write_soon(host);
    if (out.holds_changed) judge_holds(host);
    if (out.reviewed) judge_membership(host);
    for (const News& news : out.news) {
      if (sim_.recording() && news.kind != News::Kind::renewed) sim_.note(words_for(news));
      if (news.kind == News::Kind::adopted) ++outcome_.lease.adoptions;
      if (news.kind == News::Kind::lost) ++outcome_.lease.lost_leases;
      if (User* user = user_of(news.client)) react(*user, news);
    }
  }

  void lost(const sim::Pending& message) override { nemesis_.lost(message); }

  void react(User& user, News news) {
    news.hold = user.asked_at < holds_forgotten_at_ ? 0 : news.hold / tick_span;
    if (const char* why = histories_.at(user.lock).add(news, static_cast<Time>(sim_.now()))) sim_.fail(why);
    if (news.kind == News::Kind::entered) {
      ++outcome_.lease.grants;
      last_progress_ = sim_.now();
      if (!faults_.any()) accountant_.entered(user.host, sim_.time());
      leave_later(user, nemesis_.active() ? random_.below((2 * lease_) >> random_.below(8)) : hold_time());
    } else if (news.kind == News::Kind::busy || news.kind == News::Kind::refused) {
      if (!faults_.any()) give_up("a client is refused, with no fault");
      ++outcome_.lease.refusals;
      user.last = false;
      ask_later(user);
    } else if (news.kind == News::Kind::stopped) {
      leave_later(user, 0);
    } else if (news.kind == News::Kind::stopping && random_.chance(0.5)) {
      leave_later(user, random_.below(lease_ / 4));  // The other commands ignore TERM.
    }
  }

  void judge_holds(NodeId host) {
    std::erase_if(holds_, [&](const Hold& hold) { return hold.host == host; });
    const std::size_t others = holds_.size();
    sim_.machine<Host>(host).add_holds(holds_);
    for (std::size_t own = others; own < holds_.size(); ++own) {
      holds_[own].until = static_cast<Time>(sim_.time_of(host, holds_[own].until));
      for (std::size_t other = 0; other < own; ++other) {
        if (const char* why = overlap(holds_[own], holds_[other], static_cast<Time>(sim_.now())))
          sim_.fail(why);
      }
    }
  }

  void judge_membership(NodeId host) {
    const Node* node = sim_.machine<Host>(host).node();
    if (node == nullptr) return;
    const Membership& known = node->membership();
    const auto [first, is_new] = memberships_.try_emplace({known.cluster, known.version}, known);
    if (const char* why = fork(known, first->second)) sim_.fail(why);
    if (is_new && known.version > 0) ++outcome_.lease.changes;
  }

  static std::string words_for(const News& news) {
    constexpr std::array words{
        "enters",     "finds the lock busy", "is refused", "takes over a holder", "begins a minimum hold",
        "is renewed", "loses the lock",      "sends TERM", "has no command left"};
    const std::string what = words.at(static_cast<std::size_t>(news.kind));
    return news.kind == News::Kind::entered ? fmt::format("{} with token {}", what, news.token) : what;
  }

  void show(NodeId node, model::Trace::View& view) override {
    const Host& host = sim_.machine<Host>(node);
    view = {.status = host.node() == nullptr ? Status::down
                      : host.has_waiter()    ? Status::waiting
                                             : Status::idle};
    if (host.node() == nullptr) return;
    const auto holds = [&](const Hold& hold) {
      return hold.host == node && hold.occupies(static_cast<Time>(sim_.now()));
    };
    if (std::ranges::any_of(holds_, holds)) view.status = Status::holding;
    view.variables.emplace_back("phase", to_text(host.node()->phase()));
    view.variables.emplace_back("membership", to_text(host.node()->membership()));
    for (const LockView& lock : host.node()->lock().locks()) {
      std::string claims;
      for (const ClaimView& claim : lock.claims) {
        claims += fmt::format("{}{}{}", claims.empty() ? "" : ", ", claim.who, claim.voted ? " (voted)" : "");
      }
      view.variables.emplace_back("lock " + lock.name, claims);
    }
  }

  const MutexSetup& setup_;
  Random random_;
  sim::LeaseFaults faults_;
  Config config_;
  Ticks lease_;
  // The hosts that have addresses.
  NodeId listeners_;
  bool formed_;
  sim::Simulation sim_;
  Nemesis nemesis_;
  std::vector<User> users_;
  std::vector<Hold> holds_;
  std::array<History, lock_names.size()> histories_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, Membership> memberships_;
  Ticks holds_forgotten_at_ = 0;
  sim::Accountant accountant_;
  // Without faults, a host has one client at a time.
  std::vector<bool> busy_hosts_;
  std::array<std::uint64_t, kinds_of<Message>.size()> sent_before_{};
  Session last_client_ = 0;
  std::uint64_t requests_ = 0;
  std::size_t finished_ = 0;
  Ticks last_progress_ = 0;
  MutexOutcome outcome_;
};

class Experiment final : public sim::MutexExperiment {
 public:
  Experiment(const MutexSetup& setup, const faulty::LeaseVariant& variant)
      : setup_(setup), variant_(variant) {
    if (setup.members == 0U || setup.members > most_members(setup)) {
      throw UsageError(fmt::format("of {} nodes, 1 to {} can be voting members, not {}", setup.nodes,
                                   most_members(setup), *setup.members));
    }
  }

  MutexOutcome run(std::uint64_t seed, model::Trace* trace) const override {
    MutexOutcome outcome = Trial(setup_, variant_, seed, trace).run();
    if (trace != nullptr) trace->outcome = fmt::format("{} grants, none in conflict", outcome.entries);
    return outcome;
  }

 private:
  const MutexSetup& setup_;
  faulty::LeaseVariant variant_;
};

}  // namespace

sim::MutexAlgorithm simulated(const faulty::LeaseVariant& variant) {
  sim::MutexAlgorithm algorithm{.info = {variant.name, variant.summary},
                                .most_nodes = 1000,
                                .usual_timing = sim::MutexTiming{.delay = sim::Delay::uniform(0.5, 1.5)}};
  algorithm.prepare = [variant](const MutexSetup& setup) {
    return std::make_unique<Experiment>(setup, variant);
  };
  return algorithm;
}

}  // namespace tacet::lease
