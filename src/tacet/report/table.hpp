#pragma once

#include <string>
#include <vector>

#include "tacet/report/value.hpp"

namespace tacet::report {

using Row = Object;
using Table = std::vector<Row>;

enum class Format : std::uint8_t { table, json, csv };

// For people, a field "x_ci95" shows as "± ..." beside "x", and a single wide row is turned on its side.
// In CSV an object's fields become columns "name.field", and text that a spreadsheet would run as a formula
// gets a leading apostrophe.
std::string render(const Table& table, Format format);

}  // namespace tacet::report
