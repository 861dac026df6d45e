#include "tacet/lock/agent/agent.hpp"

#include <pwd.h>
#include <sys/resource.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "tacet/cli/agent/commands.hpp"
#include "tacet/lock/local/socket_path.hpp"
#include "tacet/lock/local/text.hpp"

namespace tacet::cli {
namespace {

std::string default_socket() {
  if (::geteuid() == 0) return lock::system_socket;
  if (::access(lock::system_socket, F_OK) == 0) {
    throw UsageError(std::string("this host has an agent at ") + lock::system_socket +
                     ", which clients use by default; give a second one its own --socket, or remove that "
                     "file if its agent has gone for good");
  }
  return lock::user_socket();
}

// From the user's account and not from $HOME, so that the state is found again however the agent is started.
std::string default_state_dir(bool standalone) {
  const passwd* const user = ::getpwuid(::geteuid());
  if (user == nullptr) throw UsageError("this user has no home directory, so --state-dir is required");
  const std::string base =
      user->pw_uid == 0 ? "/var/lib/tacet" : std::string(user->pw_dir) + "/.local/state/tacet";
  return standalone ? base + "-standalone" : base;
}

void log_line(const std::string& line) {
  // The journal adds the time itself.
  static const bool to_journal = std::getenv("JOURNAL_STREAM") != nullptr;
  timespec time{};
  clock_gettime(CLOCK_REALTIME, &time);
  std::tm utc{};
  std::array<char, 32> date{};
  std::strftime(date.data(), date.size(), "%FT%T", gmtime_r(&time.tv_sec, &utc));
  if (to_journal) {
    std::fprintf(stderr, "%s\n", line.c_str());
  } else {
    std::fprintf(stderr, "%s.%03ldZ %s\n", date.data(), time.tv_nsec / 1'000'000, line.c_str());
  }
}

// Each waiting command is a connection, and the usual soft limit is 1,024.
void allow_many_clients() {
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &files);
}

int serve(AgentConfig config) {
  if (config.socket.empty()) config.socket = default_socket();
  if (config.state_dir.empty() && (config.standalone || !config.listen.empty())) {
    config.state_dir = default_state_dir(config.standalone);
  }
  config.log = log_line;
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  allow_many_clients();

  net::Loop loop;
  loop.on_signal({SIGTERM, SIGINT}, [&](int /*signal*/) { loop.stop(); });
  lock::Agent agent(loop, config);
  loop.run();
  agent.stop();
  return success;
}

// --max-lease is TACET_MAX_LEASE.
std::string variable_for(const std::string& option) {
  std::string name = "TACET_";
  for (const char c : option.substr(2)) name += c == '-' ? '_' : static_cast<char>(std::toupper(c));
  return name;
}

}  // namespace

Option& seconds_option(Command& command, const char* names, std::chrono::nanoseconds& target,
                       const char* help) {
  return command.add_option(names, "SECONDS", help, [&target](const std::string& text) {
    target = std::chrono::nanoseconds(lock::parse_seconds(text));
  });
}

Command agent_command() {
  Command command{
      .name = "agent", .summary = "Serve locks on this host, in the foreground", .config_option = "--config"};
  auto& config = command.keep<AgentConfig>();
  command.flag("--standalone", config.standalone, "Be the only member: locks bind this host alone");
  command.option("--peers", "HOST:PORT,...", config.peers, "Every voting member, this one included: 1 to 9");
  command.option("--listen", "HOST:PORT", config.listen,
                 "Vote, and listen here; without it the agent does not vote");
  command.option("--advertise", "HOST:PORT", config.advertise,
                 "Which of --peers this is, if --listen does not tell");
  command.option("--key-file", "FILE", config.key_file,
                 "From `tacet keygen`; turns on TLS, and is required off loopback");
  command.option("--state-dir", "DIR", config.state_dir,
                 "Default: /var/lib/tacet for root, else ~/.local/state/tacet");
  command.option("--socket", "PATH", config.socket,
                 "Default: /run/tacet/agent.sock for root, else /tmp/tacet-UID/agent.sock");
  command.option("--socket-group", "GROUP", config.socket_group,
                 "Admit this group to the socket, besides its owner");
  seconds_option(command, "--max-lease", config.max_lease,
                 "The longest lease, which a wiped member waits out (default 60)");
  seconds_option(command, "--max-round-trip", config.max_round_trip,
                 "A vote that takes longer does not count (default 0.5)");
  command.option("--token-floor", "N", config.token_floor,
                 "Grant only tokens above this, in a cluster formed anew");
  for (Option& option : command.options) option.environment_variable = variable_for(option.names);
  command.footer =
      "All agents of a cluster need the same --peers, key, --max-lease and --max-round-trip.\n\n"
      "Examples:\n"
      "  tacet agent --standalone\n"
      "  tacet agent --listen a:7600 --peers a:7600,b:7600,c:7600 --key-file cluster.key\n"
      "  tacet agent --config /etc/tacet/agent.conf";
  command.run = [&config] { return serve(config); };
  return command;
}

}  // namespace tacet::cli
