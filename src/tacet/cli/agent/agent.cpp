#include "tacet/lock/agent/agent.hpp"

#include <fmt/core.h>
#include <pwd.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <map>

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
  const std::string text =
      (to_journal ? "" : fmt::format("{}.{:03}Z ", date.data(), time.tv_nsec / 1'000'000)) + line + "\n";
  // Not through stdio, whose lock the exit would wait for.
  for (std::string_view rest = text; !rest.empty();) {
    const ssize_t written = ::write(STDERR_FILENO, rest.data(), rest.size());
    if (written > 0) {
      rest.remove_prefix(written);
    } else if (pollfd stream{.fd = STDERR_FILENO, .events = POLLOUT};
               errno != EAGAIN || ::poll(&stream, 1, -1) < 0) {
      return;
    }
  }
}

// sd_notify(3): one datagram, to a socket whose name is abstract if it begins with '@'.
void notify_ready(lock::Log& log) {
  const char* const name = std::getenv("NOTIFY_SOCKET");
  if (name == nullptr) return;
  sockaddr_un address = lock::socket_address(name);
  if (name[0] == '@') address.sun_path[0] = '\0';
  const net::Descriptor socket(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  const std::string_view ready = "READY=1";
  if (::sendto(socket.get(), ready.data(), ready.size(), 0, reinterpret_cast<const sockaddr*>(&address),
               offsetof(sockaddr_un, sun_path) + std::strlen(name)) < 0) {
    log.write("cannot tell the service manager that the agent is ready: " + net::error_text());
  }
}

// Each waiting command is a connection, and the usual soft limit is 1,024.
void allow_many_clients() {
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &files);
}

// --max-lease is TACET_MAX_LEASE.
std::string variable_for(const std::string& option) {
  std::string name = "TACET_";
  for (const char c : option.substr(2)) name += c == '-' ? '_' : static_cast<char>(std::toupper(c));
  return name;
}

Command describe_agent() {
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
                 "The longest lease, and the wait before a lost member is replaced (default 60)");
  seconds_option(command, "--max-round-trip", config.max_round_trip,
                 "The longest round trip that needs no extra write (default 0.5)");
  command.option("--token-floor", "N", config.token_floor,
                 "Grant only tokens above this, if the wall clock is behind them");
  for (Option& option : command.options) option.environment_variable = variable_for(option.names);
  command.footer =
      "All agents of a cluster need a key in common, and the same --max-lease and --max-round-trip.\n"
      "The members of a new cluster need the same --peers.\n"
      "SIGHUP reads the key again, and logs which changed options need a restart.\n\n"
      "Examples:\n"
      "  tacet agent --standalone\n"
      "  tacet agent --listen a:7600 --peers a:7600,b:7600,c:7600 --key-file cluster.key\n"
      "  tacet agent --config /etc/tacet/agent.conf";
  return command;
}

using Words = std::vector<const char*>;
// The text that each option was given, on the command line, in the file or in the environment.
using Settings = std::map<std::string, std::string>;

// Makes `command` note its options in `settings`.
void record(Command& command, Settings& settings) {
  for (Option& option : command.options) {
    option.set = [&text = settings[option.names], set = option.set](const std::string& given) {
      set(given);
      text = "=" + given;
    };
  }
}

// The options that now differ from `before`. Throws UsageError.
std::vector<std::string> changed_options(const Words& words, const Settings& before) {
  Settings settings;
  Command command = describe_agent();
  record(command, settings);
  command.run = [] { return success; };
  parse_and_run({.name = "tacet", .subcommands = {command}}, static_cast<int>(words.size()), words.data());
  std::vector<std::string> changed;
  for (const auto& [name, text] : settings) {
    if (text != before.at(name)) changed.push_back(name);
  }
  return changed;
}

std::string reload_key(lock::Agent& agent, const std::string& file) {
  if (file.empty()) return "there is no key to read";
  // systemd copies a credential once, so reading it again would only seem to work.
  if (const char* const copies = std::getenv("CREDENTIALS_DIRECTORY");
      copies != nullptr && file.starts_with(copies)) {
    return "the key is systemd's copy from the start, so a new one needs a restart";
  }
  try {
    return "the keys are " + agent.driver().reload_key();
  } catch (const UsageError& error) {
    return std::string("keeping the old key: ") + error.what();
  }
}

std::string review_options(const Words& words, const Settings& settings) {
  try {
    const std::vector<std::string> changed = changed_options(words, settings);
    return changed.empty() ? "no option has changed"
                           : "a restart is needed for the new " + lock::join(changed);
  } catch (const UsageError& error) {
    return std::string("a restart would fail: ") + error.what();
  }
}

int serve(AgentConfig config, const Words& words, const Settings& settings) {
  if (config.socket.empty()) config.socket = default_socket();
  if (config.state_dir.empty() && (config.standalone || !config.listen.empty())) {
    config.state_dir = default_state_dir(config.standalone);
  }
  config.log = log_line;
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  allow_many_clients();

  net::Loop loop;
  std::optional<lock::Agent> agent;
  const std::function<void(int)> reload = [&](int /*signal*/) {
    loop.on_signal({SIGHUP}, reload);
    agent->log().write("reload: " + reload_key(*agent, config.key_file) + "; " +
                       review_options(words, settings));
  };
  loop.on_signal({SIGHUP}, reload);
  loop.on_signal({SIGTERM, SIGINT}, [&](int /*signal*/) { loop.stop(); });
  agent.emplace(loop, config);
  notify_ready(agent->log());
  loop.run();
  agent->stop();
  return success;
}

}  // namespace

Option& seconds_option(Command& command, const char* names, std::chrono::nanoseconds& target,
                       const char* help) {
  return command.add_option(names, "SECONDS", help, [&target](const std::string& text) {
    target = std::chrono::nanoseconds(lock::parse_seconds(text));
  });
}

Command agent_command(int argc, const char* const* argv) {
  Command command = describe_agent();
  const auto settings = std::make_shared<Settings>();
  record(command, *settings);
  command.run = [config = std::static_pointer_cast<AgentConfig>(command.arguments), settings,
                 words = Words(argv, argv + argc)] { return serve(*config, words, *settings); };
  return command;
}

}  // namespace tacet::cli
