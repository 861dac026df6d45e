#pragma once

// The search keeps states as strings of bytes.

#include <string>
#include <string_view>

#include "tacet/base/detail/wire.hpp"

namespace tacet::check {

inline std::string_view as_text(const wire::Bytes& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

template <class T>
std::string to_state(const T& value) {
  return std::string(as_text(wire::to_bytes(value)));
}

template <class T>
T from_state(std::string_view state) {
  return wire::from_bytes<T>(std::as_bytes(std::span(state)));
}

}  // namespace tacet::check
