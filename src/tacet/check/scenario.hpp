#pragma once

// A run as text that people can read, write and keep as a test:
//
//     scenario 1
//     model mutex algorithm=ricart-agrawala nodes=2 entries=1
//     acquire 0
//         0 -> 1 request stamp=1
//     deliver 0 -> 1
//         1 -> 0 reply
//     verdict ok

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tacet/check/family.hpp"
#include "tacet/check/search.hpp"

namespace tacet::check {

struct Scenario {
  struct Line {
    std::size_t number = 0;
    std::string command;  // A step's command, or enough of its first words to tell which.
    std::vector<std::string> effects;
  };

  Settings setup;
  std::vector<Line> lines;
  std::optional<std::size_t> loop;  // The lines from this one on repeat for ever.
  std::optional<Verdict> verdict;
};

std::string write_scenario(const Settings& setup, const Run& run, const Finding& finding);

// Skips whatever comes before the line "scenario 1", so that all that `tacet check` prints can be read back.
// Throws BadInput, with `source` and the line.
Scenario read_scenario(std::string_view text, std::string_view source);

// Lines are compared in this form, so that case, spacing and comments do not matter.
std::string plain_line(std::string_view line);

}  // namespace tacet::check
