#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tacet/report/value.hpp"

namespace tacet::report {

// `text` as it must be written between tags or in a quoted attribute to stay text.
std::string escape_html(std::string_view text);

// An inert <script> element of the given class, whose textContent is `value` as JSON.
std::string data_element(std::string_view css_class, const Value& value);

// One file that works offline. Its security policy forbids every network request.
struct Page {
  // Text, not markup.
  std::string title;
  // Markup.
  std::string body;
  // They follow web/base.css, which has the colours of the light and dark themes.
  std::vector<std::string_view> styles;
  // They run in order after the body, and share one global scope.
  std::vector<std::string_view> scripts;
};

std::string render(const Page& page);

}  // namespace tacet::report
