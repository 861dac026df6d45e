#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace tacet::sim {

// Keeps messages in flight under small numbers. It reuses the slot freed last, which is still in the cache.
template <class T>
class Slots {
 public:
  // What is in the slot now is stale.
  std::uint32_t reserve() {
    if (free_.empty()) [[unlikely]] {
      values_.emplace_back();
      return static_cast<std::uint32_t>(values_.size() - 1);
    }
    const std::uint32_t slot = free_.back();
    free_.pop_back();
    return slot;
  }
  std::uint32_t put(T&& value) {
    const std::uint32_t slot = reserve();
    values_[slot] = std::move(value);
    return slot;
  }

  T& operator[](std::uint32_t slot) { return values_[slot]; }
  const T& operator[](std::uint32_t slot) const { return values_[slot]; }

  // Frees the slot. Its value is valid until the next put().
  T& take(std::uint32_t slot) { return values_[free_.emplace_back(slot)]; }

 private:
  std::vector<T> values_;
  std::vector<std::uint32_t> free_;
};

}  // namespace tacet::sim
