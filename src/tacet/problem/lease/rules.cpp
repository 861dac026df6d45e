// The leased lock in the checker: its settings, and how its steps are judged and shown.

#include "tacet/base/detail/names.hpp"
#include "tacet/problem/catalogue.hpp"
#include "tacet/problem/lease/moves.hpp"
#include "tacet/protocol/faulty/lease.hpp"

namespace tacet::lease {
namespace {

using check::Envelope;
using check::Expansion;
using check::Verdict;

constexpr Token token_block = 20;

class Rules final : public check::Rules {
 public:
  Rules(Bounds bounds, const FaultBudget& budget) : bounds_(std::move(bounds)), budget_(budget) {}

  void add_moves(Expansion& expansion) const override { Moves(expansion, bounds_).list(); }

  void prepare(Expansion& expansion) const override {
    Moves(expansion, bounds_).prepare();
    const NodeId twin = bounds_.members + bounds_.candidates;
    expansion.set_record(Ledger{
        .left = budget_, .retired = static_cast<std::uint8_t>(twin < expansion.size() ? 1U << twin : 0)});
  }

  std::unique_ptr<check::Summary> summarize(const AnyMachine& machine, const Site& /*site*/) const override {
    const Host& host = machine.value().as<Host>();
    auto view = std::make_unique<View>();
    if (const Node* node = host.node()) {
      view->phase = node->phase();
      view->membership = node->membership();
      view->has_seat = node->membership().seat_at(host.address()) != nobody;
    }
    view->writing = host.writing();
    view->has_state = host.disk().voter.identity != 0;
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
    const Node* node = step.machine.value().as<Host>().node();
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
      if (before.phase == Phase::recovering && node->phase() == Phase::voting) step.note("votes learned");
    }
    const auto& out = step.out.outputs.as<Host::Out>();
    for (const Notice& notice : out.notices) tell(step, notice, node);
    const bool moves_on = node != nullptr && node->membership().version > before.membership.version;
    if (moves_on) step.note("new membership");
    if (node != nullptr && node->phase() == Phase::refused) step.note("refusal");
    if (out.holds_changed || moves_on) step.transition.report = out.news;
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
    for (const check::Local* node : x.next.nodes) {
      if (const char* why = fork(view_of(moved).membership, view_of(node).membership))
        x.blame(Verdict::violation, why);
    }
    for (const News& news : std::any_cast<const std::vector<News>&>(transition.report)) {
      auto ledger = x.next.ledger->record.as<Ledger>();
      if (news.kind == News::Kind::busy && bounds_.faultless && ledger.history.highest[0] == 0)
        x.blame(Verdict::violation, "a lock that nobody has had is called busy");
      if (const char* why = ledger.history.add(news, now)) x.blame(Verdict::violation, why);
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
    const Node* agent = machine.value().as<Host>().node();
    if (agent == nullptr) {
      view = {.status = Status::down};
      return;
    }
    const Status busy = view_of(&node).waits ? Status::waiting : Status::idle;
    view = {.status = view_of(&node).holds.empty() ? busy : Status::holding,
            .variables = variables_of(agent->lock())};
    view.variables.emplace_back("membership", to_text(agent->membership()));
  }

 private:
  // Its bit among events().
  static constexpr std::uint64_t sharing = 1U << 7U;

  static void tell(const check::Observation& step, const Notice& notice, const Node* node) {
    constexpr std::array words{"granted", "extended", "busy", "no majority", "lost"};
    constexpr std::array sights{"grant", "renewal", "busy", "no majority", "lapse"};
    const auto outcome = static_cast<std::size_t>(notice.outcome);
    const bool adopted =
        notice.outcome == Outcome::extended && node != nullptr && notice.id.run != node->config().run;
    step.note(adopted ? "adoption" : sights.at(outcome));
    step.say(words.at(outcome) +
             (notice.token == 0 ? "" : fmt::format(" token={} until={}", notice.token, notice.valid_until)));
  }

  Bounds bounds_;
  FaultBudget budget_;
};

FaultBudget budget_in(const Settings& settings, NodeId members) {
  const auto count = [&](const char* name, std::uint32_t most = 9) {
    return static_cast<std::uint8_t>(settings.count(name, 0, most));
  };
  return {count("ticks"),         count("crashes"),
          count("stops"),         count("wipes", (members - 1) / 2),
          count("cuts"),          count("stalls"),
          count("client-stalls"), count("freezes"),
          count("restores"),      count("twins", members > 1 ? 1 : 0),
          count("rebuilds"),      count("changes")};
}

std::unique_ptr<check::Model> make(const faulty::LeaseVariant& variant, const Settings& settings) {
  const NodeId members = settings.count("nodes", 1, 5);
  const NodeId candidates = settings.count("candidates", 0, 2);
  const FaultBudget budget = budget_in(settings, members);
  const NodeId requesters =
      std::min(settings.count("requesters", 0, 7), budget.twins > 0 ? members - 1 : members + candidates);
  const bool basic = settings.choice("guards", {"all", "basic"}) == 1;
  const bool fresh = settings.flag("fresh");
  Bounds bounds{.members = members,
                .candidates = candidates,
                .requesters = requesters,
                .entries = settings.count("entries", 1, 9),
                .shared = settings.count("shared", 0, requesters),
                .attempts = settings.flag("nonblocking"),
                .hold = settings.count("hold", 0, 9),
                .lagging = settings.count("lagging", 0, 20),
                .patient_clients = budget.client_stalls > 0,
                .livelocks = settings.flag("livelocks"),
                .warm = !fresh && !basic,
                .uneven = settings.flag("uneven"),
                .prompt_greetings = !settings.flag("slow-greetings"),
                .full_disks = settings.flag("full-disks"),
                .faultless = budget.crashes + budget.stops + budget.cuts + budget.stalls +
                                 budget.client_stalls + budget.freezes + budget.twins + budget.rebuilds +
                                 budget.changes ==
                             0};
  Host::Setup setup{.node = {.config = {.forms_at_once = budget.rebuilds == 0,
                                        .longest_lease = lease_ticks,
                                        .longest_round_trip = 0,
                                        .drift_ppm = 0,
                                        .shortest_lease = 1,
                                        .usual_lease = bounds.full_disks ? 1 : lease_ticks,
                                        .resend = 1,
                                        .patience = lease_ticks,
                                        .timer_step = 1,
                                        .token_block = token_block,
                                        .guards = basic ? variant.basic_guards : variant.guards},
                             .patience = never},
                    .patience = {.restart = bounds.patient_clients ? never : 0,
                                 .answer = bounds.patient_clients ? lease_ticks + 1 : never,
                                 .shortest_redial = 0,
                                 .longest_redial = 0},
                    .slow_disk = settings.flag("slow-disks") || bounds.full_disks,
                    .greets_once = basic};
  for (NodeId member = 0; member < members; ++member) setup.node.peers.push_back(std::to_string(member));
  for (NodeId member = 0; member < members; ++member) {
    Stored& disk = bounds.disks.emplace_back(fresh ? Stored{} : Host::formed(setup.node.peers, member));
    if (!setup.node.config.guards->checks_identity()) disk.membership = {};
    if (!fresh && member == 0 && bounds.uneven) disk.voter.ceiling = 5 * token_block;
  }
  const auto make_host = [setup, bounds](const Site& site) {
    Host::Setup own = setup;
    const NodeId role = site.self < bounds.members + bounds.candidates ? site.self : bounds.members - 1;
    own.self = site.self;
    own.node.address = std::to_string(role);
    if (role < bounds.members) own.disk = bounds.disks[role];
    return tacet::erase(Host(std::move(own)));
  };
  const NodeId hosts = members + candidates + budget.twins;
  check::Layout layout{.algorithm = {{variant.name, variant.summary, Node::needs},
                                     &detail::Erased<Host>::type_of(),
                                     make_host},
                       .graph = check::generated_links("complete", hosts),
                       .size_told = hosts,
                       .fifo = true,
                       .filtered = true};
  return check::make_network(std::move(layout), std::make_unique<Rules>(std::move(bounds), budget));
}

check::Family family_for(const faulty::LeaseVariant& variant) {
  using enum Setting::Kind;
  check::Family family{.name = "mutex",
                       .algorithms = {{std::string(variant.name), std::string(variant.summary)}}};
  family.settings = {
      {"requesters", count, "2", "how many of the hosts ask", true},
      {"shared", count, "0", "how many of those ask for a shared lock"},
      {"nonblocking", flag, "no", "requests give up rather than wait"},
      {"hold", count, "0", "the first request's minimum hold, in ticks"},
      {"fresh", flag, "no", "the members start with no stored state"},
      {"uneven", flag, "no", "one member's token counter starts ahead, as after a crash"},
      {"slow-disks", flag, "no", "a write takes time, and a crash loses it"},
      {"slow-greetings", flag, "no",
       "greetings lag as other messages do, and do not arrive as soon as they can"},
      {"full-disks", flag, "no", "no write ends until the faults do, and each request needs one"},
      {"ticks", count, "2", "how far time runs while faults occur (a lease is 2)", true},
      {"crashes", count, "1", "how many times an agent crashes and restarts", true},
      {"lagging", count, "1", "how many one-way links may lag at once (6 is all, on 3 nodes)", true},
      {"stops", count, "0", "how many times an agent stops in good order and restarts"},
      {"wipes", count, "0", "how many of the restarts may find the disk empty"},
      {"restores", count, "0", "how many of the restarts may find the disk as it was at first"},
      {"cuts", count, "0", "how many times a link breaks and loses what is on it"},
      {"stalls", count, "0", "for how many ticks one agent and its messages may stand still"},
      {"freezes", count, "0", "how many times a host is paused, and its clock with it"},
      {"twins", count, "0", "1 if a second process may claim the last seat, empty or with its first disk"},
      {"rebuilds", count, "0", "how many times all members come back empty"},
      {"candidates", count, "0", "how many more hosts there are, which do not vote unless they are added"},
      {"changes", count, "0", "how many times an operator adds or removes a member"},
      {"livelocks", flag, "no", "also look for messages that answer each other for ever"},
      {"client-stalls", count, "0", "how many times a client is paused or killed, or its socket delayed"},
      {.name = "guards",
       .fallback = "all",
       .help = "all; or basic, which trusts every identity, disk and clock",
       .shown = true,
       .unstated = "basic"}};
  for (Setting& setting : family.settings) setting.help.insert(0, "leased-majority: ");
  family.settings.insert(family.settings.begin(),
                         {{"nodes", count, "3", "How many nodes", true},
                          {"entries", count, "1", "How many times each node enters", true}});
  for (const auto& [name, value] : variant.exposed_by) {
    Setting& setting = family.settings[index_of_name("setting", name, family.settings)];
    setting.fallback = value;
    setting.shown = true;
  }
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
