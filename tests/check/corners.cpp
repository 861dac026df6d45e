// Problems on which the simulator and the checker could disagree, for own_protocols.sh.

#include "tacet/cli/lab/own_protocol.hpp"

namespace {

using tacet::NodeId, tacet::Problem, tacet::Site;

struct Ping {
  static constexpr std::string_view kind = "ping";
};

template <class M, tacet::Needs needs = tacet::Needs{}>
struct OneVariant {
  using Message = std::variant<Ping>;
  using Out = tacet::Out<Message>;

  static std::span<const tacet::Algorithm<M>> variants() {
    static constexpr tacet::Algorithm<M> all[] = {{{"only", "", needs}, [](const Site&) { return M(); }}};
    return all;
  }

 private:
  friend M;
  OneVariant() = default;
};

// Five messages go to and fro for ever, so some link always holds three.
struct Backlog : OneVariant<Backlog> {
  bool fired = false;
  TACET_FIELDS(fired);

  void on_start(const Site& site, Out& out) const {
    for (int i = 0; site.self == 0 && i < 5; ++i) out.send(1, Ping{});
    out.set_timer(1);
  }
  void on(const Site& /*site*/, NodeId from, Ping ping, Out& out) const { out.send(from, ping); }
  void on_timer(const Site& /*site*/, Out& /*out*/) { fired = true; }
  static void define(Problem<Backlog>& problem) {
    problem.name("backlog", "");
    problem.always("no timer fires", [](const Backlog& node) { return !node.fired; });
  }
};

// Node 0 acknowledges its second write when its first is on the disk.
struct Writes : OneVariant<Writes> {
  using Out = tacet::Out<Message, int>;
  bool owes = false, forgot = false, heard = false;
  TACET_FIELDS(owes, forgot, heard);

  void on_start(const Site& site, Out& out) const { site.self == 0 ? out.store(1) : out.send(0, Ping{}); }
  void on(const Site& site, NodeId /*from*/, Ping /*ping*/, Out& out) {
    heard = site.self == 1;
    owes = !heard && !forgot;
    if (owes) out.store(2);
  }
  void on_stored(const Site& /*site*/, Out& out) {
    if (std::exchange(owes, false)) out.send(1, Ping{});
  }
  void on_restart(const Site& site, const std::optional<int>& stored, Out& /*out*/) {
    forgot = site.self == 0 && stored != 2;
  }
  static void define(Problem<Writes>& problem) {
    problem.name("writes", "");
    problem.always("durable",
                   [](const tacet::World<Writes>& world) { return !(world[1].heard && world[0].forgot); });
  }
};

// It sends on restarting, before its links are back.
struct Hasty : OneVariant<Hasty> {
  bool waits = false;
  TACET_FIELDS(waits);

  void on_restart(const Site& site, const std::optional<tacet::NothingStored>& /*stored*/, Out& out) {
    waits = true;
    out.send(1 - site.self, Ping{});
  }
  void on(const Site& /*site*/, NodeId from, Ping ping, Out& out) {
    if (!std::exchange(waits, false)) out.send(from, ping);
  }
  void link_up(const Site& /*site*/, NodeId /*peer*/, Out& /*out*/) {}
  void link_down(const Site& /*site*/, NodeId /*peer*/, Out& /*out*/) {}
  static void define(Problem<Hasty>& problem) {
    problem.name("hasty", "");
    problem.eventually("answered", [](const Hasty& node) { return !node.waits; });
  }
};

// It resends only what it is told is lost.
struct Resends : OneVariant<Resends> {
  bool waits = false;
  TACET_FIELDS(waits);

  void on_start(const Site& site, Out& out) {
    waits = site.self == 1;
    if (!waits) out.send(1, Ping{});
    out.note("late");
  }
  void on(const Site& /*site*/, NodeId /*from*/, Ping /*ping*/, Out& /*out*/) { waits = false; }
  void control_lost(const Site& /*site*/, NodeId to, Out& out) const { out.send(to, Ping{}); }
  static void define(Problem<Resends>& problem) {
    problem.name("resends", "");
    problem.eventually("arrives", [](const Resends& node) { return !node.waits; });
    if (problem.flag("late", "")) problem.sometimes("late", [](const Resends&) { return false; });
  }
};

// It is not told of cuts, so it keeps its neighbours.
struct Unaware : OneVariant<Unaware, tacet::Needs{.links = true}> {
  int rounds = 0;
  TACET_FIELDS(rounds);

  void on_start(const Site& /*site*/, Out& out) const { out.set_timer(1); }
  void on(const Site& /*site*/, NodeId /*from*/, Ping /*ping*/, Out& /*out*/) {}
  void on_timer(const Site& site, Out& out) {
    tacet::ensure(site.neighbours.size() == 1, "the neighbour stays");
    out.send(site.neighbours[0], Ping{});
    if (++rounds < 2) out.set_timer(1);
  }
  static void define(Problem<Unaware>& problem) {
    problem.name("unaware", "");
    problem.eventually("done", [](const Unaware& node) { return node.rounds == 2; });
  }
};

}  // namespace

int main(int argc, char** argv) {
  return tacet::lab_main<Backlog, Writes, Hasty, Resends, Unaware>(argc, argv);
}
