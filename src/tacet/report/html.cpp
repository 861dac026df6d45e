#include "tacet/report/html.hpp"

#include <fmt/core.h>

#include "embedded/base_style.hpp"

namespace tacet::report {

std::string escape_html(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (std::string_view("<>&\"'").find(letter) == std::string_view::npos) {
      escaped += letter;
    } else {
      escaped += fmt::format("&#{};", int{letter});
    }
  }
  return escaped;
}

std::string data_element(std::string_view css_class, const Value& value) {
  std::string element = fmt::format(R"(<script type="application/json" class="{}">)", css_class);
  // Only '<' can end a script element or open a comment in it, and JSON has that letter only in strings.
  for (const char letter : to_json(value)) {
    if (letter == '<') {
      element += "\\u003c";
    } else {
      element += letter;
    }
  }
  return element + "</script>\n";
}

std::string render(const Page& page) {
  std::string html = fmt::format(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<link rel="icon" href="data:,">
<title>{}</title>
<style>
{})",
                                 escape_html(page.title), embedded::base_style);
  for (const std::string_view style : page.styles) html += style;
  html += "</style>\n</head>\n<body>\n";
  html += page.body;
  for (const std::string_view script : page.scripts) {
    html += fmt::format("<script>\n\"use strict\";\n{}</script>\n", script);
  }
  return html + "</body>\n</html>\n";
}

}  // namespace tacet::report
