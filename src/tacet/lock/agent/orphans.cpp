#include "tacet/lock/agent/orphans.hpp"

#include <fcntl.h>

#include <algorithm>
#include <set>

#include "tacet/lock/local/processes.hpp"
#include "tacet/net/descriptor.hpp"

namespace tacet::lock {
namespace {

// The first look waits as long, so that the kernel's KILL has worked even on what this agent cannot see.
constexpr std::chrono::milliseconds look_interval{100};

bool is_running(pid_t pid) {
  const std::optional<Process> process = find_process(pid);
  return process && !process->ended;
}

// A process for each of `marks` that has one. One may fork and exit between being listed and being read, so
// what is new is read until nothing is. On a host that never stops forking, a few rounds must do.
std::map<Mark, pid_t> find_bearers(const std::set<Mark>& marks) {
  constexpr int most_rounds = 8;
  std::map<Mark, pid_t> bearers;
  std::set<pid_t> seen;
  for (int round = 0; bearers.size() < marks.size() && round < most_rounds; ++round) {
    const std::size_t known = seen.size();
    for (const pid_t pid : numbers_in("/proc")) {
      if (!seen.insert(pid).second) continue;
      for (const Mark mark : marks_of(pid)) {
        if (marks.contains(mark) && !bearers.contains(mark) && is_running(pid)) bearers[mark] = pid;
      }
    }
    if (seen.size() == known) break;
  }
  return bearers;
}

}  // namespace

Orphans::Orphans(net::Loop& loop) : timer_(loop, [this] { look(); }) {}

void Orphans::follow(lease::Session client, Mark mark, Events events) {
  if (commands_.empty()) timer_.start(look_interval);
  commands_[client] = {.mark = mark, .events = std::move(events)};
}

void Orphans::look() {
  if (commands_.empty()) return;
  timer_.start(look_interval);
  // With no descriptor to spare, every process would seem to have gone.
  if (const net::Descriptor spare(::open("/", O_PATH | O_CLOEXEC)); !spare) return;
  std::set<Mark> missing;
  for (const auto& [client, command] : commands_) {
    if (std::ranges::count(marks_of(command.survivor), command.mark) == 0 || !is_running(command.survivor)) {
      missing.insert(command.mark);
    }
  }
  const std::map<Mark, pid_t> bearers = find_bearers(missing);
  for (auto next = commands_.begin(); next != commands_.end();) {
    const auto entry = next++;
    Command& command = entry->second;
    if (const auto bearer = bearers.find(command.mark); bearer != bearers.end()) {
      command.survivor = bearer->second;
      command.events.found(command.survivor);
    } else if (missing.contains(command.mark)) {
      commands_.extract(entry).mapped().events.gone();
    }
  }
}

}  // namespace tacet::lock
