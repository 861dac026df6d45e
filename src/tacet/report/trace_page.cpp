#include <fmt/core.h>

#include "embedded/diagram_script.hpp"
#include "embedded/diagram_style.hpp"
#include "embedded/player_body.hpp"
#include "embedded/player_script.hpp"
#include "embedded/player_style.hpp"
#include "tacet/report/trace_formats.hpp"

namespace tacet::report {
namespace {

// Past these a browser no longer draws a frame in time, and a reader sees only a blur.
constexpr std::size_t most_nodes = 5000;
constexpr std::size_t most_links = 15'000;

TraceFile page_of(const model::Trace& trace, std::string shortened) {
  Page page{.title = trace.title};
  page.body = fmt::format("<header>\n<h1>{}</h1>\n<p id=\"outcome\" class=\"{}\">{}{}</p>\n",
                          escape_html(trace.title), trace.fault ? "fault" : "", trace.fault ? "Fault: " : "",
                          escape_html(trace.outcome));
  page.body += fmt::format("<p class=\"muted\"><code>{}</code></p>\n", escape_html(trace.command));
  if (!shortened.empty()) page.body += fmt::format("<p id=\"shortened\">{}</p>\n", shortened);
  page.body.append("</header>\n")
      .append(embedded::player_body)
      .append(data_element("trace", trace_records(trace)));
  add_diagram_assets(page);
  page.styles.push_back(embedded::player_style);
  page.scripts.push_back(embedded::player_script);
  return {.content = render(page), .shortened = std::move(shortened)};
}

}  // namespace

TraceFile player_page(const model::Trace& trace) {
  if (trace.names.size() <= most_nodes && trace.links.size() <= most_links) {
    return page_of(trace, shortened_note(trace, trace.steps.size()));
  }
  const model::Trace part = excerpt(trace, most_nodes, most_links);
  std::string note = shortened_note(part, part.steps.size());
  note +=
      fmt::format("{}The network is cut down to {} of its {} nodes, and to the links that these steps use.",
                  note.empty() ? "" : " ", part.names.size(), trace.names.size());
  return page_of(part, std::move(note));
}

std::string diagram_figure(const model::Trace& trace) {
  return fmt::format("<div class=\"spacetime whole\" tabindex=\"0\">{}</div>\n",
                     data_element("trace", trace_records(trace)));
}

void add_diagram_assets(Page& page) {
  page.styles.push_back(embedded::diagram_style);
  page.scripts.push_back(embedded::diagram_script);
}

}  // namespace tacet::report
