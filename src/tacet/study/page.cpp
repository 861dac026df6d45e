#include "tacet/study/page.hpp"

#include <fmt/core.h>

#include "embedded/study_style.hpp"
#include "tacet/report/html.hpp"
#include "tacet/report/trace_export.hpp"
#include "tacet/study/draw.hpp"

namespace tacet::study {
namespace {

using report::escape_html;

// Percent-encodes all that could end a URL or its attribute.
std::string data_url(std::string_view csv) {
  std::string url = "data:text/csv;charset=utf-8,";
  for (const unsigned char byte : csv) {
    if (byte >= ',' && byte <= 'z' && byte != '<' && byte != '>' && byte != '\\') {
      url += static_cast<char>(byte);
    } else {
      url += fmt::format("%{:02X}", byte);
    }
  }
  return url;
}

std::string render(const Figure& figure) {
  std::string panels;
  for (const Panel& panel : figure.panels)
    panels += std::visit([](const auto& held) { return draw(held); }, panel);
  std::string conclusions;
  for (const std::string& line : figure.conclusions) conclusions += "<li>" + escape_html(line) + "</li>\n";
  for (const std::string& line : figure.faults)
    conclusions += "<li><b>Fault:</b> " + escape_html(line) + "</li>\n";
  std::string commands;
  for (const std::string& command : figure.commands)
    commands += "<code>" + escape_html(command) + "</code>\n";
  return fmt::format(
      "<article class=\"panel\" id=\"{0}\"><h3>{1}</h3>\n<p class=\"muted\">{2}</p>\n"
      "<div class=\"panels\">{3}</div>\n<ul class=\"conclusions\">{4}</ul>\n"
      "<details><summary>Reproduce</summary>{5}</details>\n"
      "<a class=\"csv\" download=\"{0}.csv\" href=\"{6}\">Data as CSV</a></article>\n",
      figure.id, escape_html(figure.title), escape_html(figure.method), panels, conclusions, commands,
      data_url(report::render(figure.data, report::Format::csv)));
}

std::string contents(const std::vector<Chapter>& chapters) {
  std::string nav = "<nav aria-label=\"Contents\">";
  for (const Chapter& chapter : chapters) {
    nav += fmt::format("<div><a href=\"#{}\"><b>{}</b></a><ul>", chapter.id, escape_html(chapter.title));
    for (const Figure& figure : chapter.figures) {
      nav += fmt::format("<li><a href=\"#{}\">{}</a></li>", figure.id, escape_html(figure.title));
    }
    nav += "</ul></div>\n";
  }
  return nav + "</nav>\n";
}

}  // namespace

std::string render(const std::vector<Chapter>& chapters, const std::string& command) {
  report::Page page{.title = "Termination detection and mutual exclusion, measured"};
  page.body = fmt::format(
      "<header><h1>{}</h1>\n<p class=\"muted\">Every figure was simulated or searched by <code>{}</code>, "
      "with the state machines that tacet's library runs. Whiskers, bands and ± are 95% confidence intervals "
      "over "
      "trials; none is shown where all trials agree. Untick a series to hide it.</p></header>\n",
      page.title, escape_html(command));
  page.body += mark_definitions() + contents(chapters) + "<main>\n";
  for (const Chapter& chapter : chapters) {
    page.body += fmt::format("<section id=\"{}\"><h2>{}</h2>\n<p>{}</p>\n", chapter.id,
                             escape_html(chapter.title), escape_html(chapter.introduction));
    for (const Figure& figure : chapter.figures) page.body += render(figure);
    page.body += "</section>\n";
  }
  page.body += "</main>\n";
  report::add_diagram_assets(page);
  page.styles.push_back(embedded::study_style);
  return report::render(page);
}

}  // namespace tacet::study
