// One measurement of one system, printed as one number. ./run starts the servers and compares the numbers.
//
// - cycle SYSTEM SECONDS: median microseconds to acquire and release, member after member.
// - contend SYSTEM SECONDS CLIENTS: changes of owner a second.
// - worst SYSTEM SECONDS: the longest wait in milliseconds, on the first two members.
// - process SECONDS COMMAND...: median milliseconds for the whole process.

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <limits>
#include <thread>
#include <vector>

#include "lock.hpp"

namespace tacet::bench {
namespace {

constexpr int warm_up_turns = 10;

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::string fresh_name() {
  return "bench" + std::to_string(std::chrono::system_clock::now().time_since_epoch().count());
}

LockClient tacet_client(const std::string& system, int member) {
  require(system == "tacet-agent" || system == "tacet-embedded", "unknown system " + system);
  return system == "tacet-agent" ? agent_client(member) : embedded_client(member);
}

std::unique_ptr<Lock> connect(const std::string& system, const Target& target) {
  if (system == "etcd") return etcd_lock(target);
  if (system == "zookeeper") return zookeeper_lock(target);
  if (system == "postgres") return postgres_lock();
  if (system == "redis-blpop") return redis_lock(target, 1, RedisWait::blpop);
  if (system == "redis-spin") return redis_lock(target, 1, RedisWait::spin);
  if (system == "redlock-spin") return redis_lock(target, members, RedisWait::spin);
  if (system == "redlock-jitter") return redis_lock(target, members, RedisWait::jitter);
  return tacet_lock(target, tacet_client(system, target.member));
}

// Sorted durations of `turn`, called again and again.
std::vector<double> time_turns(double seconds, const auto& turn) {
  for (int count = 0; count < warm_up_turns; ++count) turn();
  std::vector<double> times;
  for (double start = now(), end = start + seconds; start < end; start += times.back()) {
    turn();
    times.push_back(now() - start);
  }
  std::ranges::sort(times);
  return times;
}

double median(const std::vector<double>& sorted) { return sorted[sorted.size() / 2]; }

std::vector<double> time_cycles(const std::string& system, double seconds, int used_members) {
  const std::string name = fresh_name();
  std::vector<std::unique_ptr<Lock>> locks(used_members);
  for (int member = 0; member < used_members; ++member)
    locks[member] = connect(system, {name, member, member});
  std::size_t turns = 0;
  return time_turns(seconds, [&] {
    Lock& lock = *locks[turns++ % locks.size()];
    lock.lock();
    lock.unlock();
  });
}

// Shared by the processes of a contended run.
struct Arena {
  std::atomic<int> ready = 0;
  std::atomic<int> done = 0;
  std::atomic<int> inside = 0;
  std::atomic<int> owner = -1;
  std::atomic<long> changes = 0;
  std::atomic<bool> overlapped = false;
  std::atomic<double> start = std::numeric_limits<double>::infinity();
};

void contend_as(int client, Lock& lock, Arena& arena, int clients, double seconds) {
  for (int turn = 1;; ++turn) {
    lock.lock();
    const double elapsed = now() - arena.start;
    if (arena.inside++ != 0) arena.overlapped = true;
    if (arena.owner.exchange(client) != client && elapsed >= 0 && elapsed < seconds) ++arena.changes;
    --arena.inside;
    lock.unlock();
    if (elapsed >= seconds) return;
    if (turn != warm_up_turns) continue;
    // It stands aside until all are ready, or an unfair lock could keep the others from ever being so.
    // With many clients each looks seldom, or the looking would take the whole core.
    const useconds_t pause = 200 * clients;
    if (++arena.ready == clients) arena.start = now() + (pause * 1e-6);
    while (arena.ready < clients) ::usleep(pause);
  }
}

// There is a process for each member, and in it a thread for each of that member's clients.
void contend_on(int member, const std::string& system, const std::string& name, Arena& arena, int clients,
                double seconds) {
  std::vector<std::jthread> threads;
  for (int client = member; client < clients; client += members) {
    threads.emplace_back([&, client, lock = connect(system, {name, member, client})] {
      contend_as(client, *lock, arena, clients, seconds);
    });
  }
  threads.clear();
  // An embedded member must go on voting until the others have finished.
  for (++arena.done; arena.done < members;) ::usleep(1000);
  stop_embedded_members();
}

double changes_of_owner(const std::string& system, double seconds, int clients) {
  const std::string name = fresh_name();
  Arena& arena =
      *new (::mmap(nullptr, sizeof(Arena), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)) Arena;
  for (int member = 0; member < members; ++member) {
    if (::fork() != 0) continue;
    // In case another process fails and leaves this one waiting.
    ::alarm(static_cast<unsigned>(seconds) + 120);
    contend_on(member, system, name, arena, clients, seconds);
    ::_exit(0);
  }
  for (int status = 0; ::wait(&status) > 0;) require(status == 0, "a client failed");
  require(!arena.overlapped, "two clients held the lock");
  return static_cast<double>(arena.changes) / seconds;
}

void run_process(char** command) {
  pid_t child = 0;
  int status = 0;
  require(::posix_spawnp(&child, command[0], nullptr, nullptr, command, environ) == 0,
          "cannot run the command");
  require(::waitpid(child, &status, 0) == child && status == 0, "the command failed");
}

double measure(int count, char** words) {
  require(count >= 4, "too few arguments");
  const std::string what = words[1];
  if (what == "process")
    return 1e3 * median(time_turns(std::stod(words[2]), [&] { run_process(words + 3); }));
  const std::string system = words[2];
  const double seconds = std::stod(words[3]);
  if (what == "cycle") return 1e6 * median(time_cycles(system, seconds, members));
  if (what == "worst") return 1e3 * time_cycles(system, seconds, members - 1).back();
  require(what == "contend" && count == 5, "unknown measure");
  return changes_of_owner(system, seconds, std::stoi(words[4]));
}

}  // namespace
}  // namespace tacet::bench

int main(int argc, char** argv) {
  try {
    std::printf("%.2f\n", tacet::bench::measure(argc, argv));
    tacet::bench::stop_embedded_members();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench_lock: %s\n", error.what());
    return 2;
  }
}
