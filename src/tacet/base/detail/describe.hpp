#pragma once

// Values as text, for traces and scenarios. A type can choose its own text with a function
// `to_text(const T&)` beside it; an enum without one shows as a number.

#include <algorithm>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

#include "tacet/base/fields.hpp"

namespace tacet {

// Each field's name, without a trailing underscore, and its value.
using Variables = std::vector<std::pair<std::string, std::string>>;

namespace detail {
Variables name_values(std::string_view field_names, std::vector<std::string> values);
std::string bracket(char open, const std::vector<std::string>& items, char close);
}  // namespace detail

// "a=1 b=2"
std::string join_variables(const Variables& variables);

template <class T>
std::string describe(const T& value);

template <class T>
Variables variables_of(const T& value) {
  if constexpr (HasFields<T>) {
    const auto all = [](const auto&... parts) { return std::vector<std::string>{describe(parts)...}; };
    return detail::name_values(T::field_names, std::apply(all, value.fields()));
  } else {
    return {};
  }
}

namespace detail {

template <class T>
std::string describe_items(const T& items) {
  std::vector<std::string> texts;
  if constexpr (BitsetLike<T>) {
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (items[i]) texts.push_back(std::to_string(i));
    }
  } else {
    texts.reserve(std::size(items));
    for (const auto& item : items) texts.push_back(describe(item));
  }
  if constexpr (UnorderedContainer<T>) std::sort(texts.begin(), texts.end());
  return bracket('[', texts, ']');
}

}  // namespace detail

// A bitset shows as the bits that are set, and a duration as its count. A message, which has a static `kind`,
// shows as "request stamp=1".
template <class T>
std::string describe(const T& value) {
  const auto all = [](const auto&... parts) { return std::vector<std::string>{describe(parts)...}; };
  if constexpr (requires { to_text(value); }) {
    return std::string(to_text(value));
  } else if constexpr (HasKind<T>) {
    const std::string fields = join_variables(variables_of(value));
    return std::string(T::kind).append(fields.empty() ? "" : " ").append(fields);
  } else if constexpr (HasFields<T>) {
    return detail::bracket('(', std::apply(all, value.fields()), ')');
  } else if constexpr (std::is_same_v<T, bool>) {
    return value ? "true" : "false";
  } else if constexpr (std::is_enum_v<T>) {
    return std::to_string(static_cast<long long>(value));
  } else if constexpr (std::is_arithmetic_v<T>) {
    return std::to_string(value);
  } else if constexpr (ArrayLike<T> && std::is_convertible_v<T, std::string_view>) {
    return std::string(std::begin(value), std::find(std::begin(value), std::end(value), '\0'));
  } else if constexpr (std::is_convertible_v<T, std::string_view>) {
    return std::string(value);
  } else if constexpr (Container<T> || ArrayLike<T> || BitsetLike<T>) {
    return detail::describe_items(value);
  } else if constexpr (ContainerAdaptor<T>) {
    return describe(detail::items_of(value));
  } else if constexpr (DurationLike<T>) {
    return describe(value.count());
  } else if constexpr (TupleLike<T>) {
    return detail::bracket('(', std::apply(all, value), ')');
  } else if constexpr (Optional<T>) {
    return value ? describe(*value) : "none";
  } else if constexpr (Variant<T>) {
    return std::visit([](const auto& held) { return describe(held); }, value);
  } else {
    static_assert(
        std::is_empty_v<T> || requires { &T::save; }, "tacet: list this type's members with TACET_FIELDS");
    return std::is_empty_v<T> ? "()" : "(...)";
  }
}

}  // namespace tacet
