#pragma once

#include <dirent.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace tacet::job {

// An open directory. Where a call fails, errno says why.
class Directory {
 public:
  struct Entry {
    std::string_view name;  // Lasts until the next call of `next`.
    bool is_directory;      // False also where the file system does not say.
  };

  struct Status {
    bool is_directory;
    std::uint64_t bytes;
  };

  // `path` may be longer than PATH_MAX. Its last part must not be a symbolic link, unless a slash follows.
  [[nodiscard]] static std::optional<Directory> open(std::string_view path);

  // Passes over "." and "..". At the end, errno is 0.
  std::optional<Entry> next();

  // Of the entry itself, not of what it may link to.
  [[nodiscard]] std::optional<Status> status(const char* name) const;

 private:
  explicit Directory(DIR* stream) : stream_(stream, closedir) {}

  std::unique_ptr<DIR, int (*)(DIR*)> stream_;
};

}  // namespace tacet::job
