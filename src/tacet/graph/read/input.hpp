#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "tacet/base/detail/progress.hpp"

namespace tacet::graph {

inline constexpr std::size_t max_line_bytes = std::size_t{256} << 20;
inline constexpr std::size_t max_document_bytes = std::size_t{4} << 30;  // For formats that are read whole.

// The text of a graph file, a piece at a time: unzipped, without a byte order mark, and with every line end
// turned into "\n".
class Input {
 public:
  // Fills as much of the buffer as it can, and returns how much. Less than all of it means the end.
  using Source = std::function<std::size_t(std::span<char>)>;

  Input(std::string name, Source source, std::size_t piece_bytes);
  static Input from_file(const std::string& path, const Progress& progress);  // "-" is standard input.
  static Input from_text(std::string name, std::string_view text);

  [[nodiscard]] const std::string& name() const { return name_; }

  // The whole lines in the first megabyte, to tell the format by. Only before anything has been read.
  [[nodiscard]] std::string_view preview() const;
  [[nodiscard]] bool preview_is_everything() const { return ended_; }

  // The view lasts until the next call.
  std::optional<std::string_view> next_line();
  [[nodiscard]] std::uint64_t line_number() const { return line_number_; }
  [[nodiscard]] bool line_is_unfinished() const { return unfinished_; }  // The text ended without a "\n".

  // All the text, for formats without lines. After this, `move_to` says where the reader is.
  std::string_view whole();
  void move_to(std::size_t offset) { offset_ = offset; }

  // "name:line: cause", at the current line or offset.
  [[nodiscard]] std::string located(std::string_view cause) const;
  [[noreturn]] void fail(std::string_view cause) const;
  [[noreturn]] void fail_at(std::uint64_t line, std::string_view cause) const;  // Line 0 is the whole file.

 private:
  void fill();
  void unify_line_ends(std::size_t from);
  [[nodiscard]] std::string located(std::uint64_t line, std::string_view cause) const;
  [[nodiscard]] std::uint64_t line_at(std::size_t offset) const;

  std::string name_;
  Source source_;
  std::size_t piece_bytes_;
  std::string buffer_;
  std::size_t unread_ = 0;  // Where the next line starts in `buffer_`.
  std::uint64_t line_number_ = 0;
  std::optional<std::size_t> offset_;
  bool ended_ = false;
  bool unfinished_ = false;
  bool after_carriage_return_ = false;
};

}  // namespace tacet::graph
