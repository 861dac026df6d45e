#pragma once

// What an operator does to a cluster of real agents, and reads from it.

#include <filesystem>
#include <thread>

#include "lock/harness.hpp"
#include "tacet/lock/agent/cluster.hpp"
#include "tacet/lock/local/connection.hpp"

namespace tacet::lock::test {

class ClusterTest : public LockTest {
 protected:
  // For tests that wait out the longest lease.
  static inline const Words brief{"--max-lease", "2"};
  static inline const Words hour{"--hold-at-least", "3600"};

  // Starts the agent with that number, and with no place in the cluster but what `options` gives it.
  void start_as(std::size_t number, const Words& options) {
    agents.resize(std::max(agents.size(), number + 1));
    agents[number] =
        std::make_unique<Process>(Words{TACET_COMMAND, "agent", "--socket", socket(static_cast<int>(number)),
                                        "--state-dir", "dir" + std::to_string(number), "--key-file", "key"} +
                                  options);
  }

  void start_all(const Words& options = {}) {
    for (int member = 0; member < std::ssize(agents); ++member) start(member, options);
    for (int member = 0; member < std::ssize(agents); ++member) await_ready(member);
  }

  void restart(int member, int signal, const Words& options = {}) {
    stop(member, signal);
    start(member, options);
    await_ready(member);
  }

  // With an empty one. The cluster's options are `brief`.
  void replace(int member) {
    stop(member, SIGKILL);
    std::filesystem::remove(state(member));
    start(member, brief);
    await_ready(member);
  }

  static void put_state(int member, const std::string& bytes) {
    std::filesystem::create_directory(std::filesystem::path(state(member)).parent_path());
    write_file(state(member), bytes);
  }

  static Words tacet(int member, const Words& words) {
    return Words{TACET_COMMAND} + words + Words{"--socket", socket(member)};
  }

  // Throws if the agent does not publish it.
  static long metric(int member, const std::string& name) {
    const std::string text = status(member, "prometheus");
    const std::string start = "\ntacet_" + name + " ";
    const std::size_t found = text.find(start);
    if (found == std::string::npos) throw Error("there is no metric " + name + " in: " + text);
    return std::stol(text.substr(found + start.size()));
  }

  // A command that holds the lock until the test makes the file "go". It prints its token.
  static Words holder(int member, const Words& arguments) {
    return lock(member, arguments + Words{"-c", "echo token $TACET_FENCING_TOKEN; " + until_go});
  }

  static bool is_busy(int member, const std::string& name) {
    return run(lock(member, {"-n", name, "true"})) == 1;
  }
};

}  // namespace tacet::lock::test
