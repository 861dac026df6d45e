#include "tacet/job/directory.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>

namespace tacet::job {
namespace {

void close_keeping_errno(int descriptor) {
  const int error = errno;
  if (descriptor != AT_FDCWD) close(descriptor);
  errno = error;
}

}  // namespace

std::optional<Directory> Directory::open(std::string_view path) {
  int descriptor = AT_FDCWD;
  do {
    const std::size_t length = path.size() < PATH_MAX ? path.size() : path.rfind('/', PATH_MAX - 1);
    const int parent = descriptor;
    descriptor = openat(parent, std::string(path.substr(0, length)).c_str(),
                        O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    close_keeping_errno(parent);
    if (descriptor < 0) return std::nullopt;
    path = length < path.size() ? path.substr(length + 1) : "";
  } while (!path.empty());

  if (DIR* const stream = fdopendir(descriptor)) return Directory(stream);
  close_keeping_errno(descriptor);
  return std::nullopt;
}

std::optional<Directory::Entry> Directory::next() {
  errno = 0;
  while (const dirent* const entry = readdir(stream_.get())) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") return Entry{name, entry->d_type == DT_DIR};
  }
  return std::nullopt;
}

std::optional<Directory::Status> Directory::status(const char* name) const {
  struct stat found{};
  if (fstatat(dirfd(stream_.get()), name, &found, AT_SYMLINK_NOFOLLOW) != 0) return std::nullopt;
  return Status{S_ISDIR(found.st_mode), static_cast<std::uint64_t>(found.st_size)};
}

}  // namespace tacet::job
