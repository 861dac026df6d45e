#pragma once

// Small protocols, right and wrong, for `run` to run.

#include <csignal>
#include <thread>

#include "tacet/machine/problem.hpp"
#include "tacet/protocol/exclusion/contract.hpp"
#include "tacet/protocol/termination/contract.hpp"

namespace tacet::test {

// Coins are minted within a limit, and each is passed round a ring to node 0, which banks it after a timer.
struct Coins {
  enum class Flaw : std::uint8_t { none, forgets, doubles, asserts, restless, stuck, dies };

  struct Coin {
    static constexpr std::string_view kind = "coin";
  };
  struct Mint {
    static constexpr std::string_view kind = "mint";
  };
  struct Polish {
    static constexpr std::string_view kind = "polish";
  };
  using Message = std::variant<Coin>;
  using Input = std::variant<Mint, Polish>;
  using Out = tacet::Out<Message>;

  template <Flaw Chosen>
  static constexpr Algorithm<Coins> variant(std::string_view name) {
    return {{name, "", {.links = true, .size = true}}, [](const Site&) { return Coins{.flaw = Chosen}; }};
  }
  static std::span<const Algorithm<Coins>> variants() {
    static constexpr Algorithm<Coins> all[] = {
        variant<Flaw::none>("sound"),        variant<Flaw::forgets>("forgets"),
        variant<Flaw::doubles>("doubles"),   variant<Flaw::asserts>("asserts"),
        variant<Flaw::restless>("restless"), variant<Flaw::stuck>("stuck"),
        variant<Flaw::dies>("dies")};
    return all;
  }

  static void define(Problem<Coins>& problem) {
    problem.name("coins", "Coins go round a ring");
    problem.topology("ring");
    const std::uint32_t coins = problem.setting("coins", 5, "How many are minted");
    const bool last_only = problem.flag("last-only", "Only the last node mints");
    problem.inputs([last_only](const Coins& /*node*/, const Site& site, Inputs<Coins>& next) {
      if (!last_only || site.self + 1 == site.size) next.may(Mint{});
      next.may(Polish{});
    });
    problem.limit<Mint>(coins);
    problem.always("no coin is forged", [coins](const Coins& node) { return node.banked <= coins; });
    problem.eventually("every coin is banked",
                       [coins](const World<Coins>& world) { return world[0].banked == coins; });
  }

  void on_start(const Site& site, Out& /*out*/) { degree = site.neighbours.size(); }
  void on(const Site& /*site*/, Polish /*polish*/, Out& /*out*/) { ++polished; }
  void on(const Site& site, Mint /*mint*/, Out& out) { on(site, site.self, Coin{}, out); }
  void on(const Site& site, NodeId /*from*/, Coin coin, Out& out) {
    if (site.self != 0) return out.send((site.self + 1) % site.size, coin);
    ensure(flaw != Flaw::asserts, "no coin comes home");
    while (flaw == Flaw::stuck) std::this_thread::sleep_for(std::chrono::seconds(1));
    ++pending;
    out.set_timer(20);
  }
  void on_timer(const Site& /*site*/, Out& out) {
    if (flaw == Flaw::dies) std::raise(SIGKILL);
    if (flaw == Flaw::restless) out.set_timer(1);
    if (flaw != Flaw::forgets) banked += std::exchange(pending, 0) * (flaw == Flaw::doubles ? 2 : 1);
  }

  Flaw flaw = Flaw::none;
  std::uint32_t banked = 0;
  std::uint32_t pending = 0;
  std::uint32_t polished = 0;
  std::size_t degree = 0;
  TACET_FIELDS(banked, pending, polished, degree);
};

// Node 0 hands out the lock: in turn, to all at once, or only the first time.
struct Lock {
  enum class Flaw : std::uint8_t { none, lavish, miserly };

  struct Ask {
    static constexpr std::string_view kind = "ask";
    bool wanted = false;
    TACET_FIELDS(wanted);
  };
  struct Grant {
    static constexpr std::string_view kind = "grant";
  };
  using Message = std::variant<Ask, Grant>;
  using Out = exclusion::Out<Message>;

  static std::span<const Algorithm<Lock>> variants() {
    static constexpr Algorithm<Lock> all[] = {
        {{"queue", ""}, [](const Site&) { return Lock(); }},
        {{"lavish", ""}, [](const Site&) { return Lock{.flaw = Flaw::lavish}; }},
        {{"miserly", ""}, [](const Site&) { return Lock{.flaw = Flaw::miserly}; }}};
    return all;
  }

  void acquire(const Site& /*site*/, Out& out) { out.send(0, Ask{true}); }
  void release(const Site& /*site*/, Out& out) { out.send(0, Ask{false}); }
  void on(const Site& /*site*/, NodeId /*from*/, Grant /*grant*/, Out& out) { out.grant(); }
  void on(const Site& /*site*/, NodeId from, Ask ask, Out& out) {
    if (ask.wanted) {
      line.push_back(from);
      if (line.size() == 1 || flaw == Flaw::lavish) out.send(from, Grant{});
    } else if (flaw == Flaw::none) {
      line.erase(line.begin());
      if (!line.empty()) out.send(line.front(), Grant{});
    }
  }

  Flaw flaw = Flaw::none;
  std::vector<NodeId> line{};
  TACET_FIELDS(line);
};

// A detector that announces as soon as its node is idle, or never.
struct Guess : termination::CountsByTally<Guess> {
  using Message = std::variant<termination::Done>;
  using Out = termination::Out<Message>;

  explicit Guess(bool at_once) : hasty(at_once) {}
  static std::span<const Algorithm<Guess>> variants() {
    static constexpr Algorithm<Guess> all[] = {{{"hasty", ""}, [](const Site&) { return Guess(true); }},
                                               {{"mute", ""}, [](const Site&) { return Guess(false); }}};
    return all;
  }

  bool may_start(const Site& /*site*/) const { return false; }
  void start(const Site& /*site*/, Out& /*out*/) {}
  void tally(const Site& /*site*/, NodeId /*peer*/, std::uint64_t /*sent*/, std::uint64_t /*received*/,
             Out& /*out*/) {}
  void idle(const Site& /*site*/, Out& out) {
    if (std::exchange(hasty, false)) out.announce();
  }
  void on(const Site& /*site*/, NodeId /*from*/, termination::Done /*done*/, Out& /*out*/) {}

  bool hasty;
  TACET_FIELDS(hasty);
};

}  // namespace tacet::test
