#include "tacet/lock/command/process_tree.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <map>
#include <string>
#include <utility>

namespace tacet::lock {

std::vector<Process> descendants() {
  std::multimap<pid_t, Process> children;
  for (const pid_t pid : numbers_in("/proc")) {
    if (const std::optional<Process> process = find_process(pid)) children.emplace(process->parent, *process);
  }
  std::vector<Process> found{{.pid = ::getpid()}};
  for (std::size_t next = 0; next < found.size(); ++next) {
    const auto [first, last] = children.equal_range(found[next].pid);
    for (auto child = first; child != last; ++child) found.push_back(child->second);
    children.erase(first, last);
  }
  found.erase(found.begin());
  return found;
}

Glance glance_at_descendants() {
  Glance glance;
  for (std::vector parents{::getpid()}; !parents.empty();) {
    const pid_t parent = parents.back();
    parents.pop_back();
    for (const int thread : numbers_in("/proc/" + std::to_string(parent) + "/task")) {
      ++glance.threads;
      std::string children = read_about(parent, "task/" + std::to_string(thread) + "/children");
      char* rest = children.data();
      while (const auto pid = static_cast<pid_t>(std::strtol(rest, &rest, 10))) {
        const std::optional<Process> child = find_process(pid);
        if (!child) continue;
        glance.descendants.push_back(*child);
        parents.push_back(pid);
      }
    }
  }
  return glance;
}

void signal_descendants(int signal, pid_t group) {
  bool group_done = false;
  for (const Process& process : descendants()) {
    if (process.group != group) {
      ::kill(process.pid, signal);
    } else if (!std::exchange(group_done, true)) {
      ::kill(-group, signal);
    }
  }
}

}  // namespace tacet::lock
