#pragma once

// Where a command's words go: results to stdout, messages and progress to stderr.

#include <string>
#include <string_view>

#include "tacet/base/detail/progress.hpp"
#include "tacet/report/table.hpp"

namespace tacet::cli {

// Both throw UsageError if stdout does not take it all.
void print(std::string_view text);
void print(const report::Table& table, report::Format format);

// Writes "tacet: <message>" to stderr.
void tell(std::string_view message);

// Draws a bar on stderr if that is a terminal, and is empty otherwise. It may be called often: it first
// draws after a quarter of a second. Printing or telling anything wipes the bar.
Progress progress_bar();

// Replaces the file whole, or throws UsageError and leaves things as they were.
void write_file(const std::string& path, std::string_view content);

// How the user started this program, for commands that we print: "tacet", or a program of their own.
std::string& program_name();

// `word` as a shell reads it back, for commands that we print.
std::string shell_quote(std::string_view word);

}  // namespace tacet::cli
