#include "tacet/cli/console.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <mutex>

#include "tacet/base/error.hpp"

namespace tacet::cli {
namespace {

using Clock = std::chrono::steady_clock;

class Bar {
 public:
  void draw(std::string_view activity, std::uint64_t done, std::uint64_t total) {
    const std::scoped_lock lock(mutex_);
    if (Clock::now() < next_) return;
    next_ = Clock::now() + std::chrono::milliseconds(100);
    visible_ = true;
    if (total == 0) return fmt::print(stderr, "\r{:.56}: {}\x1b[K", activity, done);
    constexpr int width = 24;
    const double share = std::min(1.0, static_cast<double>(done) / static_cast<double>(total));
    const std::string filled(static_cast<std::size_t>(share * width), '#');
    fmt::print(stderr, "\r[{:<{}}] {:3.0f}% {:.46}\x1b[K", filled, width, share * 100, activity);
  }

  void wipe() {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(visible_, false)) std::fputs("\r\x1b[K", stderr);
  }

 private:
  std::mutex mutex_;
  Clock::time_point next_ = Clock::now() + std::chrono::milliseconds(250);
  bool visible_ = false;
};

Bar& bar() {
  static Bar only;
  return only;
}

bool write_all(std::FILE* file, std::string_view content) {
  return std::fwrite(content.data(), 1, content.size(), file) == content.size() && std::fflush(file) == 0;
}

// Returns 0, or the reason for failure.
int write_new(const std::string& path, const char* mode, std::string_view content) {
  std::FILE* file = std::fopen(path.c_str(), mode);
  if (file == nullptr) return errno;
  const int failure = write_all(file, content) ? 0 : errno;
  return std::fclose(file) != 0 && failure == 0 ? errno : failure;
}

int replace_whole(const std::string& path, std::string_view content) {
  const std::string draft = fmt::format("{}.{}.part", path, getpid());
  int failure = write_new(draft, "wx", content);
  if (failure == 0 && std::rename(draft.c_str(), path.c_str()) != 0) failure = errno;
  if (failure != 0) std::remove(draft.c_str());
  return failure;
}

}  // namespace

void print(std::string_view text) {
  bar().wipe();
  if (!write_all(stdout, text))
    throw UsageError(fmt::format("cannot write the results: {}", std::strerror(errno)));
}

void print(const report::Table& table, report::Format format) { print(report::render(table, format)); }

void tell(std::string_view message) {
  bar().wipe();
  write_all(stderr, fmt::format("tacet: {}\n", message));
}

Progress progress_bar() {
  if (isatty(STDERR_FILENO) == 0) return {};
  return [&only = bar()](std::string_view activity, std::uint64_t done, std::uint64_t total) {
    only.draw(activity, done, total);
  };
}

void write_file(const std::string& path, std::string_view content) {
  bar().wipe();
  // A device or a pipe is written in place, and a link is followed: renaming would replace them.
  std::error_code ignored;
  const auto status = std::filesystem::status(path, ignored);
  int failure = 0;
  if (!exists(status)) {
    failure = replace_whole(path, content);
  } else if (is_regular_file(status)) {
    failure = replace_whole(std::filesystem::canonical(path), content);
  } else {
    failure = write_new(path, "w", content);
  }
  if (failure != 0) throw UsageError(fmt::format("cannot write {}: {}", path, std::strerror(failure)));
}

std::string& program_name() {
  static std::string name = "tacet";
  return name;
}

std::string shell_quote(std::string_view word) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::strchr("%+,-./:=@_", c) != nullptr;
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return std::string(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + '\'';
}

}  // namespace tacet::cli
