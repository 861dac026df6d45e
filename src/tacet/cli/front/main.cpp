// The `tacet` command. It serves `lock` itself, and hands every other command to a program in libexec/.

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstring>
#include <string>
#include <string_view>

#include "tacet/cli/front/lock.hpp"

namespace {

struct Entry {
  const char* name;
  const char* program;
  const char* summary;
};

constexpr std::array<Entry, 13> commands{{
    {"job", "tacet-job", "Run shortest paths, a directory walk or a tree search on many ranks"},
    {"sim", "tacet-lab", "Simulate an algorithm on seeded random schedules"},
    {"check", "tacet-lab", "Check an algorithm on every schedule"},
    {"replay", "tacet-lab", "Run a saved scenario, such as a counterexample"},
    {"study", "tacet-lab", "Redo and extend the papers' experiments, as one web page"},
    {"graph", "tacet-lab", "Read or generate a graph, and describe it"},
    {"quorums", "tacet-lab", "Print a quorum system"},
    {"lock", "tacet", "Run a command under a lock that spans hosts"},
    {"agent", "tacet-agent", "Serve locks on this host"},
    {"status", "tacet-agent", "Show the members, holders and waiters"},
    {"init", "tacet-agent", "Say that this cluster is new, so that it grants at once"},
    {"member", "tacet-agent", "Add or remove a voting member while the cluster runs"},
    {"keygen", "tacet-agent", "Make the key file that agents and TCP ranks share"},
}};

void print_help(std::FILE* to) {
  std::fputs(
      "Termination detection and mutual exclusion by messages alone\n"
      "Usage: tacet COMMAND [OPTIONS]\n\nCommands:\n",
      to);
  for (const Entry& command : commands) std::fprintf(to, "  %-9s%s\n", command.name, command.summary);
  std::fputs(
      "\nOptions:\n"
      "  -h,--help  Print this help; `tacet COMMAND --help` has that command's options and examples\n"
      "  --version  Print the version\n"
      "\nExamples:\n"
      "  tacet job sssp --graph grid:100x100 --ranks 4\n"
      "  tacet check mutex --algorithm maekawa-1985 --nodes 4 --entries 1\n"
      "  tacet lock nightly -- ./backup\n",
      to);
}

int hand_over(const Entry& command, char** argv) {
  std::string path(PATH_MAX, '\0');
  const ssize_t length = readlink("/proc/self/exe", path.data(), path.size());
  if (length > 0) {
    path.resize(path.rfind('/', length));
    path.append("/../libexec/tacet/").append(command.program);
    execv(path.c_str(), argv);
  }
  std::fprintf(stderr, "tacet: this installation has no `%s` command (%s: %s)\n", command.name, path.c_str(),
               std::strerror(errno));
  return 2;
}

}  // namespace

int main(int argc, char** argv) {
  std::string help = "--help";
  if (argc > 2 && std::string_view(argv[1]) == "help") {
    std::rotate(argv + 1, argv + 2, argv + argc);
    argv[argc - 1] = help.data();
  }
  const std::string_view word = argc > 1 ? argv[1] : "";
#ifdef TACET_WITH_LOCK
  if (word == "lock") return tacet::cli::lock_command(argc - 1, argv + 1);
#endif
  for (const Entry& command : commands) {
    if (word == command.name) return hand_over(command, argv);
  }
  if (word == "--version") return std::puts("tacet " TACET_VERSION) < 0 ? 2 : 0;
  if (word == "--help" || word == "-h" || word == "help") {
    print_help(stdout);
    return 0;
  }
  if (argc > 1) std::fprintf(stderr, "tacet: unknown command '%s'\n\n", argv[1]);
  print_help(stderr);
  return 2;
}
