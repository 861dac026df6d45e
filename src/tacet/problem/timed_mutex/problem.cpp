// `tacet sim timed-mutex` and `tacet check timed-mutex`: the machine behind tacet::Mutex, under callers that
// may stop waiting at any moment.

#include "tacet/machine/problem.hpp"

#include "tacet/base/detail/names.hpp"
#include "tacet/problem/catalogue.hpp"
#include "tacet/protocol/catalogue.hpp"
#include "tacet/protocol/exclusion/contract.hpp"
#include "tacet/protocol/exclusion/timed_lock.hpp"

namespace tacet::problem {
namespace {

using exclusion::TimedLock;

// One rank: the real machine, and whether a thread is between its call of lock() and its giving up or
// unlock().
class Caller {
 public:
  using Message = TimedLock::Message;
  using Input = TimedLock::Input;
  using Out = TimedLock::Out;

  explicit Caller(AnyMachine lock) : lock_(std::move(lock)) {}

  static void define(Problem<Caller>& problem) {
    problem.name("timed-mutex",
                 "The Mutex's requests that time out, are taken over, or are granted too late");
    const std::uint32_t calls = problem.setting("calls", 3, "Calls of lock() or try_lock() in all");
    const std::uint32_t timeouts = problem.setting("timeouts", 2, "How many of them may give up");
    problem.limit<TimedLock::Lock>(calls);
    problem.limit<TimedLock::GiveUp>(timeouts);
    problem.inputs([](const Caller& node, const Site& /*site*/, Inputs<Caller>& next) {
      if (!node.calling_) next.may(TimedLock::Lock{});
      if (node.waits()) next.may(TimedLock::GiveUp{});
      if (node.inside()) next.must(TimedLock::Unlock{});
    });

    problem.always("at most one caller holds the lock",
                   [](const World<Caller>& world) { return world.count(&Caller::inside) <= 1; });
    problem.eventually("a caller that keeps waiting gets the lock",
                       [](const Caller& node) { return !node.waits(); });
    problem.eventually("an abandoned request leaves the line",
                       [](const Caller& node) { return node.calling_ || node.lock_.idle(); });
    if (calls > 0) problem.sometimes("a caller holds the lock", &Caller::inside);
    if (calls > 0 && timeouts > 0) problem.sometimes("a grant comes unwanted", &Caller::declined_);
    if (calls > 1 && timeouts > 0) problem.sometimes("a request is taken over", &Caller::took_over_);
  }

  void on_start(const Site& site, Out& out) { lock_.on_start(site, out); }
  template <class Kind>
  void on(const Site& site, Kind input, Out& out) {
    calling_ = std::is_same_v<Kind, TimedLock::Lock>;
    lock_.on(site, input, out);
    hear(out);
  }
  void on(const Site& site, NodeId from, const TimedLock::Inner& message, Out& out) {
    lock_.on(site, from, message, out);
    hear(out);
  }
  void on_timer(const Site& site, TimerId id, Out& out) {
    lock_.on_timer(site, id, out);
    hear(out);
  }

  bool inside() const { return calling_ && lock_.holds(); }
  bool waits() const { return calling_ && !lock_.holds(); }
  std::string describe(const Message& message) const { return lock_.describe(message); }

 private:
  void hear(const Out& out) {
    took_over_ = std::ranges::count(out.notes, TimedLock::taken_over) > 0;
    declined_ = std::ranges::count(out.notes, TimedLock::unwanted_grant) > 0;
  }

  TimedLock lock_;
  bool calling_ = false;
  // In its last step.
  bool took_over_ = false;
  bool declined_ = false;

 public:
  TACET_FIELDS(lock_, calling_, took_over_, declined_);
};

}  // namespace

void add_timed_mutex(Problems& all) {
  const std::vector<AnyAlgorithm> locks = algorithms_for(exclusion::Contract::name);
  AnyProblem outline{
      .examples =
          "  tacet check timed-mutex --algorithm maekawa --nodes 3 --calls 4 --timeouts 2\n"
          "  tacet sim timed-mutex --algorithm suzuki-kasami --nodes 20 --calls 500 --timeouts 100\n",
      .algorithms = infos_of(locks),
      .shows_stamps = false};
  const auto finish = [locks](Specification& spec, const Problem<Caller>& /*problem*/,
                              const Settings& settings) {
    const AnyAlgorithm& lock = find_named("algorithm", settings.text("algorithm"), locks);
    spec.algorithm = {lock.info, &detail::Erased<Caller>::type_of(),
                      [make = lock.make](const Site& site) { return erase(Caller(make(site))); }};
    spec.outcome = [](AnyRef before, AnyRef after) -> std::string {
      return after.as<Caller>().inside() && !before.as<Caller>().inside() ? "granted" : "";
    };
  };
  all.stated.push_back(problem_of<Caller>(std::move(outline), finish));
}

}  // namespace tacet::problem
