// The leased lock in the checker. Between two ticks, requests, deliveries, writes and faults happen in every
// order that `lagging` allows. A tick waits for all deliveries and writes, except those of a stalled host.
// After the last tick everything is mended, and one fixed schedule must serve all who still wait.

#include <fmt/core.h>

#include "tacet/check/expansion.hpp"
#include "tacet/problem/catalogue.hpp"
#include "tacet/problem/lease/host.hpp"
#include "tacet/protocol/faulty/lease.hpp"

namespace tacet::lease {
namespace {

using check::Envelope;
using check::Expansion;
using check::Globals;
using check::Verdict;
using Stall = Host::Stall;

// A vote counts only within the tick of its request, and a holder renews at every tick.
constexpr Span lease_ticks = 2;
// Long enough for a restart's wait and for the lease of every dead request, one after another.
constexpr std::uint16_t ticks_to_recover = 12;
constexpr Token token_block = 20;

// The first `requesters` hosts each ask `entries` times. The last `shared` of those ask for a shared lock.
struct Bounds {
  std::uint32_t requesters, entries, shared;
  bool attempts;
  // How many one-way links may lag at once. While more have messages, nothing happens but deliveries.
  std::uint32_t lagging;
  // Without stalls, a client does not wait for an agent that is down, which keeps the search small.
  bool patient_clients;
  bool livelocks;
};

// How much may still go wrong.
struct FaultBudget {
  std::uint8_t ticks, crashes, stops, wipes, cuts, stalls, client_stalls;
  // One more than the time at which the faults ended, or 0.
  std::uint8_t ended;
};

struct Ledger {
  TokenOrder tokens;
  FaultBudget left;
};

struct Record {
  std::uint8_t starts, requests;
};

struct View : check::Summary {
  Phase phase = Phase::stopped;
  bool writing = false, has_state = false, waits = false;
  Stall stall = Stall::none;
  std::vector<Hold> holds;

  bool up() const { return phase != Phase::stopped; }
};

const View& view_of(const check::Local* local) { return static_cast<const View&>(*local->summary); }

// The moves from one state.
class Moves {
 public:
  Moves(Expansion& expansion, const Bounds& bounds)
      : x_(expansion), bounds_(bounds), left_(expansion.now.ledger->record.as<Ledger>().left) {}

  void list() {
    if (!x_.now.flight.empty()) x_.awaits(1);
    if (left_.ended != 0) return recover();
    if (deliveries() > bounds_.lagging) return;
    for (NodeId node = 0; node < x_.size(); ++node) {
      request(node);
      duties(node);
      agent_faults(node);
      client_faults(node);
    }
    time();
  }

  void prepare() {
    for (NodeId node = 0; node < x_.size(); ++node) {
      start(node);
      if (view_of(x_.next.nodes[node]).writing) give(node, Host::Write{});
    }
    while (!x_.next.flight.empty()) x_.deliver(*x_.next.flight.front());
  }

 private:
  const View& at(NodeId node) const { return view_of(x_.now.nodes[node]); }
  Record record(NodeId node) const { return x_.now.nodes[node]->record.as<Record>(); }

  // `variety` tells apart the inputs of one kind that one state of a host may get.
  void give(NodeId node, const Host::Input& input, auto... variety) {
    const auto key = (input.index() * 4) + (0 + ... + static_cast<unsigned>(variety));
    x_.give(node, {.key = static_cast<std::uint32_t>(key), .name = "host", .rationed = true},
            AnyRef::to(input));
  }

  // While the run recovers, only the first move that is possible is taken.
  template <class... Words>
  void offer(const auto& make, fmt::format_string<Words...> command, Words&&... words) {
    if (left_.ended != 0 && x_.moves() > 0) return;
    x_.begin();
    make();
    x_.commit(check::no_fairness, [&] { return fmt::format(command, std::forward<Words>(words)...); });
  }

  void change(const auto& edit) {
    Globals globals = *x_.next.ledger;
    auto ledger = globals.record.as<Ledger>();
    edit(globals, ledger.left);
    globals.record.set(ledger);
    x_.set_globals(globals);
  }

  template <class... Words>
  void fault(std::uint8_t FaultBudget::* kind, const auto& make, fmt::format_string<Words...> command,
             Words&&... words) {
    if (left_.*kind == 0) return;
    const auto strike = [&] {
      change([&](Globals&, FaultBudget& left) { --(left.*kind); });
      make();
    };
    offer(strike, command, std::forward<Words>(words)...);
  }

  // Offers one link more than may lag, so that any choice of those can be the ones left. Returns how many.
  std::uint32_t deliveries() {
    std::uint32_t links = 0;
    const std::uint32_t most = left_.ended != 0 ? 0 : bounds_.lagging;
    for (std::size_t index = 0; index < x_.now.flight.size() && links <= most; ++index) {
      if (!x_.now.heads_queue(index)) continue;
      const Envelope& envelope = *x_.now.flight[index];
      offer([&] { x_.deliver(envelope); }, "deliver {} -> {}", envelope.from, envelope.to);
      ++links;
    }
    return links;
  }

  void request(NodeId node) {
    const View& host = at(node);
    if (node >= bounds_.requesters || record(node).requests == bounds_.entries) return;
    if (!host.up() || host.waits || !host.holds.empty()) return;
    const Mode mode = node + bounds_.shared >= bounds_.requesters ? Mode::shared : Mode::exclusive;
    const Host::Spawn spawn{
        record(node).requests,
        {.name = "x", .mode = mode, .lease = lease_ticks, .wait = bounds_.attempts ? 0 : never}};
    offer([&] { give(node, spawn); }, "acquire {}", node);
  }

  void finish(NodeId node, Host::End how) { give(node, Host::Finish{record(node).requests - 1U, how}, how); }

  // What must happen sooner or later.
  void duties(NodeId node) {
    const View& host = at(node);
    if (host.writing) offer([&] { give(node, Host::Write{}); }, "write {}", node);
    if (host.stall != Stall::none) offer([&] { give(node, Stall::none); }, "resume {}", node);
    if (!host.holds.empty() && host.stall != Stall::pause) {
      offer([&] { finish(node, bounds_.patient_clients ? Host::End::confirm : Host::End::release); },
            "release {}", node);
    }
    if (!host.up()) offer([&] { start(node); }, "restart {}", node);
    for (NodeId other = node + 1; other < x_.size(); ++other) {
      if (x_.now.ledger->is_cut(node, other))
        offer([&] { toggle_link(node, other); }, "mend {} {}", node, other);
    }
  }

  // The others do not notice that an agent is down until it is back. What it sent at an orderly stop arrives.
  void agent_faults(NodeId node) {
    if (!at(node).up()) {
      if (at(node).has_state) fault(&FaultBudget::wipes, [&] { give(node, Host::Wipe{}); }, "wipe {}", node);
      return;
    }
    const auto take_down = [&](bool orderly) {
      x_.lose_all([&](const Envelope& sent) { return sent.to == node || (sent.from == node && !orderly); });
      orderly ? give(node, Stop{}) : give(node, Host::Crash{});
    };
    fault(&FaultBudget::crashes, [&] { take_down(false); }, "crash {}", node);
    fault(&FaultBudget::stops, [&] { take_down(true); }, "stop {}", node);
    for (NodeId other = node + 1; other < x_.size(); ++other) {
      if (!at(other).up() || x_.now.ledger->is_cut(node, other)) continue;
      fault(&FaultBudget::cuts, [&] { toggle_link(node, other); }, "cut {} {}", node, other);
    }
  }

  void client_faults(NodeId node) {
    const View& host = at(node);
    if (host.stall != Stall::none || (!host.waits && host.holds.empty())) return;
    constexpr auto budget = &FaultBudget::client_stalls;
    const auto stall = [&](Stall how) { return [this, node, how] { give(node, how, how); }; };
    fault(budget, stall(Stall::socket), "delay socket {}", node);
    fault(budget, stall(Stall::pause), "pause client {}", node);
    if (host.waits) fault(budget, stall(Stall::pause_at_entry), "pause at entry {}", node);
    fault(budget, [&] { finish(node, Host::End::die); }, "kill client {}", node);
  }

  void start(NodeId node) {
    x_.lose_all([&](const Envelope& sent) { return sent.from == node; });
    give(node, Host::Start{(record(node).starts * 10U) + node + 1});
    for (NodeId other = 0; other < x_.size(); ++other) {
      if (other == node || !view_of(x_.next.nodes[other]).up() || x_.next.ledger->is_cut(node, other))
        continue;
      x_.tell(other, {.kind = Event::Kind::link_down, .peer = node});
      x_.tell_both(node, other, Event::Kind::link_up);
    }
  }

  void toggle_link(NodeId a, NodeId b) {
    const Event::Kind news = x_.toggle_link(a, b);
    if (at(a).up() && at(b).up()) x_.tell_both(a, b, news);
  }

  bool quiet_but_for(NodeId stalled) const {
    for (NodeId node = 0; node < x_.size(); ++node) {
      if (node != stalled && at(node).writing) return false;
    }
    return std::ranges::all_of(
        x_.now.flight, [&](const Envelope* sent) { return sent->from == stalled || sent->to == stalled; });
  }

  // The clients of a stalled agent go on.
  void tick(NodeId stalled) {
    change([](Globals& globals, FaultBudget& left) {
      ++globals.time;
      if (left.ticks > 0) --left.ticks;
    });
    for (NodeId node = 0; node < x_.size(); ++node) give(node, Host::Tick{node != stalled}, node != stalled);
  }

  void time() {
    if (left_.ticks == 0) {
      const auto end = [](Globals& globals, FaultBudget& left) {
        left = {.ended = static_cast<std::uint8_t>(globals.time + 1)};
      };
      if (quiet_but_for(no_node)) offer([&] { change(end); }, "faults end");
      return;
    }
    if (quiet_but_for(no_node)) offer([&] { tick(no_node); }, "tick all");
    for (NodeId node = 0; node < x_.size() && left_.stalls > 0; ++node) {
      if (at(node).up() && quiet_but_for(node))
        fault(&FaultBudget::stalls, [&] { tick(node); }, "tick without {}", node);
    }
  }

  void recover() {
    const auto settled = [](const check::Local* node) {
      return !view_of(node).waits && view_of(node).phase == Phase::voting;
    };
    if (std::ranges::all_of(x_.now.nodes, settled)) return;
    deliveries();
    for (NodeId node = 0; node < x_.size(); ++node) duties(node);
    if (x_.moves() == 0 && x_.now.ledger->time + 1 >= left_.ended + ticks_to_recover) {
      x_.blame_state(Verdict::deadlock,
                     "long after the faults end, a client still waits or a member cannot vote");
      return;
    }
    offer([&] { tick(no_node); }, "tick all");
  }

  Expansion& x_;
  const Bounds& bounds_;
  const FaultBudget left_;
};

class Rules final : public check::Rules {
 public:
  Rules(const Bounds& bounds, const FaultBudget& budget) : bounds_(bounds), budget_(budget) {}

  void add_moves(Expansion& expansion) const override { Moves(expansion, bounds_).list(); }

  void prepare(Expansion& expansion) const override {
    expansion.set_record(Ledger{.left = budget_});
    Moves(expansion, bounds_).prepare();
  }

  std::unique_ptr<check::Summary> summarize(const AnyMachine& machine, const Site& /*site*/) const override {
    const Host& host = machine.value().as<Host>();
    auto view = std::make_unique<View>();
    if (host.lock() != nullptr) view->phase = host.lock()->phase();
    view->writing = host.writing();
    view->has_state = host.disk().identity != 0;
    view->waits = host.has_waiter();
    view->stall = host.stall();
    host.add_holds(view->holds);
    return view;
  }

  bool carries(const check::State& state, const Envelope& envelope) const override {
    return view_of(state.nodes[envelope.to]).up();
  }

  void observe(const check::Observation& step) const override {
    // Ticks stand in for the timers, and the agent knows its links.
    step.node.timers = 0;
    step.node.links = 0;
    const LeasedMajority* lock = step.machine.value().as<Host>().lock();
    const View& before = view_of(step.transition.previous);
    if (step.event.kind == Event::Kind::input) {
      const auto& input = step.event.input.as<Host::Input>();
      auto record = step.node.record.as<Record>();
      if (std::holds_alternative<Host::Start>(input)) ++record.starts;
      if (std::holds_alternative<Host::Spawn>(input)) ++record.requests;
      step.node.record.set(record);
    } else if (step.event.kind == Event::Kind::message) {
      const auto message = wire::from_bytes<Message>(step.event.bytes.value());
      const auto* inquire = std::get_if<Inquire>(&message);
      if (inquire != nullptr && inquire->yield && before.waits) step.note("yield");
      if (before.phase == Phase::recovering && lock->phase() == Phase::voting) step.note("votes learned");
    }
    const auto& out = step.out.outputs.as<Host::Out>();
    for (const Notice& notice : out.notices) tell(step, notice, lock);
    if (out.holds_changed) step.transition.report = out.news;
  }

  void judge(Expansion& x, const check::Transition& transition) const override {
    const Time now = x.next.ledger->time;
    const check::Local* moved = x.next.nodes[transition.next->node];
    for (const Hold& hold : view_of(moved).holds) {
      for (const check::Local* node : x.next.nodes) {
        for (const Hold& other : view_of(node).holds) {
          if (&other == &hold) continue;
          if (const char* why = overlap(hold, other, now)) x.blame(Verdict::violation, why);
          if (hold.occupies(now) && other.occupies(now)) x.saw(sharing);
        }
      }
    }
    for (const Host::News& news : std::any_cast<const std::vector<Host::News>&>(transition.report)) {
      if (news.kind != Host::News::Kind::entered) continue;
      auto ledger = x.next.ledger->record.as<Ledger>();
      if (const char* why = ledger.tokens.enter(news.mode, news.token)) x.blame(Verdict::violation, why);
      x.set_record(ledger);
    }
  }

  std::vector<std::string> events() const override {
    std::vector<std::string> all{"grant",    "yield",         "renewal", "lapse", "busy",
                                 "adoption", "votes learned", "sharing", "kill"};
    if (bounds_.patient_clients) all.insert(all.end(), {"stale grant", "late start"});
    return all;
  }

  // Time waits for the messages, so no other judge sees an endless exchange.
  bool has_goals() const override { return bounds_.livelocks; }
  std::string starved(unsigned /*goal*/) const override { return "the agents answer each other for ever"; }

  void show(const check::Local& node, const AnyMachine& machine, const Site& /*site*/,
            model::Trace::View& view) const override {
    using Status = model::Trace::Status;
    const LeasedMajority* lock = machine.value().as<Host>().lock();
    if (lock == nullptr) {
      view = {.status = Status::down};
      return;
    }
    const Status busy = view_of(&node).waits ? Status::waiting : Status::idle;
    view = {.status = view_of(&node).holds.empty() ? busy : Status::holding,
            .variables = variables_of(*lock)};
  }

 private:
  // Its bit among events().
  static constexpr std::uint64_t sharing = 1U << 7U;

  static void tell(const check::Observation& step, const Notice& notice, const LeasedMajority* lock) {
    constexpr std::array words{"granted", "extended", "busy", "no majority", "lost"};
    constexpr std::array sights{"grant", "renewal", "busy", "no majority", "lapse"};
    const auto outcome = static_cast<std::size_t>(notice.outcome);
    const bool adopted =
        notice.outcome == Outcome::extended && lock != nullptr && notice.id.run != lock->config().run;
    step.note(adopted ? "adoption" : sights.at(outcome));
    step.say(words.at(outcome) +
             (notice.token == 0 ? "" : fmt::format(" token={} until={}", notice.token, notice.valid_until)));
  }

  Bounds bounds_;
  FaultBudget budget_;
};

std::unique_ptr<check::Model> make(const faulty::LeaseVariant& variant, const Settings& settings) {
  const auto count = [&](const char* name, std::uint32_t most = 9) {
    return static_cast<std::uint8_t>(settings.count(name, 0, most));
  };
  const NodeId members = settings.count("nodes", 1, 5);
  const NodeId requesters = std::min(settings.count("requesters", 1, 5), members);
  const FaultBudget budget{
      count("ticks"), count("crashes"), count("stops"),        count("wipes", (members - 1) / 2),
      count("cuts"),  count("stalls"),  count("client-stalls")};
  const Bounds bounds{requesters,
                      settings.count("entries", 1, 9),
                      count("shared", requesters),
                      settings.flag("nonblocking"),
                      count("lagging", 20),
                      budget.client_stalls > 0,
                      settings.flag("livelocks")};
  const Host::Setup setup{.config = {.members = members,
                                     .longest_lease = lease_ticks,
                                     .longest_round_trip = 0,
                                     .drift_ppm = 0,
                                     .shortest_lease = 1,
                                     .usual_lease = lease_ticks,
                                     .resend = 1,
                                     .patience = lease_ticks,
                                     .timer_step = 1,
                                     .token_block = token_block,
                                     .guards = variant.guards},
                          .patience = {.restart = bounds.patient_clients ? never : 0,
                                       .answer = bounds.patient_clients ? lease_ticks + 1 : never,
                                       .shortest_redial = 0,
                                       .longest_redial = 0},
                          .formed = !settings.flag("fresh"),
                          .slow_disk = settings.flag("slow-disks")};
  const auto make_host = [setup, uneven = settings.flag("uneven")](const Site& site) {
    Host::Setup own = setup;
    own.config.self = site.self;
    if (uneven && site.self == 0) own.ceiling = 5 * token_block;
    return tacet::erase(Host(own));
  };
  check::Layout layout{.algorithm = {{variant.name, variant.summary, LeasedMajority::needs},
                                     &detail::Erased<Host>::type_of(),
                                     make_host},
                       .graph = check::generated_links("complete", members),
                       .size_told = members,
                       .fifo = true,
                       .filtered = true};
  return check::make_network(std::move(layout), std::make_unique<Rules>(bounds, budget));
}

check::Family family_for(const faulty::LeaseVariant& variant) {
  using Kind = Setting::Kind;
  // A known-faulty variant meets, by default, the faults that its missing guard is for.
  const bool late = variant.name.ends_with("late-entry");
  const bool uneven = variant.name.ends_with("counter");
  const bool stalls = late || uneven;
  check::Family family;
  family.name = "mutex";
  family.algorithms = {{std::string(variant.name), std::string(variant.summary)}};
  family.settings = {
      {"nodes", Kind::count, "3", "How many nodes", true},
      {"entries", Kind::count, "1", "How many times each node enters", true},
      {"requesters", Kind::count, "2", "leased-majority: how many of the members ask", true},
      {"shared", Kind::count, "0", "leased-majority: how many of those ask for a shared lock"},
      {"nonblocking", Kind::flag, "no", "leased-majority: requests give up rather than wait"},
      {"fresh", Kind::flag, "no", "leased-majority: the members start with no stored state"},
      {"uneven", Kind::flag, uneven ? "yes" : "no",
       "leased-majority: one member's token counter starts ahead, as after a crash", uneven},
      {"slow-disks", Kind::flag, "no", "leased-majority: a write takes time, and a crash loses it"},
      {"ticks", Kind::count, "2", "leased-majority: how far time runs while faults occur (a lease is 2)",
       true},
      {"crashes", Kind::count, stalls ? "0" : "1",
       "leased-majority: how many times an agent crashes and restarts", true},
      {"lagging", Kind::count, late ? "2" : "1",
       "leased-majority: how many one-way links may lag at once (6 is all, on 3 nodes)", true},
      {"stops", Kind::count, "0",
       "leased-majority: how many times an agent stops in good order and restarts"},
      {"wipes", Kind::count, "0", "leased-majority: how many of the restarts may find the disk empty"},
      {"cuts", Kind::count, "0", "leased-majority: how many times a link breaks and loses what is on it"},
      {"stalls", Kind::count, stalls ? "2" : "0",
       "leased-majority: for how many ticks one agent and its messages may stand still", stalls},
      {"livelocks", Kind::flag, "no",
       "leased-majority: also look for messages that answer each other for ever"},
      {"client-stalls", Kind::count, "0",
       "leased-majority: how many times a client is paused or killed, or its socket delayed"},
  };
  family.make = [&variant](const Settings& settings) { return make(variant, settings); };
  return family;
}

}  // namespace
}  // namespace tacet::lease

void tacet::problem::add_lease(Problems& all) {
  const std::size_t first = all.searched.size();
  for (const faulty::LeaseVariant& variant : faulty::lease_variants())
    all.searched.push_back(lease::family_for(variant));
  all.searched[first].examples = "  tacet check mutex --algorithm leased-majority --nodes 3 --crashes 1\n";
}
