#include "tacet/lock/command/process_tree.hpp"

#include <dirent.h>
#include <fcntl.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>

#include "tacet/net/descriptor.hpp"

namespace tacet::lock {
namespace {

std::multimap<pid_t, Process> processes_by_parent() {
  std::multimap<pid_t, Process> children;
  DIR* const proc = ::opendir("/proc");
  if (proc == nullptr) return children;
  while (const dirent* const entry = ::readdir(proc)) {
    Process process{.pid = std::atoi(entry->d_name)};
    if (process.pid == 0) continue;
    const net::Descriptor file(
        ::openat(::dirfd(proc), (std::string(entry->d_name) + "/stat").c_str(), O_RDONLY));
    std::array<char, 256> line{};
    if (::read(file.get(), line.data(), line.size() - 1) <= 0) continue;
    // proc(5): "pid (name) state parent group ...", where the name may hold any character.
    const char* const name_end = std::strrchr(line.data(), ')');
    pid_t parent = 0;
    if (name_end != nullptr && std::sscanf(name_end, ") %*c %d %d", &parent, &process.group) == 2) {
      children.emplace(parent, process);
    }
  }
  ::closedir(proc);
  return children;
}

}  // namespace

std::vector<Process> descendants() {
  std::multimap<pid_t, Process> children = processes_by_parent();
  std::vector<Process> found{{.pid = ::getpid()}};
  for (std::size_t next = 0; next < found.size(); ++next) {
    const auto [first, last] = children.equal_range(found[next].pid);
    for (auto child = first; child != last; ++child) found.push_back(child->second);
    children.erase(first, last);
  }
  found.erase(found.begin());
  return found;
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
