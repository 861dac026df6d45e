#include "tacet/base/detail/describe.hpp"

#include <algorithm>

namespace tacet {

Variables detail::name_values(std::string_view field_names, std::vector<std::string> values) {
  Variables variables;
  for (std::string& value : values) {
    field_names.remove_prefix(field_names.find_first_not_of(", "));
    std::string_view name = field_names.substr(0, field_names.find(','));
    field_names.remove_prefix(name.size());
    if (name.ends_with('_')) name.remove_suffix(1);
    variables.emplace_back(name, std::move(value));
  }
  return variables;
}

std::string detail::bracket(char open, const std::vector<std::string>& items, char close) {
  std::string text(1, open);
  for (const std::string& item : items) text.append(&item == items.data() ? "" : ",").append(item);
  return text + close;
}

std::string join_variables(const Variables& variables) {
  std::string text;
  for (const auto& [name, value] : variables) {
    text.append(text.empty() ? "" : " ").append(name).append("=").append(value);
  }
  return text;
}

}  // namespace tacet
