#include "tacet/graph/read/input.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <system_error>
#include <utility>

#include "tacet/base/error.hpp"

namespace tacet::graph {
namespace {

constexpr std::size_t usual_piece_bytes = std::size_t{1} << 20;
constexpr auto npos = std::string_view::npos;

[[noreturn]] void fail_to_read(const std::string& name, int error) {
  throw UsageError(name + ": " + std::generic_category().message(error));
}

// zlib passes a file that is not gzipped through as it is.
std::size_t read_piece(gzFile file, std::span<char> buffer, const std::string& name) {
  const int count = gzread(file, buffer.data(), static_cast<unsigned>(buffer.size()));
  const int system_error = errno;
  int status = Z_OK;
  gzerror(file, &status);
  if (status == Z_ERRNO) fail_to_read(name, system_error);
  if (status == Z_BUF_ERROR) throw BadInput(name + ": the gzip data stops early: the file is truncated");
  if (status != Z_OK) throw BadInput(name + ": the gzip data is damaged");
  return static_cast<std::size_t>(count);
}

// gzip can pack a thousand bytes into one, and real graphs into a tenth or so.
void check_packing(std::uint64_t unpacked, std::uint64_t packed, const std::string& name) {
  constexpr std::uint64_t spare_bytes = std::uint64_t{16} << 20;
  constexpr std::uint64_t max_ratio = 200;
  if (unpacked <= spare_bytes + max_ratio * packed) return;
  throw BadInput(name + ": the gzip data unpacks past the limit of " + std::to_string(max_ratio) +
                 " times its size: if that is right, unpack it first");
}

}  // namespace

Input::Input(std::string name, Source source, std::size_t piece_bytes)
    : name_(std::move(name)), source_(std::move(source)), piece_bytes_(piece_bytes) {
  fill();
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (buffer_.starts_with(byte_order_mark)) buffer_.erase(0, byte_order_mark.size());
}

Input Input::from_file(const std::string& path, const Progress& progress) {
  const std::string name = path == "-" ? "standard input" : path;
  const int descriptor = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) fail_to_read(name, errno);
  struct stat status{};
  const auto size = static_cast<std::uint64_t>(fstat(descriptor, &status) == 0 ? status.st_size : 0);
  const std::shared_ptr<gzFile_s> file(gzdopen(descriptor, "rb"), gzclose);
  if (!file) {
    close(descriptor);
    throw std::bad_alloc();
  }
  gzbuffer(file.get(), usual_piece_bytes / 8);
  return {name,
          [=, total = std::uint64_t{0}](std::span<char> buffer) mutable {
            const std::size_t count = read_piece(file.get(), buffer, name);
            total += count;
            // zlib cannot say how far it is into a pipe.
            const auto position = size == 0 ? total : static_cast<std::uint64_t>(gzoffset(file.get()));
            check_packing(total, position, name);
            if (progress) progress("reading", position, size);
            return count;
          },
          usual_piece_bytes};
}

Input Input::from_text(std::string name, std::string_view text) {
  return {std::move(name),
          [text](std::span<char> buffer) mutable {
            const std::size_t count = text.copy(buffer.data(), buffer.size());
            text.remove_prefix(count);
            return count;
          },
          std::min(usual_piece_bytes, text.size() + 1)};
}

void Input::fill() {
  buffer_.erase(0, std::exchange(unread_, 0));
  const std::size_t old_size = buffer_.size();
  buffer_.resize(old_size + piece_bytes_);
  const std::size_t count = source_(std::span(buffer_).subspan(old_size));
  buffer_.resize(old_size + count);
  ended_ = count < piece_bytes_;
  unify_line_ends(old_size);
  if (const std::size_t zero = buffer_.find('\0', old_size); zero != npos) {
    fail_at(line_number_ + line_at(zero),
            "a zero byte, so this is not plain text. Save UTF-16 as UTF-8, export a spreadsheet as CSV, and "
            "unpack any archive but gzip");
  }
}

void Input::unify_line_ends(std::size_t from) {
  if (!after_carriage_return_ && buffer_.find('\r', from) == npos) return;
  std::size_t kept = from;
  for (const char c : std::string_view(buffer_).substr(from)) {
    const bool second_half = std::exchange(after_carriage_return_, c == '\r') && c == '\n';
    if (!second_half) buffer_[kept++] = c == '\r' ? '\n' : c;
  }
  buffer_.resize(kept);
}

std::string_view Input::preview() const {
  const std::size_t last_end = buffer_.rfind('\n');
  return std::string_view(buffer_).substr(0, ended_ ? npos : last_end);
}

std::optional<std::string_view> Input::next_line() {
  std::size_t end = std::string_view(buffer_).find('\n', unread_);
  while (end == npos && !ended_) {
    const std::size_t searched = buffer_.size() - unread_;
    if (searched > max_line_bytes) {
      fail_at(line_number_ + 1,
              "the line is past the limit of " + std::to_string(max_line_bytes >> 20) + " MiB");
    }
    fill();
    end = buffer_.find('\n', searched);
  }
  if (end == npos) {
    if (unread_ >= buffer_.size()) return std::nullopt;
    end = buffer_.size();
    unfinished_ = true;
  }
  ++line_number_;
  const std::size_t begin = std::exchange(unread_, end + 1);
  return std::string_view(buffer_.data() + begin, end - begin);
}

std::string_view Input::whole() {
  while (!ended_) {
    if (buffer_.size() > max_document_bytes) {
      fail_at(0, "this format is limited to " + std::to_string(max_document_bytes >> 30) + " GiB of text");
    }
    fill();
  }
  return buffer_;
}

std::uint64_t Input::line_at(std::size_t offset) const {
  const std::string_view before = std::string_view(buffer_).substr(0, offset);
  return 1 + static_cast<std::uint64_t>(std::count(before.begin(), before.end(), '\n'));
}

std::string Input::located(std::uint64_t line, std::string_view cause) const {
  std::string message = name_;
  if (line > 0) message.append(":").append(std::to_string(line));
  return message.append(": ").append(cause);
}

std::string Input::located(std::string_view cause) const {
  return located(offset_ ? line_at(*offset_) : line_number_, cause);
}

void Input::fail(std::string_view cause) const { throw BadInput(located(cause)); }
void Input::fail_at(std::uint64_t line, std::string_view cause) const {
  throw BadInput(located(line, cause));
}

}  // namespace tacet::graph
