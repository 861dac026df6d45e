#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace tacet::report {

struct Value;
using Array = std::vector<Value>;
// Named values, in the order in which they are shown.
using Object = std::vector<std::pair<std::string, Value>>;

// A cell of a result: what JSON can hold, without the JSON library's cost in each file that makes one.
struct Value {
  Value() = default;
  Value(bool flag) : held(flag) {}
  Value(std::signed_integral auto number) : held(std::int64_t{number}) {}
  Value(std::unsigned_integral auto number) : held(std::uint64_t{number}) {}
  Value(double number) : held(number) {}
  Value(std::string text) : held(std::move(text)) {}
  Value(std::string_view text) : held(std::string(text)) {}
  Value(const char* text) : held(std::string(text)) {}
  Value(Array items);
  Value(Object fields);
  // Defined apart, so that the many files that make values do not each compile them.
  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();

  std::variant<std::monostate, bool, std::int64_t, std::uint64_t, double, std::string, Array, Object> held;
};

template <class Items>
Array array_of(const Items& items) {
  return Array(items.begin(), items.end());
}

// On one line. Bytes that are not UTF-8 become U+FFFD, and a number that is not finite becomes null.
std::string to_json(const Value& value);

}  // namespace tacet::report
