// The clients of the fault test, and its questions about their history.
//
//   lock_fault_client HISTORY loop HOST SOCKET SEED   takes locks through the library, except while ./quiet
//   exists lock_fault_client HISTORY child HOST [SECONDS]    one turn as the child of `tacet lock --lease 2`
//   lock_fault_client HISTORY rate HOST TWELFTHS      sets the rate of $HOST_CLOCK; 0 begins a pause
//   lock_fault_client HISTORY wiped                   notes that no member has any state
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
#include "lock_faults/host_clock.hpp"
#include "tacet/base/detail/random.hpp"

namespace tacet::lock_faults {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;

constexpr nanoseconds lease = 1s;
constexpr nanoseconds childs_lease = 2s;
// Longer than any lease, so that no wait for one can pass for it.
constexpr nanoseconds minimum_hold = 5s;
// For a new connection, a round trip and a busy machine.
constexpr nanoseconds slack = 1s;
constexpr int fastest_rate = HostClock::true_rate + 1;

const char* required_variable(const char* name) {
  const char* const value = std::getenv(name);
  ensure(value != nullptr, "the client has its environment");
  return value;
}

struct Host {
  History& history;
  int number;
  HostClock& clock = map_file<HostClock>(required_variable(HostClock::variable));
};

// Reads the counter, stays a while, and writes it back one higher. It does so even if it knows that it has
// lost the lock, which leaves the resource to refuse it. `hold` is null in the child of `tacet lock`.
void take_turn(const Host& host, std::uint64_t token, bool shared, nanoseconds stay, const Hold* hold) {
  Resource& resource = host.history.resource;
  Grant& grant = host.history.grants.append();
  const auto promise = [&](std::int64_t time) -> std::int64_t {
    if (hold == nullptr) return 0;
    const int rate = host.clock.rate();
    return time + (hold->time_left().count() * HostClock::true_rate / (rate == 0 ? fastest_rate : rate));
  };
  const std::int64_t own_entry = host.clock.now();
  const std::int64_t entered = true_time();
  grant = {.last_seen = entered,
           .promised = promise(entered),
           .token = token,
           .process = ::getpid(),
           .host = host.number,
           .time_to_stop = (((hold != nullptr ? lease : childs_lease) / 6) + slack).count(),
           .shared = shared};
  std::atomic_signal_fence(std::memory_order_seq_cst);
  grant.entered = entered;

  // 0 if it is not to write.
  std::uint64_t next = 0;
  if (const auto value = shared ? std::nullopt : resource.read(token)) next = *value + 1;
  for (bool inside = true, paused = false; inside;) {
    const std::int64_t own_stay = host.clock.now() - own_entry;
    const std::int64_t time = true_time();
    grant.frozen = grant.frozen || time - grant.last_seen > lease.count() / 5;
    // A clock that has stood still promises nothing.
    paused = paused || time - entered > own_stay + (own_stay / 10) + (lease.count() / 5);
    if (const std::int64_t promised = promise(time); promised > time && !paused) grant.promised = promised;
    grant.last_seen = time;
    grant.lost = hold != nullptr && !hold->held();
    inside = !grant.lost && own_stay < stay.count();
    if (inside) std::this_thread::sleep_for(std::min<nanoseconds>(stay, 2ms));
  }
  if (next != 0 && resource.write(token, next)) grant.wrote = next;
  grant.fenced_off = !shared && grant.wrote == 0;
  grant.finished = true;
}

// Most turns are quick, for the sake of numbers. A few are long, so that most faults find a holder inside.
nanoseconds some_stay(Random& random) {
  if (random.chance(0.003)) return nanoseconds(random.below(lease.count()));
  return random.chance(0.2) ? 100us : 0us;
}

[[noreturn]] void repeat(const std::string& socket, const auto& turn) {
  for (;;) {
    try {
      for (LockClient client(socket);;) turn(client);
    } catch (const PeerError&) {
      std::this_thread::sleep_for(50ms);  // No agent, or no majority.
    }
  }
}

void try_minimum_hold(History& history, LockClient& client) {
  const std::int64_t asked = true_time();
  if (const auto hold = client.try_acquire("nightly", {.lease = lease, .hold_at_least = minimum_hold})) {
    MinimumHold& record = history.holds.append();
    record = {.asked = asked,
              .length = minimum_hold.count() * HostClock::true_rate / fastest_rate,
              .token = hold->token()};
    std::atomic_signal_fence(std::memory_order_seq_cst);
    record.granted = true_time();
  }
  std::this_thread::sleep_for(200ms);
}

[[noreturn]] void loop(const Host& host, const std::string& socket, std::uint64_t seed) {
  const std::jthread nightly(
      [&] { repeat(socket, [&](LockClient& client) { try_minimum_hold(host.history, client); }); });
  Random random(seed);
  repeat(socket, [&](LockClient& client) {
    while (::access("quiet", F_OK) == 0) std::this_thread::sleep_for(20ms);
    const LockOptions options{.shared = random.chance(0.15), .lease = lease};
    const std::optional<Hold> hold = random.chance(0.1)
                                         ? client.try_acquire_for("x", random.below(3) * 10ms, options)
                                         : client.acquire("x", options);
    if (hold) take_turn(host, hold->token(), options.shared, some_stay(random), &*hold);
  });
}

void set_rate(const Host& host, int rate) {
  if (rate == 0) host.history.pauses.append() = {.host = host.number, .from = true_time()};
  if (host.clock.rate() == 0) host.history.pauses.back().until = true_time();
  host.clock.set_rate(rate);
}

int report(const History& history) {
  Audit result = audit(history.grants.all(), history.resource.value(), history.pauses.all());
  for (std::string& fault : audit_holds(history.holds.all(), history.wipes.all()))
    result.faults.push_back(std::move(fault));
  std::printf(
      "%lu grants, %lu updates, %zu minimum holds; holders: %lu killed, %lu told of loss, %lu fenced off; ",
      result.grants, result.updates, history.holds.all().size(), result.killed, result.lost,
      result.fenced_off);
  std::printf("%lu overlaps by frozen holders; %lu woken holders stopped, within %ld ms; %zu faults\n",
              result.frozen_overlaps, result.woken, result.slowest_stop / 1'000'000, result.faults.size());
  for (const std::string& fault : result.faults) std::printf("FAULT: %s\n", fault.c_str());
  const bool faults_told = result.updates > 0 && result.killed > 0 && result.lost > 0 && result.woken > 0 &&
                           history.holds.all().size() > 1;
  if (!faults_told) std::puts("FAULT: the faults never met a holder");
  return result.faults.empty() && faults_told ? 0 : 1;
}

int run(const std::vector<std::string>& arguments) {
  auto& history = map_file<History>(arguments.at(0).c_str());
  const std::string& command = arguments.at(1);
  const auto host = [&] { return Host{history, std::stoi(arguments.at(2))}; };
  if (command == "loop") loop(host(), arguments.at(3), std::stoull(arguments.at(4)));
  if (command == "audit") return report(history);
  if (command == "child") {
    nanoseconds stay = Random(::getpid()).chance(0.05) ? 500ms : 0ms;
    if (arguments.size() > 3) stay = std::chrono::seconds(std::stoi(arguments[3]));
    take_turn(host(), std::stoull(required_variable("TACET_FENCING_TOKEN")), false, stay, nullptr);
  } else if (command == "rate") {
    set_rate(host(), std::stoi(arguments.at(3)));
  } else if (command == "wiped") {
    history.wipes.append() = true_time();
  } else if (command == "holder") {
    // Only one that is in for a long stay, so that it is still inside when the fault strikes.
    const Grant& latest = history.grants.back();
    const bool staying =
        !latest.finished && latest.entered != 0 && latest.last_seen - latest.entered > 1'000'000;
    std::printf("%d\n", staying ? latest.process : 0);
  } else {
    std::printf("%zu\n", history.grants.all().size());
  }
  return 0;
}

}  // namespace
}  // namespace tacet::lock_faults

int main(int argc, char** argv) { return tacet::lock_faults::run({argv + 1, argv + argc}); }
