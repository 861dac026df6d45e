#pragma once

// The writers behind trace_export.hpp.

#include <cstddef>
#include <string>

#include "tacet/report/trace_export.hpp"

namespace tacet::report {

// A header and then one record for each step: the lines of JSON Lines, and the data in a page.
Array trace_records(const model::Trace& trace);

// The start of a run on a huge network, with only the nodes and links that it touches, up to these limits.
model::Trace excerpt(const model::Trace& trace, std::size_t node_limit, std::size_t link_limit);

// Says that a file has only the first `written` steps. Empty if those are all of them.
std::string shortened_note(const model::Trace& trace, std::size_t written);

TraceFile player_page(const model::Trace& trace);
TraceFile json_lines(const model::Trace& trace);
TraceFile shiviz_log(const model::Trace& trace);
TraceFile spanning_tree_dot(const model::Trace& trace);

}  // namespace tacet::report
