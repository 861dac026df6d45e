// A central lock with each of a beginner's mistakes, for mistakes.sh.

#include <cstdlib>
#include <random>

#include "tacet/cli/lab/own_protocol.hpp"

namespace {

using tacet::NodeId, tacet::Site;

enum class Mistake : std::uint8_t {
  none,
  unlisted_member,
  unlisted_counter,
  unlisted_on_the_heap,
  calls_rand,
  rarely_calls_rand,
  global_generator,
  trusts_own_message,
  empty_queue,
  divides_by_zero,
  recurses,
  loops,
  coin_drops_request,
  unlisted_in_message,
};

struct Request {
  static constexpr std::string_view kind = "request";
};
struct Grant {
  static constexpr std::string_view kind = "grant";
};
struct Release {
  static constexpr std::string_view kind = "release";
};

struct Memo {
  static constexpr std::string_view kind = "memo";
  int listed = 0;
  int unlisted = 0;
  TACET_FIELDS(listed);
};

struct Lock {
  using Message = std::variant<Request, Grant, Release, Memo>;
  using Out = tacet::exclusion::Out<Message>;
  using enum Mistake;

  Mistake mistake = none;
  bool had = false;
  std::vector<int> visits = {0};
  int entries = 0;

  bool taken = false;
  bool early = false;
  std::vector<NodeId> queue;
  TACET_FIELDS(taken, early, queue);

  template <Mistake which>
  static Lock make(const Site& /*site*/) {
    return {which};
  }
  static std::span<const tacet::Algorithm<Lock>> variants() {
    static constexpr tacet::Algorithm<Lock> all[] = {
        {{"none"}, make<none>},
        {{"unlisted-member"}, make<unlisted_member>},
        {{"unlisted-counter"}, make<unlisted_counter>},
        {{"unlisted-on-the-heap"}, make<unlisted_on_the_heap>},
        {{"calls-rand"}, make<calls_rand>},
        {{"rarely-calls-rand"}, make<rarely_calls_rand>},
        {{"global-generator"}, make<global_generator>},
        {{"trusts-own-message"}, make<trusts_own_message>},
        {{"empty-queue"}, make<empty_queue>},
        {{"divides-by-zero"}, make<divides_by_zero>},
        {{"recurses"}, make<recurses>},
        {{"loops"}, make<loops>},
        {{"coin-drops-request"}, make<coin_drops_request>},
        {{"unlisted-in-message"}, make<unlisted_in_message>},
    };
    return all;
  }

  bool need_not_ask() {
    thread_local std::minstd_rand generator;
    if (mistake == unlisted_member) return had;
    if (mistake == unlisted_counter) return ++entries > 1000;
    if (mistake == unlisted_on_the_heap) return visits[0]++ > 0;
    if (mistake == calls_rand) return std::rand() % 50 == 0;
    if (mistake == rarely_calls_rand) return std::rand() == 7;
    return mistake == global_generator && generator() % 5000 == 0;
  }

  void acquire(const Site& site, Out& out) {
    if (mistake == unlisted_in_message) out.send(0, Memo{1, 7});
    if (mistake == coin_drops_request && std::random_device()() % 2 == 0) return;
    if (need_not_ask()) return out.grant();
    if (mistake == trusts_own_message && site.self == 0 && !taken && queue.empty()) {
      early = true;
      out.grant();
    }
    out.send(0, Request{});
  }
  void release(const Site& /*site*/, Out& out) {
    if (mistake == unlisted_member && std::exchange(had, true)) return;
    out.send(0, Release{});
  }
  void on(const Site& /*site*/, NodeId /*from*/, Grant /*grant*/, Out& out) {
    if (!std::exchange(early, false)) out.grant();
  }
  void on(const Site& /*site*/, NodeId from, Request /*request*/, Out& out) {
    queue.push_back(from);
    if (!taken) serve(out);
  }
  void on(const Site& site, NodeId from, Release release, Out& out) {
    taken = false;
    if (mistake == divides_by_zero) out.send(site.size % queue.size(), Request{});
    for (volatile bool again = mistake == loops && site.self == 0; again;) {
    }
    if (mistake == recurses) on(site, from, release, out);
    if (mistake == empty_queue || !queue.empty()) serve(out);
  }
  void on(const Site& /*site*/, NodeId /*from*/, Memo /*memo*/, Out& /*out*/) {}
  void serve(Out& out) {
    taken = true;
    out.send(queue.front(), Grant{});
    queue.erase(queue.begin());
  }
};

// No mistake: a token that circles for ever.
struct Ring {
  using Message = std::variant<Grant>;
  using Out = tacet::exclusion::Out<Message>;

  bool waits = false;
  TACET_FIELDS(waits);

  static std::span<const tacet::Algorithm<Ring>> variants() {
    static constexpr tacet::Algorithm<Ring> all[] = {{{"ring"}, [](const Site&) { return Ring(); }}};
    return all;
  }
  void on_start(const Site& site, Out& out) const {
    if (site.self == 0) release(site, out);
  }
  void acquire(const Site& /*site*/, Out& /*out*/) { waits = true; }
  void release(const Site& site, Out& out) const { out.send((site.self + 1) % site.size, Grant{}); }
  void on(const Site& site, NodeId /*from*/, Grant /*token*/, Out& out) {
    std::exchange(waits, false) ? out.grant() : release(site, out);
  }
};

}  // namespace

int main(int argc, char** argv) { return tacet::lab_main<Lock, Ring>(argc, argv); }
