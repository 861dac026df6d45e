#include "tacet/report/value.hpp"

namespace tacet::report {

Value::Value(Array items) : held(std::move(items)) {}
Value::Value(Object fields) : held(std::move(fields)) {}
Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value& Value::operator=(const Value& other) = default;
Value& Value::operator=(Value&& other) noexcept = default;
Value::~Value() = default;

}  // namespace tacet::report
