#include "tacet/problem/lease/model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "tacet/check/encoding.hpp"
#include "tacet/problem/lease/move.hpp"

namespace tacet::check {
namespace {

using Client = LeaseHost::Client;
using Kind = LeaseInput::Kind;
using Letter = LeaseLetter;
using World = LeaseWorld;
using lease::Peer;

// Long enough for a restart's wait and for the lease of every dead request, one after another.
constexpr lease::Time ticks_to_recover = 12;

// Lists the moves from one state.
class Expansion {
 public:
  Expansion(LeaseHosts& hosts, std::string_view state, Moves& moves)
      : hosts_(hosts), world_(from_state<World>(state)), moves_(moves), size_(world_.hosts.size()) {}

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
    LeaseMove move(hosts_, world_, moves_.narrating());
    make(move);
    moves_.add(to_state(move.world));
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
    offer(node, [&](LeaseMove& move) { move.give(node, {kind}); }, "{} {}", verb, node);
  }

  // Offers one link more than may lag, so that any choice of those can be the ones left. Returns how many.
  std::uint32_t deliveries() {
    std::uint32_t links = 0;
    for (std::size_t index = 0; index < world_.letters.size() && links <= world_.left.lagging; ++index) {
      const Letter& letter = world_.letters[index];
      if (index > 0 && world_.letters[index - 1].link() == letter.link()) continue;
      offer(
          letter.to, [&](LeaseMove& move) { move.deliver(index); }, "deliver {} -> {}", letter.from,
          letter.to);
      ++links;
    }
    return links;
  }

  // What must happen sooner or later.
  void duties_of(Peer node) {
    if (host(node).writing) simple("write", node, Kind::write);
    if (host(node).client == Client::holding) simple("release", node, Kind::release);
    if (!host(node).up()) offer(node, [&](LeaseMove& move) { move.start(node); }, "restart {}", node);
    for (Peer other = node + 1; other < size_; ++other) {
      if (!world_.is_cut(node, other)) continue;
      offer(node, [&](LeaseMove& move) { move.mend(node, other); }, "mend {} {}", node, other);
    }
  }

  void faults_of(Peer node) {
    const auto fault = [&](std::uint32_t LeaseTrouble::* budget, const auto& make) {
      return [=](LeaseMove& move) {
        --(move.world.left.*budget);
        make(move);
      };
    };
    const LeaseTrouble& left = world_.left;
    if (!host(node).up()) {
      if (left.wipes == 0 || host(node).disk.identity == 0) return;
      offer(node, fault(&LeaseTrouble::wipes, [&](LeaseMove& move) { move.give(node, {Kind::wipe}); }),
            "wipe {}", node);
      return;
    }
    if (left.crashes > 0) {
      offer(node, fault(&LeaseTrouble::crashes, [&](LeaseMove& move) { move.take_down(node, Kind::crash); }),
            "crash {}", node);
    }
    if (left.stops > 0) {
      offer(node, fault(&LeaseTrouble::stops, [&](LeaseMove& move) { move.take_down(node, Kind::stop); }),
            "stop {}", node);
    }
    for (Peer other = node + 1; other < size_ && left.cuts > 0; ++other) {
      if (!host(other).up() || world_.is_cut(node, other)) continue;
      offer(node, fault(&LeaseTrouble::cuts, [&](LeaseMove& move) { move.cut(node, other); }), "cut {} {}",
            node, other);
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
      return [=](LeaseMove& move) {
        --move.world.left.ticks;
        if (stalled != lease::nobody) --move.world.left.stalls;
        move.tick(stalled);
      };
    };
    if (world_.left.ticks == 0) {
      const auto end_faults = [](LeaseMove& move) {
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
    offer(0, [](LeaseMove& move) { move.tick(lease::nobody); }, "tick all");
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
    LeaseMove move(hosts_, world, false);
    for (Peer node = 0; node < members_; ++node) {
      move.start(node);
      if (move.host(node).writing) move.give(node, {Kind::write});
    }
    while (!move.world.letters.empty()) move.deliver(0);
    initial_ = to_state(move.world);
  }

  std::string initial() const override { return initial_; }
  void expand(std::string_view state, Moves& moves) const override { Expansion(hosts_, state, moves).list(); }
  std::vector<std::string> events() const override {
    return {LeaseMove::sight_names.begin(), LeaseMove::sight_names.end()};
  }
  std::size_t memory() const override { return hosts_.memory(); }

  std::vector<std::string> node_names() const override { return numbered_names(members_); }

  model::Trace::View view(std::string_view state, std::uint32_t node) const override {
    return hosts_.view(from_state<World>(state).hosts.at(node));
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
