#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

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

// A C array or a std::array.
template <class T>
concept ArrayLike = std::is_bounded_array_v<T> || (Container<T> && TupleLike<T>);

template <class T>
concept MapLike = Container<T> && requires { typename T::mapped_type; };

template <class T>
concept UnorderedContainer = Container<T> && requires { typename T::hasher; };

// A queue, stack or priority_queue.
template <class T>
concept ContainerAdaptor = !Container<T> && requires(std::remove_const_t<T>& value) {
  typename T::container_type;
  value.pop();
};

template <class T>
concept PriorityQueueLike = ContainerAdaptor<T> && requires { typename T::value_compare; };

template <class T>
concept BitsetLike = requires(T& value) { value.to_ullong(); };

template <class T>
concept DurationLike = requires { typename T::period; } && requires(T& value) { value.count(); };

// A class with `static constexpr std::string_view kind`: a message or an input.
template <class T>
concept HasKind = requires { typename std::bool_constant<std::string_view(T::kind).empty()>; };

template <class Part, class T>
void for_each_part(T& value, auto&& visit);

namespace detail {

// An adaptor shows its container and its comparison only to a class derived from it.
template <class T>
struct Inside : T {
  static auto& items(auto& adaptor) { return adaptor.*&Inside::c; }
  static const auto& order(const T& adaptor) { return adaptor.*&Inside::comp; }
};

// The items of an adaptor. A heap's layout depends on its history, so a priority queue's are sorted, with the
// top first. That is a heap too.
template <ContainerAdaptor T>
decltype(auto) items_of(const T& adaptor) {
  if constexpr (PriorityQueueLike<T>) {
    const auto& heap = Inside<T>::items(adaptor);
    auto below = Inside<T>::order(adaptor);
    std::vector<std::size_t> places(heap.size());
    for (std::size_t i = 0; i < places.size(); ++i) places[i] = i;
    // Ties keep their order. Clang warns of std::stable_sort in libstdc++ 12.
    std::sort(places.begin(), places.end(), [&](std::size_t a, std::size_t b) {
      return a < b ? !below(heap[a], heap[b]) : below(heap[b], heap[a]);
    });
    typename T::container_type items;
    for (const std::size_t place : places) items.push_back(heap[place]);
    return items;
  } else {
    return Inside<T>::items(adaptor);
  }
}

// A key can change only while it is out of its set or map.
template <class Part, class T>
void for_each_part_of_keyed(T& items, auto&& visit) {
  std::vector<typename T::node_type> nodes;
  nodes.reserve(items.size());
  while (!items.empty()) nodes.push_back(items.extract(items.begin()));
  for (auto& node : nodes) {
    if constexpr (MapLike<T>) {
      for_each_part<Part>(node.key(), visit);
      for_each_part<Part>(node.mapped(), visit);
    } else {
      for_each_part<Part>(node.value(), visit);
    }
    items.insert(items.end(), std::move(node));
  }
}

template <class T, class Part>
concept KeysMayHold = requires(T& items) { items.extract(items.begin()); } &&
                      (std::is_class_v<typename T::key_type> || std::is_same_v<typename T::key_type, Part>);

}  // namespace detail

// Calls visit(part) for every part of type Part inside `value`, however deep. If it changes the parts of
// keys, or of a priority queue's items, it must keep their order.
template <class Part, class T>
void for_each_part(T& value, auto&& visit) {
  const auto descend = [&](auto&... inner) { (for_each_part<Part>(inner, visit), ...); };
  if constexpr (std::is_same_v<T, Part>) {
    visit(value);
  } else if constexpr (requires { value.visit_parts(visit); }) {
    value.visit_parts(visit);
  } else if constexpr (HasFields<T>) {
    std::apply(descend, value.fields());
  } else if constexpr (detail::KeysMayHold<T, Part>) {
    detail::for_each_part_of_keyed<Part>(value, visit);
  } else if constexpr (Container<T> || ArrayLike<T>) {
    for (auto&& item : value) descend(item);
  } else if constexpr (ContainerAdaptor<T>) {
    descend(detail::Inside<T>::items(value));
  } else if constexpr (TupleLike<T>) {
    std::apply(descend, value);
  } else if constexpr (Optional<T>) {
    if (value) descend(*value);
  } else if constexpr (Variant<T>) {
    std::visit(descend, value);
  }
}

}  // namespace tacet
