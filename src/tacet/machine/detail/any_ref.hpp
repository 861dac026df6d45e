#pragma once

#include <typeinfo>

#include "tacet/base/error.hpp"

namespace tacet {

// A reference to a value whose type the problem knows, and the driver that carries it does not.
class AnyRef {
 public:
  AnyRef() = default;
  template <class T>
  static AnyRef to(const T& value) {
    return {&value, &typeid(T)};
  }

  explicit operator bool() const { return value_ != nullptr; }
  template <class T>
  bool is() const {
    return *type_ == typeid(T);
  }
  template <class T>
  const T& as() const {
    ensure(is<T>(), "a machine is driven by its own problem");
    return *static_cast<const T*>(value_);
  }

 private:
  AnyRef(const void* value, const std::type_info* type) : value_(value), type_(type) {}

  const void* value_ = nullptr;
  const std::type_info* type_ = &typeid(void);
};

}  // namespace tacet
