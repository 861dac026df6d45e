#pragma once

// Real agents and real commands, on loopback and in a scratch folder.

#include <gmock/gmock.h>

#include <csignal>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tacet/lock/member.hpp"
#include "tacet/net/descriptor.hpp"

namespace tacet::lock::test {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::Not;
using Words = std::vector<std::string>;

Words operator+(Words words, const Words& more);

// Whether `condition` came true within a time that suits even a very busy machine.
bool eventually(const std::function<bool()>& condition);

std::string read_file(const std::string& path);
void write_file(const std::string& path, const std::string& text);
bool exists(const std::string& path);

// Waits for a line in the file, and returns the number on it.
long await_number(const std::string& path);

// Zombies count as dead.
bool is_alive(long pid);
bool is_stopped(long pid);

// A program in a session of its own, which is killed when this is destroyed.
class Process {
 public:
  enum Terminal : bool { no_terminal, terminal };

  explicit Process(Words words, Terminal = no_terminal);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  void signal(int number) const;
  bool running();
  // The exit status, or minus the signal that killed it.
  int wait();
  // Its standard output and error so far.
  const std::string& output();
  bool prints(const std::string& text);
  void type(const std::string& keys);

 private:
  pid_t pid_ = 0;
  std::optional<int> status_;
  net::Descriptor line_;
  std::string output_;
};

// Each test runs inside a scratch folder of its own.
class LockTest : public testing::Test {
 protected:
  LockTest();
  ~LockTest() override;

  // Forms a cluster. One member is a standalone agent.
  void form(int members, const Words& options = {});
  // Only chooses the addresses.
  void plan(int members);
  std::string reserve_address();
  void start(int member, const Words& options = {});
  void stop(int member, int signal = SIGTERM);
  void await_ready(int member);
  // Waits until `member` lists that many holders and waiters.
  void await_claims(int member, std::size_t count);

  Words agent_words(int member, const Words& options = {}) const;
  AgentConfig embedded(int member) const;
  static std::string socket(int member) { return "socket" + std::to_string(member); }
  static std::string state(int member) { return "dir" + std::to_string(member) + "/state"; }
  // `tacet lock`, through that member's agent.
  static Words lock(int member, const Words& arguments);
  // Of the lock "x".
  static std::uint64_t next_token(int member);
  // What `tacet status` prints.
  static std::string status(int member, const std::string& format);
  static int run(Words words) { return Process(std::move(words)).wait(); }

  std::vector<std::unique_ptr<Process>> agents;
  Words addresses;

 private:
  std::string folder_;
  std::vector<net::Descriptor> reserved_ports_;
};

// Shell text that waits until the test makes the file "go", or ends.
inline const std::string until_go = "until [ -e go ] || ! [ -e key ]; do sleep 0.02; done";

}  // namespace tacet::lock::test
