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

}  // namespace

Orphans::Orphans(net::Loop& loop, Log& log) : log_(log), timer_(loop, [this] { look(); }) {}

void Orphans::adopt(Mark mark, std::string who, std::function<void()> release) {
  if (commands_.empty()) timer_.start(look_interval);
  commands_.emplace(mark, Command{.who = std::move(who), .release = std::move(release)});
}

void Orphans::look() {
  // With no descriptor to spare, every process would seem to have gone.
  if (const net::Descriptor spare(::open("/", O_PATH | O_CLOEXEC)); !spare) {
    timer_.start(look_interval);
    return;
  }
  for (auto& [mark, command] : commands_) {
    command.alive = std::ranges::count(marks_of(command.survivor), mark) != 0 && is_running(command.survivor);
  }
  if (std::ranges::any_of(commands_, [](const auto& entry) { return !entry.second.alive; })) search();
  for (auto next = commands_.begin(); next != commands_.end();) {
    const auto entry = next++;
    if (!entry->second.alive) commands_.extract(entry).mapped().release();
  }
  if (!commands_.empty()) timer_.start(look_interval);
}

// A process may fork and exit between being listed and being read, so what is new is read until nothing is.
// On a host that never stops forking, a few rounds must do.
void Orphans::search() {
  constexpr int most_rounds = 8;
  std::set<pid_t> seen;
  for (int round = 0, fresh = 1; fresh != 0 && round < most_rounds; ++round) {
    fresh = 0;
    for (const pid_t pid : numbers_in("/proc")) {
      if (!seen.insert(pid).second) continue;
      ++fresh;
      for (const Mark mark : marks_of(pid)) {
        for (auto [entry, last] = commands_.equal_range(mark); entry != last; ++entry) {
          Command& command = entry->second;
          if (command.alive || !is_running(pid)) continue;
          command.alive = true;
          if (std::exchange(command.survivor, pid) != 0) continue;
          log_.write_sparingly(command.who +
                               " was killed; its lock is kept while its command runs on, as pid " +
                               std::to_string(pid));
        }
      }
    }
  }
}

}  // namespace tacet::lock
