#include "tacet/lock/agent/store.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cstdio>

#include "tacet/lock/local/thread.hpp"

namespace tacet::lock {
namespace {

constexpr std::chrono::milliseconds retry_pause{250};
constexpr std::chrono::seconds stall{1};

net::Descriptor open_directory(const std::string& path) {
  return net::Descriptor(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

bool write_all(int fd, net::View bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(fd, bytes.data(), bytes.size());
    if (written < 0) return false;
    bytes = bytes.subspan(written);
  }
  return true;
}

// Returns why it failed, or nothing. A crash at any point leaves the old state or the new.
std::string replace_state(const std::string& path, net::View bytes) {
  if (const int error = make_directories(path, S_IRWXU)) return net::error_text(error);
  const net::Descriptor directory = open_directory(path);
  if (!directory) return net::error_text();
  const net::Descriptor file(
      ::openat(directory.get(), "state.new", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (file && write_all(file.get(), bytes) && ::fsync(file.get()) == 0 &&
      ::renameat(directory.get(), "state.new", directory.get(), "state") == 0 &&
      ::fsync(directory.get()) == 0) {
    return {};
  }
  std::string failure = net::error_text();
  ::unlinkat(directory.get(), "state.new", 0);
  return failure;
}

// Nothing if there is no such file. Any other failure throws UsageError: it must not pass for an empty state.
std::optional<net::Buffer> read_state(const std::string& path) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) != 0 && errno == ENOENT) return std::nullopt;
  const net::Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file || ::fstat(file.get(), &status) != 0) throw UsageError(net::error_text());
  net::Buffer bytes(std::min<std::size_t>(status.st_size, largest_state_file));
  const ssize_t size = ::read(file.get(), bytes.data(), bytes.size());
  if (size < 0) throw UsageError(net::error_text());
  bytes.resize(size);
  return bytes;
}

}  // namespace

int make_directories(const std::string& path, unsigned mode) {
  if (::access(path.c_str(), F_OK) == 0) return 0;
  const std::size_t slash = path.rfind('/', path.find_last_not_of('/'));
  const std::string parent = slash == std::string::npos ? "." : path.substr(0, slash + 1);
  if (parent != path) {
    if (const int error = make_directories(parent, ACCESSPERMS)) return error;
  }
  if (::mkdir(path.c_str(), mode) != 0 && errno != EEXIST) return errno;
  // Otherwise a power cut could take the directory away, and with it a state that was reported written.
  if (const net::Descriptor above = open_directory(parent)) ::fsync(above.get());
  return 0;
}

Store::Store(net::Loop& loop, std::string directory, std::string self, Log& log,
             std::function<void(const std::string&)> troubled)
    : loop_(loop),
      log_(log),
      directory_(std::move(directory)),
      state_{.self = std::move(self)},
      troubled_(std::move(troubled)),
      retry_(loop, [this] { attempt(); }),
      stalled_(loop,
               [this] { report("a write is taking more than " + std::to_string(stall.count()) + " s"); }) {
  if (directory_.empty()) throw UsageError("a voting member needs a --state-dir");
  int error = make_directories(directory_, S_IRWXU);
  if (error == 0) {
    claim_ = open_directory(directory_);
    if (!claim_ || ::flock(claim_.get(), LOCK_EX | LOCK_NB) != 0 || ::access(directory_.c_str(), W_OK) != 0)
      error = errno;
  }
  if (error != 0) {
    throw UsageError("cannot use the state directory " + directory_ + ": " +
                     (error == EWOULDBLOCK ? "another agent has it" : net::error_text(error)));
  }
  load();
}

Store::~Store() {
  if (writer_.joinable()) writer_.join();
}

void Store::load() {
  const std::string path = directory_ + "/state";
  const auto unusable = [&](const Error& error) {
    return "cannot use " + path + ": " + error.what() +
           ". If it is beyond repair and a majority of the members is intact, remove it, and this "
           "member will learn from them";
  };
  StateFile found;
  try {
    const std::optional<net::Buffer> bytes = read_state(path);
    if (!bytes) return;
    found = decode_state(*bytes);
  } catch (const BadInput& error) {
    throw BadInput(unusable(error));
  } catch (const UsageError& error) {
    throw UsageError(unusable(error));
  }
  if (found.self != state_.self)
    throw UsageError(path + " belongs to the member " + found.self + ", not to " + state_.self +
                     ". For a new address, remove it, and use `tacet member add` and `remove`");
  state_ = std::move(found);
}

void Store::write(lease::Stored stored, std::function<void()> done) {
  writing_ = {.self = state_.self, .stored = std::move(stored)};
  done_ = std::move(done);
  attempt();
}

void Store::attempt() {
  stalled_.start(stall);
  writer_ = background_thread([this, bytes = encode_state(writing_)] {
    loop_.post([this, failure = replace_state(directory_, bytes)] { on_attempt(failure); });
  });
}

void Store::on_attempt(const std::string& failure) {
  writer_.join();
  stalled_.cancel();
  report(failure);
  if (!failure.empty()) return retry_.start(retry_pause);
  state_ = std::move(writing_);
  std::exchange(done_, nullptr)();
}

void Store::report(const std::string& trouble) {
  if (std::exchange(trouble_, trouble) == trouble) return;
  log_.write_sparingly(trouble.empty() ? "can write to " + directory_ + " again"
                                       : "cannot write to " + directory_ + ": " + trouble +
                                             "; trying on, and withholding any vote that depends on it");
  troubled_(trouble.empty() ? "" : "it cannot write its state: " + trouble);
}

void Store::write_last(lease::Stored stored) {
  if (writer_.joinable()) writer_.join();
  state_.stored = std::move(stored);
  if (const std::string failure = replace_state(directory_, encode_state(state_)); !failure.empty()) {
    log_.write("cannot write to " + directory_ + ": " + failure +
               "; the next start will be as after a crash");
  }
}

}  // namespace tacet::lock
