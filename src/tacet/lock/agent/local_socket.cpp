#include "tacet/lock/agent/local_socket.hpp"

#include <fcntl.h>
#include <grp.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <filesystem>
#include <vector>

#include "tacet/lock/agent/store.hpp"
#include "tacet/lock/local/socket_path.hpp"

namespace tacet::lock {
namespace {

[[noreturn]] void fail(const std::string& path, int error = errno) {
  throw UsageError("cannot listen on " + path + ": " + net::error_text(error));
}

gid_t find_group(const std::string& name) {
  group entry{};
  group* found = nullptr;
  std::vector<char> members(std::size_t{1} << 20U);
  ::getgrnam_r(name.c_str(), &entry, members.data(), members.size(), &found);
  if (found == nullptr) throw UsageError("--socket-group: there is no group '" + name + "'");
  return found->gr_gid;
}

// Only a refusal shows that nobody listens. An agent whose queue is full, or that does not admit us, is
// alive.
void check_replaceable(const std::string& path) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) != 0) return;
  if (!S_ISSOCK(status.st_mode)) throw UsageError(path + " exists and is not a socket");
  if (try_to_connect(path) || errno == EAGAIN) throw UsageError("an agent is already serving " + path);
  if (errno != ECONNREFUSED) fail(path);
}

// While the socket's place is empty, this tells clients to wait and other agents to keep away.
class Starting {
 public:
  explicit Starting(const std::string& path)
      : name_(starting_marker(path)),
        file_(::open(name_.c_str(), O_RDONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, S_IRUSR)) {
    if (!file_) fail(path);
    if (struct stat status{}; ::flock(file_.get(), LOCK_EX | LOCK_NB) != 0 ||
                              ::fstat(file_.get(), &status) != 0 || status.st_nlink == 0) {
      throw UsageError("another agent is starting to serve " + path);
    }
  }
  Starting(const Starting&) = delete;
  Starting& operator=(const Starting&) = delete;
  ~Starting() { ::unlink(name_.c_str()); }

 private:
  std::string name_;
  net::Descriptor file_;
};

// systemd-tmpfiles spares an old socket only if it finds its full name among those that are bound.
sockaddr_un full_address(const std::string& path) {
  std::error_code error;
  const std::string full = std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  return socket_address(error || full.size() >= sizeof sockaddr_un::sun_path ? path : full);
}

}  // namespace

LocalSocket::LocalSocket(std::string path, std::string group)
    : path_(std::move(path)), group_(std::move(group)) {
  constexpr mode_t passable = S_IRWXU | S_IXGRP | S_IXOTH;
  for (std::size_t slash = path_.find('/', 1); slash != std::string::npos;
       slash = path_.find('/', slash + 1)) {
    const std::string directory = path_.substr(0, slash);
    if (::access(directory.c_str(), F_OK) == 0) continue;
    if (const int error = make_directories(directory, passable)) fail(path_, error);
    if (!group_.empty() && ::chmod(directory.c_str(), passable) != 0) fail(path_);
  }
}

net::Descriptor LocalSocket::listen() const {
  const gid_t group_id = group_.empty() ? 0 : find_group(group_);
  socket_address(path_);
  if (path_ == user_socket()) check_user_directory();
  const Starting starting(path_);
  check_replaceable(path_);
  ::unlink(path_.c_str());
  const sockaddr_un address = full_address(path_);

  // Linux gives the file the mode of the unbound socket, so it is never open to others, even for a moment.
  net::Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!socket || ::fchmod(socket.get(), S_IRUSR | S_IWUSR) != 0 ||
      ::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    fail(path_);
  }
  if (!group_.empty() && (::chown(path_.c_str(), -1, group_id) != 0 ||
                          ::chmod(path_.c_str(), S_IRUSR | S_IWUSR | S_IRGRP | S_IWGRP) != 0)) {
    throw UsageError("cannot give " + path_ + " to the group " + group_ + ": " + net::error_text());
  }
  if (::listen(socket.get(), SOMAXCONN) != 0) fail(path_);
  return socket;
}

}  // namespace tacet::lock
