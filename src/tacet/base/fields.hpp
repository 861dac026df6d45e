#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <variant>

// Lists, once, the members that make up a value. The wire encoding (base/detail/wire.hpp), the checker's
// states and the text in traces (base/detail/describe.hpp) all come from this list. Put it in a public
// section, after the members that it names. Members left out are configuration: decoding leaves them as they
// were.
#define TACET_FIELDS(...)                               \
  auto fields() { return std::tie(__VA_ARGS__); }       \
  auto fields() const { return std::tie(__VA_ARGS__); } \
  [[maybe_unused]] static constexpr std::string_view field_names = #__VA_ARGS__

namespace tacet {

template <class T>
concept HasFields = requires(T& value) { value.fields(); };

template <class T>
concept Container = requires(T& value) {
  value.begin();
  value.size();
};

template <class T>
concept TupleLike = requires { std::tuple_size<std::remove_const_t<T>>::value; };

template <class T>
concept Optional = requires(T& value) { value.has_value(); };

template <class T>
concept Variant = requires(T& value) { value.valueless_by_exception(); };

// Calls visit(part) for every part of type Part inside `value`, however deep. The keys of sets and maps are
// const, and are passed over.
template <class Part, class T>
void for_each_part(T& value, auto&& visit) {
  const auto descend = [&](auto&... inner) { (for_each_part<Part>(inner, visit), ...); };
  if constexpr (std::is_same_v<T, Part>) {
    visit(value);
  } else if constexpr (requires { value.visit_parts(visit); }) {
    value.visit_parts(visit);
  } else if constexpr (HasFields<T>) {
    std::apply(descend, value.fields());
  } else if constexpr (Container<T>) {
    for (auto&& item : value) descend(item);
  } else if constexpr (TupleLike<T>) {
    std::apply(descend, value);
  } else if constexpr (Optional<T>) {
    if (value) descend(*value);
  } else if constexpr (Variant<T>) {
    std::visit(descend, value);
  }
}

}  // namespace tacet
