// The clients of the fault test, and its questions about their history.
//
//   lock_fault_client HISTORY loop SOCKET SEED   takes the lock through the library, again and again
//   lock_fault_client HISTORY child              one turn as the child of `tacet lock`
//   lock_fault_client HISTORY count | holder | audit

#include "tacet/lock/client.hpp"

#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

#include "lock_faults/history.hpp"
#include "tacet/base/detail/random.hpp"

namespace tacet::lock_faults {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;

constexpr nanoseconds lease = 1s;

std::int64_t now() { return nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

// Reads the counter, stays a while, and writes it back one higher. It does so even if it knows that it has
// lost the lock, which leaves the resource to refuse it. `hold` is null in the child of `tacet lock`.
void take_turn(History& history, std::uint64_t token, bool shared, nanoseconds stay, const Hold* hold) {
  Grant& grant = history.append();
  const auto promise = [&](std::int64_t time) {
    return hold != nullptr ? time + hold->time_left().count() : 0;
  };
  const std::int64_t entered = now();
  grant = {.last_seen = entered,
           .promised = promise(entered),
           .token = token,
           .process = ::getpid(),
           .shared = shared};
  std::atomic_signal_fence(std::memory_order_seq_cst);
  grant.entered = entered;

  // 0 if it is not to write.
  std::uint64_t next = 0;
  if (const auto value = shared ? std::nullopt : history.resource.read(token)) next = *value + 1;
  for (bool inside = true; inside;) {
    const std::int64_t time = now();
    grant.frozen = grant.frozen || time - grant.last_seen > lease.count() / 5;
    if (const std::int64_t promised = promise(time); promised > time) grant.promised = promised;
    grant.last_seen = time;
    grant.lost = hold != nullptr && !hold->held();
    inside = !grant.lost && time < entered + stay.count();
    if (inside) std::this_thread::sleep_for(std::min<nanoseconds>(stay, 2ms));
  }
  if (next != 0 && history.resource.write(token, next)) grant.wrote = next;
  grant.fenced_off = !shared && grant.wrote == 0;
  grant.finished = true;
}

// Most turns are quick, for the sake of numbers. A few are long, so that most faults find a holder inside.
nanoseconds some_stay(Random& random) {
  if (random.chance(0.003)) return nanoseconds(random.below(lease.count()));
  return random.chance(0.2) ? 100us : 0us;
}

[[noreturn]] void loop(History& history, const std::string& socket, std::uint64_t seed) {
  Random random(seed);
  for (;;) {
    try {
      for (LockClient client(socket);;) {
        const LockOptions options{.shared = random.chance(0.15), .lease = lease};
        const std::optional<Hold> hold = random.chance(0.1)
                                             ? client.try_acquire_for("x", random.below(3) * 10ms, options)
                                             : client.acquire("x", options);
        if (hold) take_turn(history, hold->token(), options.shared, some_stay(random), &*hold);
      }
    } catch (const PeerError&) {
      std::this_thread::sleep_for(50ms);  // No agent, or no majority.
    }
  }
}

int report(const History& history) {
  const Audit result = audit(history.grants(), history.resource.value());
  std::printf("%lu grants, %lu updates; holders: %lu killed, %lu told of loss, %lu fenced off; ",
              result.grants, result.updates, result.killed, result.lost, result.fenced_off);
  std::printf("%lu overlaps by frozen holders; %zu faults\n", result.frozen_overlaps, result.faults.size());
  for (const std::string& fault : result.faults) std::printf("FAULT: %s\n", fault.c_str());
  const bool faults_told = result.updates > 0 && result.killed > 0 && result.lost > 0;
  if (!faults_told) std::puts("FAULT: the faults never met a holder");
  return result.faults.empty() && faults_told ? 0 : 1;
}

int run(const std::vector<std::string>& arguments) {
  History& history = History::open(arguments.at(0));
  const std::string& command = arguments.at(1);
  if (command == "loop") loop(history, arguments.at(2), std::stoull(arguments.at(3)));
  if (command == "audit") return report(history);
  if (command == "child") {
    const char* token = std::getenv("TACET_FENCING_TOKEN");
    ensure(token != nullptr, "the child has a token");
    Random random(::getpid());
    take_turn(history, std::stoull(token), false, random.chance(0.05) ? 500ms : 0ms, nullptr);
  } else if (command == "holder") {
    // Only one that is in for a long stay, so that it is still inside when the fault strikes.
    const Grant& latest = history.grants().back();
    const bool staying =
        !latest.finished && latest.entered != 0 && latest.last_seen - latest.entered > 1'000'000;
    std::printf("%d\n", staying ? latest.process : 0);
  } else {
    std::printf("%zu\n", history.grants().size());
  }
  return 0;
}

}  // namespace
}  // namespace tacet::lock_faults

int main(int argc, char** argv) { return tacet::lock_faults::run({argv + 1, argv + argc}); }
