#include "tacet/check/lease/model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <vector>

#include "tacet/base/describe.hpp"
#include "tacet/base/wire.hpp"
#include "tacet/check/lease/world.hpp"

namespace tacet::check {
namespace {

using Client = LeaseHost::Client;
using Kind = LeaseInput::Kind;
using Letter = LeaseLetter;
using World = LeaseWorld;
using lease::Outcome;
using lease::Peer;

// Long enough for a restart's wait and for the lease of every dead request, one after another.
constexpr lease::Time ticks_to_recover = 12;

enum Sight : std::uint8_t { grant, yield, renewal, lapse, busy, adoption, votes_learned, sharing };
constexpr std::array sight_names{"grant", "yield",    "renewal",       "lapse",
                                 "busy",  "adoption", "votes learned", "sharing"};

std::uint32_t pair_bit(Peer a, Peer b) { return 1U << ((std::min(a, b) * 5) + std::max(a, b)); }

std::string bytes_of(const World& world) {
  const wire::Bytes bytes = wire::to_bytes(world);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

World world_of(std::string_view state) { return wire::from_bytes<World>(std::as_bytes(std::span(state))); }

// One move in the making: a copy of the world, and what has happened to it.
class Move {
 public:
  Move(LeaseHosts& hosts, World world, bool narrating)
      : world(std::move(world)), hosts_(hosts), narrating_(narrating) {}

  const LeaseHost& host(Peer node) const { return hosts_.host(world.hosts[node]); }

  void give(Peer node, LeaseInput input) {
    const LeaseHost& before = host(node);
    const LeaseHosts::Transition& transition = hosts_.step(world.hosts[node], input, world.now);
    world.hosts[node] = transition.host;
    if (input.kind == Kind::release) world.judge.leave(node);
    for (const auto& [to, message] : transition.sends) post({node, to, message});
    for (const lease::Event& event : transition.events) judge(node, event);
    if (input.kind == Kind::receive && before.phase == lease::Phase::recovering &&
        host(node).phase == lease::Phase::voting) {
      see(votes_learned);
    }
  }

  void deliver(std::size_t index) {
    const Letter letter = world.letters[index];
    world.letters.erase(world.letters.begin() + static_cast<std::ptrdiff_t>(index));
    const auto* inquire = std::get_if<lease::Inquire>(&hosts_.message(letter.message));
    if (inquire != nullptr && inquire->yield && host(letter.to).client == Client::waiting) see(yield);
    if (narrating_) step.received = transfer(letter);
    give(letter.to, {Kind::receive, letter.from, letter.message});
  }

  // The others do not notice a crash until the host is back. They do notice an orderly stop.
  void take_down(Peer node, Kind how) {
    std::erase_if(world.letters, [&](const Letter& letter) {
      return letter.to == node || (letter.from == node && how == Kind::crash);
    });
    give(node, {how});
  }

  void start(Peer node) {
    std::erase_if(world.letters, [&](const Letter& letter) { return letter.from == node; });
    give(node, {Kind::start});
    for (Peer other = 0; other < world.hosts.size(); ++other) {
      if (other == node || !host(other).up() || (world.cut & pair_bit(node, other)) != 0) continue;
      give(other, {Kind::link_down, node});
      tell_both(node, other, Kind::link_up);
    }
  }

  void cut(Peer a, Peer b) {
    world.cut |= pair_bit(a, b);
    std::erase_if(world.letters,
                  [&](const Letter& letter) { return letter.touches(a) && letter.touches(b); });
    tell_both(a, b, Kind::link_down);
  }

  void mend(Peer a, Peer b) {
    world.cut &= ~pair_bit(a, b);
    if (host(a).up() && host(b).up()) tell_both(a, b, Kind::link_up);
  }

  void tick(Peer stalled) {
    ++world.now;
    for (Peer node = 0; node < world.hosts.size(); ++node) {
      if (node != stalled) give(node, {Kind::tick});
    }
  }

  World world;
  Step step;
  model::LeaseFault fault = model::LeaseFault::none;
  std::uint64_t sights = 0;

 private:
  void see(Sight sight) { sights |= std::uint64_t{1} << sight; }

  Transfer transfer(const Letter& letter) const {
    return {letter.from, letter.to, describe(hosts_.message(letter.message))};
  }

  void tell_both(Peer a, Peer b, Kind kind) {
    give(a, {kind, b});
    give(b, {kind, a});
  }

  void post(const Letter& letter) {
    if (!host(letter.to).up()) return;
    world.letters.insert(std::ranges::upper_bound(world.letters, letter.link(), {}, &Letter::link), letter);
    if (narrating_) step.sent.push_back(transfer(letter));
  }

  void judge(Peer node, const lease::Event& event) {
    auto found = model::LeaseFault::none;
    const char* words = event.outcome == Outcome::busy ? "busy" : "no majority";
    if (event.outcome == Outcome::granted) {
      found = world.judge.enter(world.now, node, host(node).ticket.mode, event.token, event.valid_until);
      see(world.judge.holders(world.now) > 1 ? sharing : grant);
      words = "granted";
    } else if (event.outcome == Outcome::extended) {
      found = world.judge.extend(world.now, node, event.valid_until);
      see(event.id.run / 10 == host(node).restarts ? renewal : adoption);
      words = "extended";
    } else if (event.outcome == Outcome::lost) {
      see(lapse);
      words = "lost";
    } else if (event.outcome == Outcome::busy) {
      see(busy);
    }
    if (found != model::LeaseFault::none) fault = found;
    if (!narrating_) return;
    step.outcomes.push_back(fmt::format("{} {}", node, words));
    if (event.token != 0)
      step.outcomes.back() += fmt::format(" token={} until={}", event.token, event.valid_until);
  }

  LeaseHosts& hosts_;
  bool narrating_;
};

// Lists the moves from one state.
class Expansion {
 public:
  Expansion(LeaseHosts& hosts, std::string_view state, Moves& moves)
      : hosts_(hosts), world_(world_of(state)), moves_(moves), size_(world_.hosts.size()) {}

  void list() {
    if (world_.mended_at) {
      recover();
      return;
    }
    if (deliveries() > world_.left.lagging) return;
    for (Peer node = 0; node < size_; ++node) {
      const LeaseHost& at = host(node);
      if (at.up() && at.client == Client::idle && at.entries_left > 0) simple("acquire", node, Kind::acquire);
      duties_of(node);
      faults_of(node);
    }
    time();
  }

 private:
  const LeaseHost& host(Peer node) const { return hosts_.host(world_.hosts[node]); }

  // While the run recovers, only the first move that is possible is taken.
  template <class... Words>
  void offer(Peer node, const auto& make, fmt::format_string<Words...> command, Words&&... words) {
    if (world_.mended_at && moves_.size() > 0) return;
    Move move(hosts_, world_, moves_.narrating());
    make(move);
    moves_.add(bytes_of(move.world));
    moves_.saw(move.sights);
    if (move.fault != model::LeaseFault::none)
      moves_.blame_move(Verdict::violation, std::string(to_text(move.fault)));
    if (Step* step = moves_.step()) {
      *step = std::move(move.step);
      step->node = node;
      step->command = fmt::format(command, std::forward<Words>(words)...);
    }
  }

  void simple(const char* verb, Peer node, Kind kind) {
    offer(node, [&](Move& move) { move.give(node, {kind}); }, "{} {}", verb, node);
  }

  // Offers one link more than may lag, so that any choice of those can be the ones left. Returns how many.
  std::uint32_t deliveries() {
    std::uint32_t links = 0;
    for (std::size_t index = 0; index < world_.letters.size() && links <= world_.left.lagging; ++index) {
      const Letter& letter = world_.letters[index];
      if (index > 0 && world_.letters[index - 1].link() == letter.link()) continue;
      offer(letter.to, [&](Move& move) { move.deliver(index); }, "deliver {} -> {}", letter.from, letter.to);
      ++links;
    }
    return links;
  }

  // What must happen sooner or later.
  void duties_of(Peer node) {
    if (host(node).writing) simple("write", node, Kind::write);
    if (host(node).client == Client::holding) simple("release", node, Kind::release);
    if (!host(node).up()) offer(node, [&](Move& move) { move.start(node); }, "restart {}", node);
    for (Peer other = node + 1; other < size_; ++other) {
      if ((world_.cut & pair_bit(node, other)) == 0) continue;
      offer(node, [&](Move& move) { move.mend(node, other); }, "mend {} {}", node, other);
    }
  }

  void faults_of(Peer node) {
    const auto fault = [&](std::uint32_t LeaseTrouble::* budget, const auto& make) {
      return [=](Move& move) {
        --(move.world.left.*budget);
        make(move);
      };
    };
    const LeaseTrouble& left = world_.left;
    if (!host(node).up()) {
      if (left.wipes == 0 || host(node).disk.identity == 0) return;
      offer(node, fault(&LeaseTrouble::wipes, [&](Move& move) { move.give(node, {Kind::wipe}); }), "wipe {}",
            node);
      return;
    }
    if (left.crashes > 0) {
      offer(node, fault(&LeaseTrouble::crashes, [&](Move& move) { move.take_down(node, Kind::crash); }),
            "crash {}", node);
    }
    if (left.stops > 0) {
      offer(node, fault(&LeaseTrouble::stops, [&](Move& move) { move.take_down(node, Kind::stop); }),
            "stop {}", node);
    }
    for (Peer other = node + 1; other < size_ && left.cuts > 0; ++other) {
      if (!host(other).up() || (world_.cut & pair_bit(node, other)) != 0) continue;
      offer(node, fault(&LeaseTrouble::cuts, [&](Move& move) { move.cut(node, other); }), "cut {} {}", node,
            other);
    }
  }

  bool quiet_but_for(Peer stalled) const {
    for (Peer node = 0; node < size_; ++node) {
      if (node != stalled && host(node).writing) return false;
    }
    return std::ranges::all_of(world_.letters, [&](const Letter& letter) { return letter.touches(stalled); });
  }

  void time() {
    const auto tick = [](Peer stalled) {
      return [=](Move& move) {
        --move.world.left.ticks;
        if (stalled != lease::nobody) --move.world.left.stalls;
        move.tick(stalled);
      };
    };
    if (world_.left.ticks == 0) {
      const auto end_faults = [](Move& move) {
        move.world.mended_at = move.world.now;
        move.world.left = {};
      };
      if (quiet_but_for(lease::nobody)) offer(0, end_faults, "faults end");
      return;
    }
    if (quiet_but_for(lease::nobody)) offer(0, tick(lease::nobody), "tick all");
    for (Peer node = 0; node < size_ && world_.left.stalls > 0; ++node) {
      if (host(node).up() && quiet_but_for(node)) offer(node, tick(node), "tick without {}", node);
    }
  }

  void recover() {
    bool settled = true;
    for (Peer node = 0; node < size_; ++node) {
      settled = settled && host(node).client != Client::waiting && host(node).phase == lease::Phase::voting;
    }
    if (settled) return;
    deliveries();
    for (Peer node = 0; node < size_; ++node) duties_of(node);
    if (moves_.size() == 0 && world_.now >= *world_.mended_at + ticks_to_recover) {
      moves_.blame_state(Verdict::deadlock,
                         "long after the faults end, a client still waits or a member cannot vote");
      return;
    }
    offer(0, [](Move& move) { move.tick(lease::nobody); }, "tick all");
  }

  LeaseHosts& hosts_;
  const World world_;
  Moves& moves_;
  Peer size_;
};

class LeaseModel final : public Model {
 public:
  LeaseModel(const LeaseCluster& cluster, const LeaseTrouble& trouble)
      : hosts_(cluster), members_(cluster.members) {
    World world;
    world.left = trouble;
    for (Peer node = 0; node < members_; ++node) world.hosts.push_back(hosts_.initial(node));
    Move move(hosts_, world, false);
    for (Peer node = 0; node < members_; ++node) {
      move.start(node);
      if (move.host(node).writing) move.give(node, {Kind::write});
    }
    while (!move.world.letters.empty()) move.deliver(0);
    initial_ = bytes_of(move.world);
  }

  std::string initial() const override { return initial_; }
  void expand(std::string_view state, Moves& moves) const override { Expansion(hosts_, state, moves).list(); }
  std::vector<std::string> events() const override { return {sight_names.begin(), sight_names.end()}; }
  std::size_t memory() const override { return hosts_.memory(); }

  std::vector<std::string> node_names() const override {
    std::vector<std::string> names(members_);
    for (Peer node = 0; node < members_; ++node) names[node] = std::to_string(node);
    return names;
  }

  model::Trace::View view(std::string_view state, std::uint32_t node) const override {
    return hosts_.view(world_of(state).hosts.at(node));
  }

 private:
  mutable LeaseHosts hosts_;
  Peer members_;
  std::string initial_;
};

}  // namespace

std::unique_ptr<Model> make_lease_model(const LeaseCluster& cluster, const LeaseTrouble& trouble) {
  return std::make_unique<LeaseModel>(cluster, trouble);
}

}  // namespace tacet::check
