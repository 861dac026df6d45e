// The workload that runs any stated problem: each fault breaks the variant that ignores it, and no other.

#include "tacet/sim/stated.hpp"

#include <gtest/gtest.h>

#include "tacet/machine/problem.hpp"

namespace tacet::sim {
namespace {

// Node 0 pays node 1, which must book each payment once.
struct Payment {
  enum class Flaw : std::uint8_t { none, no_resend, no_filter, no_store, never_stops };

  struct Pay {
    static constexpr std::string_view kind = "pay";
    std::uint32_t number = 0;
    TACET_FIELDS(number);
  };
  struct Ack {
    static constexpr std::string_view kind = "ack";
    std::uint32_t number = 0;
    TACET_FIELDS(number);
  };
  struct Order {
    static constexpr std::string_view kind = "order";
  };
  struct Books {
    std::uint32_t ordered = 0;
    std::uint32_t settled = 0;
    TACET_FIELDS(ordered, settled);
  };
  using Message = std::variant<Pay, Ack>;
  using Input = std::variant<Order>;
  using Out = tacet::Out<Message, Books>;

  template <Flaw chosen>
  static Payment make(const Site&) {
    return {chosen};
  }
  static std::span<const Algorithm<Payment>> variants() {
    static constexpr Algorithm<Payment> all[] = {{{"sound", ""}, make<Flaw::none>},
                                                 {{"no-resend", ""}, make<Flaw::no_resend>},
                                                 {{"no-filter", ""}, make<Flaw::no_filter>},
                                                 {{"no-store", ""}, make<Flaw::no_store>},
                                                 {{"never-stops", ""}, make<Flaw::never_stops>}};
    return all;
  }

  void on(const Site& site, Order, Out& out) {
    ++books.ordered;
    out.store(books);
    on_timer(site, out);
  }
  void on_timer(const Site&, Out& out) {
    if (books.settled < books.ordered) out.send(1, Pay{books.ordered});
    if (flaw == Flaw::no_resend || flaw == Flaw::no_filter) return;
    if (books.settled < books.ordered || flaw == Flaw::never_stops) out.set_timer(3);
  }
  void on(const Site&, NodeId from, Pay pay, Out& out) {
    if (flaw == Flaw::no_filter || pay.number == books.settled + 1) ++books.settled;
    if (flaw != Flaw::no_store) out.store(books);
    out.send(from, Ack{pay.number});
  }
  void on(const Site&, NodeId, Ack ack, Out& out) {
    books.settled = std::max(books.settled, ack.number);
    out.store(books);
  }
  void on_restart(const Site& site, const std::optional<Books>& stored, Out& out) {
    books = stored.value_or(Books());
    if (site.self == 0) on_timer(site, out);
  }

  static void define(Problem<Payment>& problem) {
    using All = World<Payment>;
    problem.name("payment", "");
    problem.inputs([](const Payment& node, const Site& site, Inputs<Payment>& next) {
      if (site.self == 0 && node.books.settled == node.books.ordered) next.may(Order());
    });
    problem.limit<Order>(3);
    problem.always("no more than three", [](const Payment& node) { return node.books.ordered <= 3; });
    problem.always("booked once",
                   [](const All& all) { return !all.up(0) || all[1].books.settled <= all[0].books.ordered; });
    problem.eventually("booked", [](const All& all) { return all[1].books.settled == all[0].books.ordered; });
    problem.sometimes("three", [](const Payment& node) { return node.books.settled == 3; });
    problem.sometimes("four", [](const Payment& node) { return node.books.ordered == 4; });
  }

  Flaw flaw = Flaw::none;
  Books books{};
  TACET_FIELDS(books);
};

template <class M>
Specification specify(const std::string& algorithm) {
  return problem_of<M>().specify({"", {{"algorithm", algorithm}}});
}

StatedResult pay(const std::string& algorithm, const tacet::Faults& faults, unsigned threads = 0) {
  return simulate_stated(specify<Payment>(algorithm), {.nodes = 2, .faults = faults, .steps = 1000},
                         {.count = 200, .threads = threads});
}

std::string cause(const StatedResult& result) {
  return result.first_failure ? result.first_failure->cause : "";
}

TEST(Stated, PassesWhatSurvivesItsFaults) {
  for (const char* algorithm : {"no-resend", "no-filter", "no-store"})
    EXPECT_EQ(cause(pay(algorithm, {})), "");
  const StatedResult result =
      pay("sound", {.crashes = 2, .losses = 2, .duplicates = 2, .cuts = 1, .partitions = 1});
  EXPECT_EQ(cause(result), "");
  EXPECT_EQ(result.endless, 0);
  EXPECT_EQ(result.faults_struck.max(), 8);
  EXPECT_EQ(result.inputs.min(), 0);
  EXPECT_EQ(result.inputs.max(), 3);
  EXPECT_GT(result.sometimes.at(0).second, 50);
  EXPECT_EQ(result.sometimes.at(1), std::pair(std::string("four"), std::uint64_t{0}));
}

TEST(Stated, StrikesEachKindOfFault) {
  for (const tacet::Faults faults :
       {tacet::Faults{.losses = 1}, {.cuts = 1}, {.partitions = 1}, {.crashes = 1}})
    EXPECT_EQ(cause(pay("no-resend", faults)), "\"booked\" never comes true, and nothing more has to happen");
  EXPECT_EQ(cause(pay("no-resend", {.duplicates = 2})), "");
  EXPECT_EQ(cause(pay("no-filter", {.duplicates = 1})), "\"booked once\" does not hold");
  EXPECT_GT(pay("no-store", {.crashes = 1}).stuck, 0);
  EXPECT_EQ(cause(pay("no-store", {.losses = 2})), "");
}

TEST(Stated, ReportsARunThatNeverEnds) {
  const StatedResult harmless = pay("never-stops", {.crashes = 1});
  EXPECT_EQ(cause(harmless), "");
  EXPECT_GT(harmless.endless, 100);
  // The payer asks a dead node for ever.
  const StatedResult result = pay("sound", {.deaths = 1});
  EXPECT_GT(result.endless, 0);
  EXPECT_GE(result.stuck, result.endless);
}

TEST(Stated, RepeatsItselfOnAnyNumberOfThreads) {
  const StatedResult one = pay("no-store", {.crashes = 1}, 1);
  const StatedResult three = pay("no-store", {.crashes = 1}, 3);
  EXPECT_EQ(one.time.mean(), three.time.mean());
  ASSERT_EQ(one.first_failure.value().seed, three.first_failure.value().seed);
  const model::Trace trace =
      trace_stated(specify<Payment>("no-store"), {.nodes = 2, .faults = {.crashes = 1}, .steps = 1000},
                   one.first_failure.value().seed);
  EXPECT_TRUE(trace.fault);
  EXPECT_EQ(trace.outcome, cause(one));
}

// Node 0 sends two jobs and a goodbye. Node 1 takes a job, or its timer, only once it has opened.
struct Shop {
  struct Job {
    static constexpr std::string_view kind = "job";
    static constexpr bool basic = true;
  };
  struct Bye {
    static constexpr std::string_view kind = "bye";
  };
  struct Open {
    static constexpr std::string_view kind = "open";
  };
  struct Take {
    static constexpr std::string_view kind = "take";
  };
  using Message = std::variant<Job, Bye>;
  using Input = std::variant<Open, Take>;
  using Out = tacet::Out<Message>;

  static std::span<const Algorithm<Shop>> variants() {
    static constexpr Algorithm<Shop> all[] = {{{"shop", ""}, [](const Site&) { return Shop(); }}};
    return all;
  }
  void on_start(const Site& site, Out& out) {
    if (site.self == 1) return out.set_timer(0);
    for (const Message& message : {Message(Job()), Message(Job()), Message(Bye())}) out.send(1, message);
  }
  void on(const Site&, Open, Out&) { open = true; }
  void on(const Site&, Take, Out&) { ++jobs; }
  void on(const Site&, NodeId, Bye, Out&) { gone = true; }
  void on_timer(const Site&, Out&) { rang = true; }

  static void define(Problem<Shop>& problem) {
    using All = World<Shop>;
    problem.inputs([](const Shop& node, const Site&, Inputs<Shop>& next) {
      if (!node.open) next.must(Open());
    });
    problem.receive([](const Shop& node, const Site&, NodeId, const Message&, Inputs<Shop>& next) {
      if (node.open) next.must(Take());
    });
    problem.always("shut", [](const Shop& node) { return node.open || (node.jobs == 0 && !node.rang); });
    problem.always("0 opens first", [](const All& all) { return all[0].open || !all[1].open; });
    problem.always("nothing vanishes", [](const All& all) {
      return all.messages().size() + all[1].jobs + (all[1].gone ? 1 : 0) == 3;
    });
    problem.eventually("done", [](const All& all) { return all[1].jobs == 2 && all[1].rang && all[1].gone; });
    problem.sometimes("overtaken", [](const Shop& node) { return node.gone && node.jobs < 2; });
  }

  bool open = false;
  bool rang = false;
  bool gone = false;
  std::uint32_t jobs = 0;
  TACET_FIELDS(open, rang, gone, jobs);
};

TEST(Stated, HoldsBackWhatANodeCannotTakeYet) {
  Specification shop = specify<Shop>("shop");
  shop.takes_timer = [](AnyRef node, auto...) { return node.as<Shop>().open; };
  shop.admits = [](const AnyWorld& world, NodeId node, AnyRef) {
    return node == 0 || world.node(0).as<Shop>().open;
  };
  for (const bool fifo : {false, true}) {
    const StatedResult result = simulate_stated(shop, {.nodes = 2, .fifo = fifo}, {.count = 200});
    EXPECT_EQ(cause(result), "");
    EXPECT_EQ(result.sometimes.at(0).second == 0, fifo);
  }
  shop.takes_timer = nullptr;
  EXPECT_EQ(cause(simulate_stated(shop, {.nodes = 2}, {.count = 20})), "\"shut\" does not hold at node 1");
}

}  // namespace
}  // namespace tacet::sim
