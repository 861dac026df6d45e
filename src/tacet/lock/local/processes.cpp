#include "tacet/lock/local/processes.hpp"

#include <dirent.h>
#include <fcntl.h>

#include <array>
#include <cctype>
#include <cstdio>
#include <cstdlib>

#include "tacet/net/descriptor.hpp"

namespace tacet::lock {

std::vector<int> numbers_in(const std::string& folder) {
  std::vector<int> numbers;
  DIR* const entries = ::opendir(folder.c_str());
  if (entries == nullptr) return numbers;
  while (const dirent* const entry = ::readdir(entries)) {
    if (std::isdigit(entry->d_name[0]) != 0) numbers.push_back(std::atoi(entry->d_name));
  }
  ::closedir(entries);
  return numbers;
}

std::string read_about(pid_t pid, const std::string& file) {
  const std::string path = "/proc/" + std::to_string(pid) + "/" + file;
  const net::Descriptor opened(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 2048> block;
  for (ssize_t size = 0; opened && (size = ::read(opened.get(), block.data(), block.size())) > 0;) {
    text.append(block.data(), size);
  }
  return text;
}

std::optional<Process> find_process(pid_t pid) {
  // proc(5): "pid (name) state parent group session ...", where the name may hold any character.
  const std::string line = read_about(pid, "stat");
  const std::size_t name_end = line.rfind(')');
  Process process{.pid = pid};
  char state = 0;
  int threads = 0;
  if (name_end == std::string::npos ||
      std::sscanf(&line[name_end], ") %c %d %d %d %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %d",
                  &state, &process.parent, &process.group, &process.session, &threads) != 5) {
    return std::nullopt;
  }
  process.ended = state == 'Z' && threads <= 1;  // The state is only that of the first thread.
  return process;
}

}  // namespace tacet::lock
