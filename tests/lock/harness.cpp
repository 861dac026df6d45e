#include "lock/harness.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>

#include "tacet/lock/agent/cluster.hpp"
#include "tacet/lock/local/connection.hpp"
#include "tacet/net/key.hpp"

namespace tacet::lock::test {
namespace {

char state_of(long pid) {
  const std::string stat = read_file("/proc/" + std::to_string(pid) + "/stat");
  return stat.empty() ? 'X' : stat.at(stat.rfind(')') + 2);
}

}  // namespace

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

bool eventually(const std::function<bool()>& condition) {
  for (const Time deadline = now() + (40 * second); now() < deadline; std::this_thread::sleep_for(3ms)) {
    if (condition()) return true;
  }
  return false;
}

std::string read_file(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

void write_file(const std::string& path, const std::string& text) { std::ofstream(path) << text; }

bool exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

long await_number(const std::string& path) {
  if (!eventually([&] { return read_file(path).ends_with('\n'); }))
    throw Error("nothing was written to " + path);
  return std::stol(read_file(path));
}

bool is_alive(long pid) { return std::string_view("ZX").find(state_of(pid)) == std::string_view::npos; }
bool is_stopped(long pid) { return state_of(pid) == 'T'; }

Process::Process(Words words, Terminal has_terminal) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  net::Descriptor far_end;
  if (has_terminal) {
    line_.reset(::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
    ensure(::unlockpt(line_.get()) == 0, "there is a terminal to spare");
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, ::ptsname(line_.get()), O_RDWR, 0);
    posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, STDOUT_FILENO);
  } else {
    std::array<int, 2> ends{};
    ensure(::pipe2(ends.data(), O_CLOEXEC) == 0, "there is a pipe to spare");
    line_.reset(ends[0]);
    far_end.reset(ends[1]);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, far_end.get(), STDOUT_FILENO);
  }
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  ::fcntl(line_.get(), F_SETFL, O_NONBLOCK);

  // Whoever runs the tests may be ignoring some signals, as a shell's background job does.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);

  std::vector<char*> arguments(words.size() + 1);
  std::transform(words.begin(), words.end(), arguments.begin(),
                 [](std::string& word) { return word.data(); });
  const int error = ::posix_spawnp(&pid_, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw Error("cannot run " + words[0] + ": " + net::error_text(error));
}

Process::~Process() {
  if (running()) {
    signal(SIGKILL);
    ::waitpid(pid_, nullptr, 0);
  }
  if (testing::Test::HasFailure()) std::printf("--- process %d printed:\n%s", pid_, output().c_str());
}

void Process::signal(int number) const {
  if (!status_) ::kill(pid_, number);
}

bool Process::running() {
  if (int status = 0; !status_ && ::waitpid(pid_, &status, WNOHANG) == pid_) {
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
  }
  output();
  return !status_;
}

int Process::wait() {
  if (!eventually([this] { return !running(); })) throw Error("a process did not end: " + output());
  return *status_;
}

const std::string& Process::output() {
  std::array<char, 4096> block{};
  for (ssize_t size = 0; (size = ::read(line_.get(), block.data(), block.size())) > 0;)
    output_.append(block.data(), size);
  return output_;
}

bool Process::prints(const std::string& text) {
  return eventually([&] { return output().find(text) != std::string::npos; });
}

void Process::type(const std::string& keys) {
  ASSERT_EQ(::write(line_.get(), keys.data(), keys.size()), std::ssize(keys));
}

LockTest::LockTest() : folder_(testing::TempDir() + "tacet-lock-XXXXXX") {
  ensure(::mkdtemp(folder_.data()) != nullptr && ::chdir(folder_.c_str()) == 0, "there is a scratch folder");
  ::setenv("SHELL", "/bin/sh", 1);
  net::Key::generate().save("key");
}

LockTest::~LockTest() {
  agents.clear();
  std::error_code ignored;
  std::filesystem::current_path("/", ignored);
  std::filesystem::remove_all(folder_, ignored);
}

void LockTest::plan(int members) {
  agents.resize(members);
  for (int i = 0; members > 1 && i < members; ++i) addresses.push_back(reserve_address());
}

// A port that is bound but not listened on is kept from everyone but a listener that asks for it by number.
std::string LockTest::reserve_address() {
  const int fd = reserved_ports_.emplace_back(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)).get();
  const int on = 1;
  ::setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  ensure(::bind(fd, generic, size) == 0 && ::getsockname(fd, generic, &size) == 0,
         "there is a port to spare");
  return "127.0.0.1:" + std::to_string(ntohs(address.sin_port));
}

void LockTest::form(int members, const Words& options) {
  plan(members);
  for (int i = 0; i < members; ++i) start(i, options);
  for (int i = 0; i < members; ++i) await_ready(i);
}

void LockTest::start(int member, const Words& options) {
  agents.at(member) = std::make_unique<Process>(agent_words(member, options));
}

void LockTest::stop(int member, int signal) {
  agents.at(member)->signal(signal);
  EXPECT_EQ(agents[member]->wait(), signal == SIGTERM ? 0 : -signal);
}

void LockTest::await_ready(int member) {
  if (run({TACET_COMMAND, "status", "--socket", socket(member), "--wait", "30"}) != 0) {
    throw Error("an agent did not become ready: " + agents.at(member)->output());
  }
}

void LockTest::await_claims(int member, std::size_t count) {
  ASSERT_TRUE(eventually([&] { return inspect(socket(member)).listing.claims.size() == count; }));
}

Words LockTest::agent_words(int member, const Words& options) const {
  const Words own{TACET_COMMAND,  "agent",       "--socket",
                  socket(member), "--state-dir", "dir" + std::to_string(member)};
  if (addresses.empty()) return own + Words{"--standalone"} + options;
  return own + Words{"--listen", addresses.at(member), "--peers", join(addresses), "--key-file", "key"} +
         options;
}

AgentConfig LockTest::embedded(int member) const {
  return {.peers = addresses,
          .listen = addresses.at(member),
          .state_dir = "dir" + std::to_string(member),
          .key_file = "key"};
}

std::uint64_t LockTest::next_token(int member) {
  return LockClient(socket(member)).try_acquire_for("x", 40s).value().token();
}

std::string LockTest::status(int member, const std::string& format) {
  Process process({TACET_COMMAND, "status", "--socket", socket(member), "--format", format});
  EXPECT_EQ(process.wait(), 0);
  return process.output();
}

Words LockTest::lock(int member, const Words& arguments) {
  return Words{TACET_COMMAND, "lock", "--socket", socket(member)} + arguments;
}

}  // namespace tacet::lock::test
